# SPDX-License-Identifier: GPL-2.0
# "install" makes a tree that runs the guests' tests on any kernel. It has the checkout's layout.

INSTALL_PATH ?= $(BUILD)/selftests-install
installed := $(abspath $(INSTALL_PATH))

.PHONY: install
install: netlink workloads fixtures
	$(MAKE) -C $(TOP)/user BUILD=$(BUILD) $(BUILD)/perfledger static
	install -D run-installed "$(installed)/run"
	install -D -m 644 -t "$(installed)/selftests/host/data" host/data/release-1.tar.xz
	install -D -t "$(installed)/build/bin" $(BUILD)/perfledger $(workloads)
	install -D -t "$(installed)/build/static" $(BUILD)/static/perfledger
	install -D -t "$(installed)/build/netlink" $(netlink)
	cp -r $(BUILD)/fixtures $(BUILD)/unwind "$(installed)/build"
	cd $(TOP) && cp -r --parents selftests/run selftests/cli selftests/lib selftests/netlink \
		scripts/guest/kernel-warnings docs/netlink "$(installed)"
	mkdir -p "$(installed)/linux"
	cd $(PERFLEDGER_LINUX_SRC) && \
		cp -r --parents tools/net/ynl tools/perf/pmu-events "$(installed)/linux"
	$(if $(wildcard $(TOP)/perfledger.ko),cp $(TOP)/perfledger.ko "$(installed)")
