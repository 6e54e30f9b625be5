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

$(pprof).pb-c.o: $(pprof).pb-c.c
	$(CC) $(PL_CFLAGS) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

-include $(cli:.o=.d) $(lib:.o=.d)
