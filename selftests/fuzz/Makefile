# SPDX-License-Identifier: GPL-2.0
# Builds NAME.c into $(BUILD)/fuzz/NAME, with libFuzzer, ASan and UBSan. host/fuzz.py runs them.

TOP := $(abspath ../..)
BUILD ?= $(TOP)/build
include $(TOP)/user/flags.mk

CLANG ?= clang
OUT := $(BUILD)/fuzz
FUZZ_CFLAGS := $(PL_CFLAGS) -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all

targets := $(patsubst %.c,$(OUT)/%,$(wildcard *.c))
parsers := $(patsubst $(TOP)/%.c,$(OUT)/%.o,$(TOP)/kmod/build_id.c $(TOP)/user/source/netlink.c \
	$(TOP)/user/source/open_stack.c $(TOP)/user/source/source.c \
	$(TOP)/user/symbols/image.c $(TOP)/user/symbols/symtab.c $(TOP)/user/symbols/gopclntab.c \
	$(wildcard $(patsubst %,$(TOP)/user/%/*.c,base events metrics unwind)))

.PHONY: all
all: $(targets)

$(parsers): $(OUT)/%.o: $(TOP)/%.c
	@mkdir -p $(@D)
	$(CLANG) $(FUZZ_CFLAGS) -w -fsanitize=fuzzer-no-link -MMD -MP -c -o $@ $<

$(OUT)/parsers.a: $(parsers)
	$(RM) $@
	$(AR) rcs $@ $^

$(targets): $(OUT)/%: %.c $(OUT)/parsers.a
	$(CLANG) $(FUZZ_CFLAGS) -fsanitize=fuzzer -MMD -MP -o $@ $< $(OUT)/parsers.a $(PL_LIBS)

-include $(parsers:.o=.d) $(targets:=.d)
