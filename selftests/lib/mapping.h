/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SELFTESTS_MAPPING_H
#define SELFTESTS_MAPPING_H

#include "session.h"
#include "work.h"

#define PROT_RX (PROT_READ | PROT_EXEC)

static inline int64_t map_code(int fd)
{
	return (long)map_fd(fd, PAGE, PROT_RX, MAP_PRIVATE, 0);
}

static inline void map_many(int count)
{
	while (count--)
		TRY(munmap(map_anonymous(PAGE, PROT_RX), PAGE));
}

/* Maps and unmaps a file's first page, and reads the resulting record. */
static inline struct record *record_of_mapping(struct session *session, int fd)
{
	int64_t addr = map_code(fd);

	TRY(munmap((void *)addr, PAGE));
	return ONLY(session__read(session), MMAP, .pid = getpid(), .addr = addr);
}

#endif
