# SPDX-License-Identifier: GPL-2.0
# Builds $(BUILD)/perfledger, and $(BUILD)/libperfledger.a of all but cli/ for the unit tests.

TOP := $(abspath ..)
BUILD ?= $(TOP)/build
include flags.mk
PL_CFLAGS := $(PL_CFLAGS)

cli := $(patsubst %.c,$(BUILD)/user/%.o,$(wildcard cli/*.c))
lib := $(patsubst %.c,$(BUILD)/user/%.o,$(filter-out cli/%,$(wildcard */*.c)))

$(BUILD)/perfledger: $(cli) $(BUILD)/libperfledger.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(PL_LIBS)

$(BUILD)/libperfledger.a: $(lib)
	$(RM) $@
	$(AR) rcs $@ $^

$(BUILD)/user/%.o: %.c flags.mk
	@mkdir -p $(@D)
	$(CC) $(PL_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/user/html/page.o: $(wildcard html/*.css html/*.js)

-include $(cli:.o=.d) $(lib:.o=.d)
