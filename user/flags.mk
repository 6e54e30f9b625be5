# SPDX-License-Identifier: GPL-2.0
# How user-space code is compiled and linked. The includer sets TOP.

PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g

PACKAGES := glib-2.0 json-c libdw libelf libnl-genl-3.0 sqlite3 zlib
# Only the headers of these are used. base/library.c loads the libraries on demand.
OPTIONAL_PACKAGES := libprotobuf-c ncursesw

PL_WARNINGS := -Wall -Wextra -Wno-unused-parameter -Wshadow -Wformat=2 \
	-Wmissing-prototypes -Wstrict-prototypes $(if $(WERROR),-Werror)
PL_CFLAGS = -std=gnu11 -D_GNU_SOURCE -I$(TOP)/user -I$(TOP)/include/uapi -isystem $(BUILD)/user \
	$(PL_WARNINGS) \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(PACKAGES) $(OPTIONAL_PACKAGES)))
PL_LIBS = -Wl,--as-needed $(shell $(PKG_CONFIG) --libs $(PACKAGES)) -liberty -lm
