# SPDX-License-Identifier: GPL-2.0
# Installing and packaging, included by the top Makefile. See docs/install.md.

PREFIX ?= /usr/local
BUILD ?= build
VERSION := $(shell sed -n 's/.*PERFLEDGER_VERSION "\(.*\)"/\1/p' user/base/version.h)

usr = $(DESTDIR)$(PREFIX)
dkms_dir = $(DESTDIR)/usr/src/perfledger-$(VERSION)
release = $(shell cut -sd'"' -f2 "$(KDIR)/include/generated/utsrelease.h" 2>/dev/null || uname -r)
module_file = $(DESTDIR)/lib/modules/$(release)/updates/perfledger.ko
depmod = $(if $(DESTDIR),,depmod "$(release)")
data = install -D -m644

.PHONY: install install-collector install-module install-dkms uninstall deb test-system

install: install-collector
	@if test -e "$(KDIR)/Makefile"; then $(MAKE) install-module; else \
		echo "The module was NOT installed: there is no kernel build tree at $(KDIR)." \
		     "Install the kernel's headers, then run 'make install-module'." >&2; fi

install-collector: all
	install -D "$(BUILD)/perfledger" "$(usr)/bin/perfledger"
	packaging/make-man "$(BUILD)/perfledger" "$(usr)/share/man/man1"
	$(data) packaging/completion.bash "$(usr)/share/bash-completion/completions/perfledger"
	$(data) -t "$(usr)/include/linux" include/uapi/linux/perfledger.h
	$(data) -t "$(usr)/share/doc/perfledger" docs/*.md
	$(data) -t "$(usr)/share/perfledger" docs/netlink/perfledger.yaml
	install -t "$(usr)/share/perfledger" docs/netlink/client.py
	sed 's|@PREFIX@|$(PREFIX)|' packaging/perfledger.service | \
		$(data) /dev/stdin "$(usr)/lib/systemd/system/perfledger.service"

install-module: module
	$(data) perfledger.ko "$(module_file)"
	$(depmod)

install-dkms:
	$(data) -t "$(dkms_dir)" Kbuild
	$(data) -t "$(dkms_dir)/kmod" kmod/*.[ch] kmod/*.sh
	$(data) -t "$(dkms_dir)/include/uapi/linux" include/uapi/linux/perfledger.h
	sed 's|@VERSION@|$(VERSION)|' packaging/dkms.conf | $(data) /dev/stdin "$(dkms_dir)/dkms.conf"

uninstall:
	$(RM) "$(usr)/bin/perfledger" "$(usr)/include/linux/perfledger.h" \
		"$(usr)/share/man/man1/perfledger.1" "$(usr)/share/man/man1"/perfledger-*.1 \
		"$(usr)/share/bash-completion/completions/perfledger" \
		"$(usr)/lib/systemd/system/perfledger.service"
	$(RM) -r "$(usr)/share/doc/perfledger" "$(usr)/share/perfledger"
	$(if $(wildcard $(module_file)),$(RM) "$(module_file)"$(if $(DESTDIR),,; $(depmod)))

deb:
	packaging/make-deb "$(VERSION)" "$(BUILD)/deb"

test-system: setup
	@scripts/test-system $(PROGRAMS)
