# SPDX-License-Identifier: GPL-2.0
# Builds $(BUILD)/perfledger, and $(BUILD)/libperfledger.a of all but cli/ for the unit tests.

TOP := $(abspath ..)
BUILD ?= $(TOP)/build
include flags.mk
PL_CFLAGS := $(PL_CFLAGS)

cli := $(patsubst %.c,$(BUILD)/user/%.o,$(wildcard cli/*.c))
lib := $(patsubst %.c,$(BUILD)/user/%.o,$(filter-out cli/%,$(wildcard */*.c views/*/*.c)))
pprof := $(BUILD)/user/views/export/pprof

$(BUILD)/perfledger: $(cli) $(BUILD)/libperfledger.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(PL_LIBS)

# The same objects, but for base/library.c. The optional libraries are referred to only weakly, so
# they are linked whole.
STATIC_OPTIONAL := -lpfm -lncursesw -ltinfo -lprotobuf-c
# symbols/static_elfutils.c stands in for bzip2.
STATIC_LIBS = $(filter-out -lbz2,$(shell $(PKG_CONFIG) --static --libs $(PACKAGES))) -liberty -lm

.PHONY: static
static: $(BUILD)/static/perfledger

# glibc warns of each function that could use NSS or dlopen(). No feature of this program needs them.
$(BUILD)/static/perfledger: $(BUILD)/static/library.o $(cli) $(BUILD)/libperfledger.a
	$(CC) $(CFLAGS) $(LDFLAGS) -static -o $@ $^ \
		-Wl,--whole-archive $(STATIC_OPTIONAL) -Wl,--no-whole-archive \
		-Wl,--start-group $(STATIC_LIBS) -Wl,--end-group \
		$(BUILD)/user/symbols/static_elfutils.o 2>$@.log || { cat $@.log >&2; false; }

$(BUILD)/static/library.o: base/library.c base/library.h flags.mk
	@mkdir -p $(@D)
	$(CC) $(PL_CFLAGS) $(CPPFLAGS) $(CFLAGS) -DSTATIC_PROGRAM -c -o $@ $<

$(BUILD)/libperfledger.a: $(lib) $(pprof).pb-c.o
	$(RM) $@
	$(AR) rcs $@ $^

$(BUILD)/user/%.o: %.c flags.mk
	@mkdir -p $(@D)
	$(CC) $(PL_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/user/views/html/assets.o: $(wildcard views/html/*.css views/html/*.js)
$(pprof).o: $(pprof).pb-c.h

.PHONY: generated
generated: $(pprof).pb-c.h

$(BUILD)/user/%.pb-c.c $(BUILD)/user/%.pb-c.h: %.proto
	@mkdir -p $(@D)
	protoc-c --c_out=$(BUILD)/user $<

$(pprof).pb-c.o: $(pprof).pb-c.c views/export/protobuf.h base/library.h
	$(CC) $(PL_CFLAGS) $(CPPFLAGS) $(CFLAGS) -include views/export/protobuf.h -c -o $@ $<

-include $(cli:.o=.d) $(lib:.o=.d)
