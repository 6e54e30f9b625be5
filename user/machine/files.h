/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The files that the module holds for us, by its tokens. Each is taken as a descriptor and read
 * once by a helper process, which finds its identity and, while sampling, copies it.
 */
#ifndef PL_MACHINE_FILES_H
#define PL_MACHINE_FILES_H

#include "machine/dso.h"
#include "machine/listener.h"
#include "source/source.h"

/* The hidden verb that runs files__serve(). */
#define READER_VERB "reader"

struct file;
struct files;

/* @copies is NULL unless the run samples. */
struct files *files__new(struct machine_listener *listener, struct copies *copies);
void files__free(struct files *files);

/* The file of a mapping that has a token. It is valid until the next files__take(). */
struct file *files__findnew(struct files *files, const struct mmap_event *mmap);

/* For a mapping that is not followed. It keeps our order of use the same as the module's. */
void files__touch(struct files *files, uint64_t token);

/* Gives @dso the identity of the file, now or once it has been read. */
void file__identify(struct file *file, struct dso *dso);

/* The file holds generated code, so it is no loss if its contents cannot identify it. */
void file__expect_changes(struct file *file);

/* Gives the mapped file to @jit once it has been taken. The mapping must have a token. */
void files__take_jitdump(struct files *files, const struct mmap_event *mmap, struct dso *jit);

/* Whether the next files__take() will take it, so that it can still be copied. */
bool file__can_copy(const struct file *file);

/* Returns a reference to the copy that will be made, or NULL if there is no room for one. */
struct copy *file__copy(struct file *file, const struct copy_key *key);

/* Call this after each request that delivered mappings: the next read releases their files. */
void files__take(struct files *files, struct source *source);

/* Runs the main loop until every file has been identified or given up on. */
void files__finish(struct files *files);

/* The helper's side: answers requests until the collector has gone. */
int files__serve(void);

#endif
