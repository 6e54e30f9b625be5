# SPDX-License-Identifier: GPL-2.0
# The entry points. kbuild reads Kbuild instead of this file; docs/testing.md explains the tests.

KDIR ?= /lib/modules/$(shell uname -r)/build
SUITES ?= debug host 6.12 arm64 arm64-pauth rt 7.3 6.1 no-cgroup-perf clang
PERFLEDGER_SEED ?= 1
FUZZ_SECONDS ?= 600
MAKEFLAGS += --no-print-directory

.PHONY: all static module clean setup unit test test-all test-programs check demo stress fuzz bench

all:
	$(MAKE) -C user

static:
	$(MAKE) -C user static

module:
	@test -e "$(KDIR)/Makefile" || { echo "no kernel build tree at $(KDIR):" \
		"install the kernel's headers, or set KDIR" >&2; exit 1; }
	$(MAKE) -C "$(KDIR)" M="$(CURDIR)" modules

clean:
	$(RM) -r build .mypy_cache .tmp_* Module.symvers modules.order probes.h
	find . -name .git -prune -o -type f \( -name '*.o' -o -name '*.ko' -o -name '*.mod' \
		-o -name '*.mod.c' -o -name '.*.cmd' -o -name '.*.d' \) -exec $(RM) {} +

setup:
	@scripts/setup host

unit:
	$(MAKE) -C selftests unit
	selftests/run unit/

test: setup
	@scripts/test host 6.12

test-all: setup
	@scripts/test $(SUITES)

test-programs: setup
	scripts/vm --programs --memory 4G --timeout 7200 -- selftests/run -v --timeout 3600 $(PROGRAMS)

check:
	@scripts/setup check
	@scripts/check $(CHECKS)

demo:
	@scripts/setup vm
	@scripts/vm -- scripts/guest/demo

# The long forms of the tests that docs/safety.md describes.
STRESS = --parallel --timeout 28800 -- env PERFLEDGER_STRESS=1 PERFLEDGER_SEED=$(PERFLEDGER_SEED) \
	selftests/run -v --timeout inf

stress: setup
	scripts/vm --kernel debug $(STRESS) netlink/no_memory netlink/requests netlink/storm
	scripts/vm $(STRESS) cli/endings

fuzz: setup
	$(MAKE) -C selftests/fuzz
	PERFLEDGER_FUZZ_SECONDS=$(FUZZ_SECONDS) selftests/run -v --timeout inf host/fuzz

bench: setup
	@scripts/bench $(BENCHMARKS)

include packaging/install.mk
