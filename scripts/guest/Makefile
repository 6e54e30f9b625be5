# SPDX-License-Identifier: GPL-2.0
# What a guest runs. scripts/vm calls this in its sandbox, where the checkout is /perfledger, the
# guest's kernel /kernel and its root /sysroot.

TOP := /perfledger
BUILD := $(TOP)/build/$(GUEST_ARCH)
MODULE_BUILD := $(TOP)/build/$(MODULE)
KDIR := /kernel/build
KBUILD_GOAL := modules
# There is no pahole here.
no_btf := CONFIG_DEBUG_INFO_BTF_MODULES= CONFIG_PAHOLE_VERSION=0

ifeq ($(GUEST_ARCH),arm64)
export PKG_CONFIG_SYSROOT_DIR := /sysroot
export PKG_CONFIG_LIBDIR := /sysroot/usr/lib/aarch64-linux-gnu/pkgconfig:/sysroot/usr/share/pkgconfig
user_flags := CC='aarch64-linux-gnu-gcc --sysroot=/sysroot' AR=aarch64-linux-gnu-ar
kernel_flags := ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu-
else
static := static
endif

.PHONY: collector tests single-step module test-modules

collector:
	$(MAKE) -C $(TOP)/user BUILD=$(BUILD) $(user_flags) $(BUILD)/perfledger $(static)
	mkdir -p $(BUILD)/bin
	ln -sf ../perfledger $(BUILD)/bin/

tests:
	$(MAKE) -C $(TOP)/selftests BUILD=$(BUILD) $(user_flags) netlink workloads fixtures

single-step: collector
	$(MAKE) -C $(TOP)/selftests BUILD=$(BUILD) $(user_flags) single-step

# kbuild before 6.13 writes beside the sources, so each kernel builds a tree of links to them.
# Directories are prerequisites so that a removed file is noticed.
source_dirs := $(shell find $(TOP)/kmod $(TOP)/include -type d 2>/dev/null)
sources := $(TOP)/Kbuild $(filter-out $(source_dirs) %.o %.ko %.mod %.mod.c %.order, \
	$(wildcard $(source_dirs:=/*)))

module: $(MODULE_BUILD)/perfledger.ko

$(MODULE_BUILD)/perfledger.ko: $(sources) $(source_dirs)
	find $(@D) -xtype l -delete
	mkdir -p $(source_dirs:$(TOP)/%=$(@D)/%)
	for file in $(sources:$(TOP)/%=%); do ln -sf $(TOP)/$$file $(@D)/$$file; done
	$(MAKE) -C $(KDIR) M=$(@D) $(kernel_flags) $(no_btf) $(KBUILD_GOAL)
	touch $@

test_sources := $(wildcard $(TOP)/selftests/modules/*)

test-modules: $(MODULE_BUILD)/tests/test_pmu.ko

$(MODULE_BUILD)/tests/test_pmu.ko: $(test_sources)
	mkdir -p $(@D)
	ln -sf $^ $(@D)
	$(MAKE) -C $(KDIR) M=$(@D) $(kernel_flags) $(no_btf) modules
	touch $@
