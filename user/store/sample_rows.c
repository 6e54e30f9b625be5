// SPDX-License-Identifier: GPL-2.0
#include "store/sample_rows.h"

const char *const binary_kind_names[NR_BINARY_KINDS] = {
	[BINARY_FILE] = "file",
	[BINARY_VDSO] = "vdso",
	[BINARY_KERNEL] = "kernel",
	[BINARY_JIT] = "jit",
	[BINARY_UNKNOWN] = "unknown",
};

const char *const symbols_status_names[NR_SYMBOLS_STATUSES] = {
	[SYMBOLS_COMPLETE] = "no-symbol",
	[SYMBOLS_STRIPPED] = "stripped",
	[SYMBOLS_PENDING] = "pending",
	[SYMBOLS_CHANGED] = "changed",
	[SYMBOLS_UNREADABLE] = "unreadable",
	[SYMBOLS_NO_ROOM] = "no-room",
	[SYMBOLS_NOT_ELF] = "not-elf",
	[SYMBOLS_FAILED] = "failed",
	[SYMBOLS_NO_JIT_MAP] = "no-jit-map",
	[SYMBOLS_HIDDEN] = "hidden",
	[SYMBOLS_FOREIGN_VDSO] = "foreign-vdso",
	[SYMBOLS_UNMAPPED] = "unmapped",
};

const char *const symbols_status_texts[NR_SYMBOLS_STATUSES] = {
	[SYMBOLS_COMPLETE] = "no symbol covers the address",
	[SYMBOLS_STRIPPED] = "stripped; install its debug file or set DEBUGINFOD_URLS, and record again",
	[SYMBOLS_PENDING] = "not yet looked up when the recording was last written",
	[SYMBOLS_CHANGED] = "overwritten before it could be read",
	[SYMBOLS_UNREADABLE] = "it could not be read, and no other file has its build id",
	[SYMBOLS_NO_ROOM] = "no room for a copy of it; set TMPDIR to a directory with room",
	[SYMBOLS_NOT_ELF] = "not an ELF file",
	[SYMBOLS_FAILED] = "reading its symbols crashed or took too long",
	[SYMBOLS_NO_JIT_MAP] = "generated code; have its runtime write /tmp/perf-PID.map",
	[SYMBOLS_HIDDEN] = "/proc/kallsyms hides its addresses; lower kernel.kptr_restrict",
	[SYMBOLS_FOREIGN_VDSO] = "the vDSO of another instruction set",
	[SYMBOLS_UNMAPPED] = "in no recorded mapping",
};
