/* SPDX-License-Identifier: GPL-2.0 */
/* Loads and unloads the module in this process. Errors are positive errno values. */
#ifndef SELFTESTS_MODULE_H
#define SELFTESTS_MODULE_H

#include "guest.h"
#include "work.h"

struct module_image {
	void *bytes;
	long size;
};

static inline struct module_image module__read_file(const char *path)
{
	struct module_image image = { .size = stat_of(path).st_size };

	image.bytes = map_fd(TRY(open(path, O_RDONLY | O_CLOEXEC)), image.size, PROT_READ,
			     MAP_PRIVATE | MAP_POPULATE, 0);
	return image;
}

static inline struct module_image module__read(void)
{
	return module__read_file(getenv("PERFLEDGER_KO") ?: "perfledger.ko");
}

static inline int module__load(struct module_image image)
{
	return syscall(SYS_init_module, image.bytes, image.size, "") ? errno : 0;
}

static inline int module__unload(void)
{
	return syscall(SYS_delete_module, "perfledger", O_NONBLOCK) ? errno : 0;
}

static inline int module_users(void)
{
	return atoi(read_text("/sys/module/perfledger/refcnt"));
}

#endif
