/* SPDX-License-Identifier: GPL-2.0 */
/* How the model of the machine tells its user of changes. Embed the listener in what it needs. */
#ifndef PL_MACHINE_LISTENER_H
#define PL_MACHINE_LISTENER_H

struct cgroup;
struct dso;
struct thread;

/* Every function must be set. */
struct machine_listener {
	void (*thread_changed)(struct machine_listener *listener, struct thread *thread);
	/* The thread is about to be freed. */
	void (*thread_retired)(struct machine_listener *listener, struct thread *thread);
	void (*cgroup_changed)(struct machine_listener *listener, struct cgroup *cgroup);
	/* Its identity is no longer FILE_PENDING. */
	void (*dso_identified)(struct machine_listener *listener, struct dso *dso);
	/* An executable file is left with neither a build id nor a content id. */
	void (*file_lost)(struct machine_listener *listener);
	/* A file has been read or given up on, so some dso may have stopped being pending. */
	void (*file_done)(struct machine_listener *listener);

	unsigned int nr_thread_values;	/* the length of db_values in each thread */
};

#endif
