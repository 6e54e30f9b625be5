// SPDX-License-Identifier: GPL-2.0
#include "store/rows.h"

const char *const thread_origin_names[NR_THREAD_ORIGINS] = {
	[THREAD_FOUND] = "found",
	[THREAD_FORKED] = "forked",
	[THREAD_EXECED] = "execed",
};

const char *const file_status_names[NR_FILE_STATUSES] = {
	[FILE_BUILD_ID] = "build-id",
	[FILE_NO_BUILD_ID] = "no-build-id",
	[FILE_NOT_ELF] = "not-elf",
	[FILE_MALFORMED] = "malformed",
	[FILE_ID_TOO_LONG] = "id-too-long",
	[FILE_NO_FILE] = "no-file",
	[FILE_NOT_READ] = "not-read",
	[FILE_PENDING] = "pending",
	[FILE_CHANGED] = "changed",
	[FILE_TIMED_OUT] = "timed-out",
	[FILE_UNREADABLE] = "unreadable",
	[FILE_TOO_BIG] = "too-big",
};

const char *const balance_kind_names[NR_BALANCE_KINDS] = {
	[BALANCE_TOTAL] = "total",
	[BALANCE_IDLE] = "idle",
	[BALANCE_UNATTRIBUTED] = "unattributed",
	[BALANCE_OTHER] = "other",
};

const char *const loss_kind_names[NR_LOSS_KINDS] = {
	[LOSS_TASK_RECORDS] = "task_records",
	[LOSS_MMAP_RECORDS] = "mmap_records",
	[LOSS_CGROUP_RECORDS] = "cgroup_records",
	[LOSS_UNATTRIBUTED_SLICES] = "unattributed_slices",
	[LOSS_UNMEASURED_NS] = "unmeasured_ns",
	[LOSS_COUNTER_OFF] = "counter_off",
	[LOSS_COUNTER_RESET] = "counter_reset",
	[LOSS_FILES] = "files",
	[LOSS_PROCESS_MAPS] = "process_maps",
	[LOSS_SAMPLES] = "samples",
	[LOSS_SAMPLE_THROTTLES] = "sample_throttles",
	[LOSS_UNSAMPLED_NS] = "unsampled_ns",
};
