// SPDX-License-Identifier: GPL-2.0
/*
 * The lock is on the output's directory, at an offset that is a hash of the name. Unlike a lock
 * file, it leaves nothing behind and cannot be removed by mistake.
 */
#include <fcntl.h>
#include <unistd.h>

#include "store/output_file.h"
#include "store/output_lock.h"

struct output_lock {
	int directory;
};

static off_t offset_of(const char *output, bool is_series)
{
	g_autofree char *base = g_path_get_basename(output);
	bool lacks_suffix = is_series && !g_str_has_suffix(base, ".db");
	g_autofree char *name = g_strconcat(base, lacks_suffix ? ".db" : "", NULL);
	g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, name, -1);

	hash[15] = '\0';
	return g_ascii_strtoll(hash, NULL, 16);
}

/*
 * A directory can only be opened for reading, so it takes only shared locks. We take one and then
 * look for another: of two collectors that start together, at least one is refused.
 */
static bool is_taken(int directory, off_t offset)
{
	struct flock ours = { .l_type = F_RDLCK, .l_start = offset, .l_len = 1 };
	struct flock other = { .l_type = F_WRLCK, .l_start = offset, .l_len = 1 };

	return !fcntl(directory, F_OFD_SETLK, &ours) && !fcntl(directory, F_OFD_GETLK, &other) &&
	       other.l_type != F_UNLCK && other.l_start == offset;
}

struct output_lock *output_lock__take(const char *output, bool is_series, GError **err)
{
	g_autofree char *directory = g_path_get_dirname(output);
	struct output_lock *lock = g_new(struct output_lock, 1);

	/* If the directory is unusable, creating the recording will say why. */
	lock->directory = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (lock->directory >= 0 && is_taken(lock->directory, offset_of(output, is_series))) {
		output_file__fail_busy(output, err);
		g_clear_pointer(&lock, output_lock__release);
	}
	return lock;
}

void output_lock__release(struct output_lock *lock)
{
	if (lock->directory >= 0)
		close(lock->directory);
	g_free(lock);
}
