# SPDX-License-Identifier: GPL-2.0
# Builds the test programs, found by wildcard:
#   unit       unit/NAME.c      -> $(BUILD)/unit/NAME, with ASan and UBSan
#   unit       tools/NAME.c     -> $(BUILD)/tools/NAME, the same, for the host's tests to run
#   netlink    netlink/NAME.c   -> $(BUILD)/netlink/NAME
#   workloads  workloads/NAME.c -> $(BUILD)/bin/pl-NAME
#   fixtures   fixtures/        -> $(BUILD)/fixtures/, with the toolchain of scripts/vm

TOP := $(abspath ..)
BUILD ?= $(TOP)/build
include $(TOP)/user/flags.mk

ifndef PERFLEDGER_LINUX_SRC
PERFLEDGER_LINUX_SRC := $(shell $(TOP)/scripts/setup source)
endif
ifeq ($(PERFLEDGER_LINUX_SRC),)
$(error the kselftest harness could not be fetched)
endif

SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
HARNESS := -I$(TOP)/selftests -isystem $(PERFLEDGER_LINUX_SRC)/tools/testing/selftests
GUEST_CFLAGS := -std=gnu11 -D_GNU_SOURCE -I$(TOP)/include/uapi $(HARNESS) $(PL_WARNINGS) \
	-pthread -g -O1 -fno-omit-frame-pointer

unit := $(patsubst %.c,$(BUILD)/%,$(wildcard unit/*.c))
tools := $(patsubst %.c,$(BUILD)/%,$(wildcard tools/*.c))
netlink := $(patsubst %.c,$(BUILD)/%,$(wildcard netlink/*.c))
workloads := $(patsubst workloads/%.c,$(BUILD)/bin/pl-%,$(wildcard workloads/*.c))
lib := $(patsubst %.c,$(BUILD)/selftests/%.o,$(wildcard lib/*.c))
sanitized := $(BUILD)/sanitized/libperfledger.a

.PHONY: all unit netlink workloads fixtures print-cflags FORCE
all: unit netlink workloads
unit: $(unit) $(tools)
netlink: $(netlink)
workloads: $(workloads)

print-cflags:
	@echo $(PL_CFLAGS) $(HARNESS)

$(sanitized): FORCE
	$(MAKE) -C $(TOP)/user BUILD=$(@D) CFLAGS='$(SANITIZE)'

$(unit) $(tools): $(BUILD)/%: %.c $(sanitized)
	@mkdir -p $(@D)
	$(CC) $(PL_CFLAGS) $(HARNESS) $(SANITIZE) -MMD -MP -o $@ $< $(sanitized) $(PL_LIBS)

# For guests, which have no libraries for the sanitizers.
.PHONY: single-step
single-step: $(BUILD)/bin/pl-single-step

$(BUILD)/bin/pl-single-step: tools/single_step.c $(BUILD)/libperfledger.a
	$(CC) $(PL_CFLAGS) $(CFLAGS) -o $@ $^ $(PL_LIBS)

# Not sanitized, as they measure the writer.
$(BUILD)/bench/%: bench/%.c FORCE
	@mkdir -p $(@D)
	$(MAKE) -C $(TOP)/user BUILD=$(BUILD)
	$(CC) $(PL_CFLAGS) $(CFLAGS) -o $@ $< $(BUILD)/libperfledger.a $(PL_LIBS)

$(lib): $(BUILD)/selftests/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(GUEST_CFLAGS) -MMD -MP -c -o $@ $<

$(netlink): $(BUILD)/%: %.c $(lib)
	@mkdir -p $(@D)
	$(CC) $(GUEST_CFLAGS) -MMD -MP -o $@ $< $(lib) -ldl

# Their dependency files stay out of bin/, which is on the tests' PATH.
$(workloads): $(BUILD)/bin/pl-%: workloads/%.c
	@mkdir -p $(@D) $(BUILD)/selftests
	$(CC) $(GUEST_CFLAGS) -MMD -MP -MF $(BUILD)/selftests/pl-$*.d -o $@ $< -ldl

include fixtures/fixtures.mk
include install.mk

-include $(wildcard $(BUILD)/unit/*.d $(BUILD)/netlink/*.d $(BUILD)/tools/*.d $(BUILD)/selftests/*.d $(lib:.o=.d))
