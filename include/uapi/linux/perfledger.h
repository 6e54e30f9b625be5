/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The "perfledger" generic netlink family
 * =======================================
 *
 * A session charges per-CPU perf counters to the thread and cgroup that ran,
 * and queues records of tasks, mappings and cgroups. A socket has at most one
 * session, which ends when the socket is closed. Nothing is multicast.
 *
 * Every command needs CAP_PERFMON or CAP_SYS_ADMIN in the initial user
 * namespace (else EPERM) and the initial pid namespace (else EXDEV). Every
 * command but OPEN, GET_TASKS and GET_CGROUPS needs a session on the socket
 * (else ENOTCONN). The module's errors carry extended-ack text. Unknown
 * attributes in a request are refused; readers must skip unknown attributes and
 * records in replies.
 *
 * Times are nanoseconds of CLOCK_MONOTONIC. 64-bit values are aligned to four
 * bytes only. Receive into at least PERFLEDGER_RECV_SIZE bytes. Below, "A_" is
 * short for PERFLEDGER_A_, and brackets mark what may be absent.
 *
 * Commands
 * --------
 *
 * PERFLEDGER_CMD_OPEN: A_NR_COUNTERS [A_FLAGS] [A_QUEUE_SIZE] [A_TABLE_SIZE]
 *   Starts the session. The reply has A_QUEUE_SIZE and A_TABLE_SIZE as
 *   granted, and A_HIERARCHY. EEXIST if the socket has a session, EUSERS if
 *   PERFLEDGER_MAX_SESSIONS are open, ENOMEM if the queues and tables of all
 *   sessions would take more than a quarter of the memory. Without A_TABLE_SIZE,
 *   a table that fills up grows to about PERFLEDGER_MAX_TABLE_SIZE while there is
 *   free memory. The reply has A_MISSING_HOOKS if the kernel's build leaves no place
 *   for some hooks; the records that they would make are neither sent nor counted.
 *
 * PERFLEDGER_CMD_ATTACH: A_CPU [A_COUNTER...]
 *   Replaces the counters of one online CPU (else ENODEV). Each descriptor is
 *   an enabled, counting perf event on that CPU, bound to no task or cgroup and
 *   not uncore (else EBADF or EINVAL). Pass every member of a group. The caller
 *   may then close them. An index left out stays zero on that CPU. Until its
 *   first ATTACH, and again after it was offline, a CPU's time is unmeasured;
 *   so attach all CPUs, then take a snapshot and discard it. A cpu-clock member of
 *   a group counts the part of RUNTIME for which that group was on the PMU.
 *
 * PERFLEDGER_CMD_READ (dump): [A_SNAPSHOT]
 *   Each reply holds one record, but see "Packed records". First come the queued
 *   records, in the order they happened, which for two that raced on different CPUs
 *   need not be that of their TIME.
 *
 *   With A_SNAPSHOT there follow, CPU by CPU, its THREAD_COUNTS,
 *   CGROUP_COUNTS and one CPU_COUNTS; all are amounts since the last snapshot,
 *   and a thread or cgroup that ran on several CPUs has a record for each. The
 *   last record is STATUS. For each CPU and counter, and for RUNTIME,
 *
 *     threads + idle + unattributed == cgroups + idle + unattributed == total
 *
 *   With PERFLEDGER_SESSION_IRQS, IRQ_COUNTS come among the CGROUP_COUNTS, and are
 *   one more term of both sums. INTERRUPTED is the time that they took from a
 *   thread or cgroup, whose RUNTIME leaves it out. On PREEMPT_RT, softirqs stay with
 *   the threads that run them. TICKS and INTERRUPTED are absent if they are zero.
 *
 *   With PERFLEDGER_SESSION_WAITS, a snapshot's OPEN_WAIT and WAIT_CAUSE records
 *   come before its STATUS. See "Waits" below.
 *
 * PERFLEDGER_CMD_GET_TASKS (dump)
 *   A TASK record for each live thread. With PERFLEDGER_SESSION_ARGV there follows
 *   an ARGV record for each process, of what its memory holds now. One that has no
 *   arguments, or whose address space is locked, is left out.
 *
 * PERFLEDGER_CMD_GET_MAPS (dump): A_PID
 *   An MMAP record for each present mapping of a process that the session's
 *   flags select. ESRCH if it is gone, EBUSY if its address space stays locked.
 *
 * PERFLEDGER_CMD_GET_CGROUPS (dump)
 *   A CGROUP record for each cgroup, parents first. Without a session, this and
 *   GET_TASKS use the hierarchy that OPEN would choose.
 *
 * PERFLEDGER_CMD_TAKE_FILE: A_FILE
 *   Replies with A_FD, a new O_PATH descriptor for the file that an MMAP record
 *   marked PERFLEDGER_MAP_HELD, even if its name is gone. Also needs
 *   CAP_SYS_ADMIN, or both CAP_CHECKPOINT_RESTORE and CAP_SYS_PTRACE. A file can
 *   be taken once. It is held until the first READ that starts after all records
 *   naming it were delivered, and for at most PERFLEDGER_HOLD_SECONDS after the
 *   last of them was made; then ESTALE.
 *
 * PERFLEDGER_CMD_ATTACH_STACKS: A_FD
 *   Needs PERFLEDGER_SESSION_WAITS, and a sampling PERF_COUNT_SW_DUMMY event of one
 *   CPU and no task (else EBADF or EINVAL), which replaces that CPU's last one.
 *   While it is enabled, it gets a sample of each thread that comes onto the CPU
 *   after PERFLEDGER_STACK_PERIOD or more off any CPU, with that time as its period.
 *   A shorter wait gets one with that period, by a chance in proportion to its length.
 *   Nothing from before the first snapshot counts. The callchain starts in the interrupt
 *   that takes the sample. PERF_FORMAT_LOST has the losses.
 *
 * PERFLEDGER_CMD_GET_STACKS (dump)
 *   Needs PERFLEDGER_SESSION_WAITS (else EINVAL), and the privileges of TAKE_FILE. A
 *   WAIT_STACK record for each thread that has been off any CPU for
 *   PERFLEDGER_STACK_PERIOD or more. A later sample or record of the same wait leaves
 *   this DURATION out. A thread that runs while its stacks are copied has none.
 *
 * PERFLEDGER_CMD_WAKE (from the module, sequence number 0): [A_SNAPSHOT]
 *   Asks for a READ: the queue is filling or a file is held. With A_SNAPSHOT it
 *   asks for a snapshot: a table is filling or a CPU came online. It may arrive
 *   between the replies to any request, and is not repeated before that READ.
 *
 * Records
 * -------
 *
 * A record is one nest of PERFLEDGER_REC_* attributes. "thread" stands for
 * TID PID START_TIME EXEC_ID COMM. TID, START_TIME and EXEC_ID together name
 * one thread running one program, whatever tids are reused.
 *
 * A_TASK           TIME thread CGROUP PARENT_PID
 * A_FORK           TIME thread CGROUP PARENT_PID PARENT_TID
 *                  A new thread or process. The parent is the thread that made it.
 * A_EXEC           TIME thread CGROUP
 *                  The new program, before its MMAP records. The process's other
 *                  threads are gone, and this one has the leader's TID and START_TIME.
 * A_ARGV           TIME PID EXEC_ID ARGV ARGV_SIZE
 *                  The new program's arguments, after its EXEC and before it runs.
 * A_RENAME         TIME thread
 * A_EXIT           TIME thread [WAIT_STATUS]
 *                  The thread left the CPU for the last time. Its last counts are in
 *                  the first snapshot whose STATUS has a later TIME, if not before.
 *                  WAIT_STATUS is there if its whole process is ending, and so
 *                  always for the last thread of a process.
 * A_MMAP           TIME TID PID EXEC_ID CGROUP ADDR LEN OFFSET PROT MAP_FLAGS
 *                  BUILD_ID_STATUS [BUILD_ID] [PATH] [DEV_MAJOR DEV_MINOR INODE]
 *                  [SIZE MTIME FILE] [DIGEST]
 *                  Replaces whatever earlier records said of that range. A forked
 *                  process starts with its parent's mappings, without records.
 * A_CGROUP         TIME CGROUP [PARENT_CGROUP NAME]    (the root has neither)
 * A_CGROUP_MKDIR   TIME CGROUP PARENT_CGROUP NAME
 * A_CGROUP_RENAME  TIME CGROUP PARENT_CGROUP NAME      (cgroup v1 only)
 * A_CGROUP_RMDIR   TIME CGROUP PARENT_CGROUP NAME
 * A_THREAD_COUNTS  CPU thread CGROUP RUNTIME COUNTS [TICKS] [INTERRUPTED]
 * A_CGROUP_COUNTS  CPU CGROUP RUNTIME COUNTS [TICKS] [INTERRUPTED]
 *                  Its own, without descendants.
 * A_IRQ_COUNTS     CPU IRQ_KIND IRQ COMM RUNTIME COUNTS (without those nested in it)
 * A_CPU_COUNTS     CPU CPU_FLAGS RUNTIME COUNTS IDLE_RUNTIME IDLE_COUNTS
 *                  UNATTRIBUTED_RUNTIME UNATTRIBUTED_COUNTS UNATTRIBUTED_SLICES UNMEASURED
 * A_OPEN_WAIT      CPU [thread] CGROUP WAITS           (CPU is where it last was)
 * A_WAIT_CAUSE     CPU [thread] CGROUP CAUSE WAIT_STATE NR_WAITS DURATION
 *                  [BY_TID BY_PID] [BY_NAME] [BY_CGROUP]
 * A_WAIT_STACK     TIME thread CGROUP DURATION KERNEL_STACK [USER_REGS USER_STACK]
 * A_STATUS         TIME PRODUCED LOST_TASK LOST_MMAP LOST_CGROUP [LOST_ARGV]
 *                  [LOST_WAITS LOST_CAUSES]
 *                  Totals since OPEN: queued records received + lost == PRODUCED.
 *                  TIME is when the READ began.
 *
 * Packed records
 * --------------
 *
 * With PERFLEDGER_SESSION_PACKED, a reply to READ may hold any number of records. In the
 * replies to READ, GET_TASKS and GET_MAPS, the frequent records are then structs, which
 * cost far less to read. They say what the nests would have said, with 0 for an absent
 * attribute. These structs will not change.
 *
 * A_PACKED_TASK    stands for A_TASK, A_FORK, A_EXEC, A_RENAME and A_EXIT
 * A_PACKED_MMAP    stands for A_MMAP
 * A_PACKED_COUNTS  stands for A_THREAD_COUNTS, unless the session has WAITS
 *
 * Waits
 * -----
 *
 * With PERFLEDGER_SESSION_WAITS, each THREAD_COUNTS (without THREADS, each
 * CGROUP_COUNTS) also has WAITS: the waits that ended when the thread came onto
 * that CPU. A snapshot cuts the waits that are still open, and gives the part
 * before the cut in an OPEN_WAIT. So every thread that is not on a CPU has one.
 * In each of these records, with a RUNTIME of 0 for OPEN_WAIT,
 *
 *     RUNTIME + INTERRUPTED + RUNNABLE + SLEEPING + IO + UNINTERRUPTIBLE + STOPPED + UNKNOWN
 *         == LIFETIME
 *
 * A WAIT_CAUSE sums the waits of one thread that had one cause and have ended.
 * Its DURATION is their whole length, but nothing from before the first snapshot.
 * Both kinds of record name their thread only with THREADS.
 *
 * STATUS also has LOST_WAITS and LOST_CAUSES, which are not part of PRODUCED. The
 * module follows at most PERFLEDGER_MAX_WAITERS threads. With A_TABLE_SIZE, it has
 * room for those that exist at OPEN and that many more.
 */
#ifndef _UAPI_LINUX_PERFLEDGER_H
#define _UAPI_LINUX_PERFLEDGER_H

#include <linux/types.h>

#define PERFLEDGER_FAMILY_NAME		"perfledger"
#define PERFLEDGER_FAMILY_VERSION	1

#define PERFLEDGER_MAX_SESSIONS		8
#define PERFLEDGER_MAX_COUNTERS		512
#define PERFLEDGER_MAX_BUILD_ID		64
#define PERFLEDGER_MAX_HELD_FILES	1024
#define PERFLEDGER_HOLD_SECONDS		10
#define PERFLEDGER_DIGEST_SIZE		65536
#define PERFLEDGER_MAX_WAITERS		262144
#define PERFLEDGER_WAIT_BUCKETS		24
#define PERFLEDGER_STACK_PERIOD		1000000
#define PERFLEDGER_MAX_STACK_COPY	14336
#define PERFLEDGER_RECV_SIZE		32768
#define PERFLEDGER_MAX_ARGV		8192

#define PERFLEDGER_MIN_QUEUE_SIZE	16384
#define PERFLEDGER_MAX_QUEUE_SIZE	268435456
#define PERFLEDGER_MIN_TABLE_SIZE	16
#define PERFLEDGER_MAX_TABLE_SIZE	32768

enum perfledger_cmd {
	PERFLEDGER_CMD_UNSPEC,
	PERFLEDGER_CMD_OPEN,
	PERFLEDGER_CMD_ATTACH,
	PERFLEDGER_CMD_READ,
	PERFLEDGER_CMD_GET_TASKS,
	PERFLEDGER_CMD_GET_MAPS,
	PERFLEDGER_CMD_GET_CGROUPS,
	PERFLEDGER_CMD_TAKE_FILE,
	PERFLEDGER_CMD_WAKE,
	PERFLEDGER_CMD_ATTACH_STACKS,
	PERFLEDGER_CMD_GET_STACKS,

	__PERFLEDGER_CMD_MAX
};

#define PERFLEDGER_CMD_MAX (__PERFLEDGER_CMD_MAX - 1)

/*
 * Cgroup counts and records are always on. Without THREADS, counters are read
 * only at switches that change the cgroup, or enter or leave idle.
 */
enum perfledger_session_flags {
	PERFLEDGER_SESSION_THREADS	= 1 << 0, /* THREAD_COUNTS, FORK, EXEC, RENAME, EXIT */
	PERFLEDGER_SESSION_EXEC_MAPS	= 1 << 1, /* MMAP for executable mappings */
	PERFLEDGER_SESSION_DATA_MAPS	= 1 << 2, /* MMAP for the others */
	PERFLEDGER_SESSION_ALL_FILES	= 1 << 3, /* hold files that have a build id too */
	PERFLEDGER_SESSION_NO_WAKE	= 1 << 4, /* send no WAKE: the reader keeps its own time */
	PERFLEDGER_SESSION_ARGV		= 1 << 5, /* ARGV */
	PERFLEDGER_SESSION_WAITS	= 1 << 6, /* WAITS, OPEN_WAIT, WAIT_CAUSE */
	PERFLEDGER_SESSION_TICKS	= 1 << 7, /* TICKS */
	PERFLEDGER_SESSION_IRQS		= 1 << 8, /* IRQ_COUNTS, INTERRUPTED */
	PERFLEDGER_SESSION_PACKED	= 1 << 9, /* packed records */
};

enum perfledger_hooks {
	PERFLEDGER_HOOK_MREMAP_MOVE	= 1 << 0, /* MMAP for a mapping that mremap moves */
	PERFLEDGER_HOOK_MREMAP_GROW	= 1 << 1, /* MMAP for one that it grows in place */
};

enum perfledger_attr {
	PERFLEDGER_A_UNSPEC,
	PERFLEDGER_A_FLAGS,		/* u32, enum perfledger_session_flags */
	PERFLEDGER_A_NR_COUNTERS,	/* u32, the length of every COUNTS array, from 1 */
	PERFLEDGER_A_QUEUE_SIZE,	/* u32, bytes, rounded down to a power of two */
	PERFLEDGER_A_TABLE_SIZE,	/* u32, threads plus cgroups per CPU and snapshot */
	PERFLEDGER_A_HIERARCHY,		/* u32, as in /proc/PID/cgroup: 0 is cgroup v2 */
	PERFLEDGER_A_CPU,		/* u32 */
	PERFLEDGER_A_COUNTER,		/* nest of enum perfledger_counter_attr, repeated */
	PERFLEDGER_A_SNAPSHOT,		/* flag */
	PERFLEDGER_A_PID,		/* u32 */
	PERFLEDGER_A_FILE,		/* u64, a record's PERFLEDGER_REC_FILE */
	PERFLEDGER_A_FD,		/* u32 */

	/* Records: nests of enum perfledger_rec_attr. */
	PERFLEDGER_A_TASK,
	PERFLEDGER_A_FORK,
	PERFLEDGER_A_EXEC,
	PERFLEDGER_A_RENAME,
	PERFLEDGER_A_EXIT,
	PERFLEDGER_A_MMAP,
	PERFLEDGER_A_CGROUP,
	PERFLEDGER_A_CGROUP_MKDIR,
	PERFLEDGER_A_CGROUP_RENAME,
	PERFLEDGER_A_CGROUP_RMDIR,
	PERFLEDGER_A_THREAD_COUNTS,
	PERFLEDGER_A_CGROUP_COUNTS,
	PERFLEDGER_A_CPU_COUNTS,
	PERFLEDGER_A_STATUS,

	PERFLEDGER_A_MISSING_HOOKS,	/* u32, enum perfledger_hooks */

	PERFLEDGER_A_ARGV,		/* nest, a record */
	PERFLEDGER_A_OPEN_WAIT,		/* nest, a record */
	PERFLEDGER_A_WAIT_CAUSE,	/* nest, a record */
	PERFLEDGER_A_WAIT_STACK,	/* nest, a record */
	PERFLEDGER_A_IRQ_COUNTS,	/* nest, a record */

	PERFLEDGER_A_PACKED_TASK,	/* binary, struct perfledger_task */
	PERFLEDGER_A_PACKED_MMAP,	/* binary, struct perfledger_mmap and what follows it */
	PERFLEDGER_A_PACKED_COUNTS,	/* binary, struct perfledger_counts and what follows it */

	__PERFLEDGER_A_MAX
};

#define PERFLEDGER_A_MAX (__PERFLEDGER_A_MAX - 1)

enum perfledger_counter_attr {
	PERFLEDGER_COUNTER_UNSPEC,
	PERFLEDGER_COUNTER_INDEX,	/* u32, its place in COUNTS; once per request */
	PERFLEDGER_COUNTER_FD,		/* u32, from perf_event_open() */

	__PERFLEDGER_COUNTER_MAX
};

#define PERFLEDGER_COUNTER_MAX (__PERFLEDGER_COUNTER_MAX - 1)

/* Strings end in NUL and may hold any other byte. */
enum perfledger_rec_attr {
	PERFLEDGER_REC_UNSPEC,
	PERFLEDGER_REC_TIME,		/* u64 */
	PERFLEDGER_REC_CPU,		/* u32 */
	PERFLEDGER_REC_TID,		/* u32 */
	PERFLEDGER_REC_PID,		/* u32 */
	PERFLEDGER_REC_START_TIME,	/* u64, when the thread was made */
	PERFLEDGER_REC_EXEC_ID,		/* u64, inherited by fork, one more after exec */
	PERFLEDGER_REC_COMM,		/* string, at most 16 bytes with its NUL */
	PERFLEDGER_REC_CGROUP,		/* u64, its directory's inode number; 0 if unknown */
	PERFLEDGER_REC_RUNTIME,		/* u64, nanoseconds on the CPU */
	PERFLEDGER_REC_COUNTS,		/* u64 array, raw counts by counter index */
	PERFLEDGER_REC_PARENT_PID,	/* u32 */
	PERFLEDGER_REC_PARENT_TID,	/* u32 */
	PERFLEDGER_REC_PARENT_CGROUP,	/* u64 */
	PERFLEDGER_REC_NAME,		/* string, one component of a cgroup's path */

	PERFLEDGER_REC_ADDR,		/* u64 */
	PERFLEDGER_REC_LEN,		/* u64 */
	PERFLEDGER_REC_OFFSET,		/* u64, bytes into the file; 0 without one */
	PERFLEDGER_REC_PROT,		/* u32, PROT_READ, PROT_WRITE and PROT_EXEC */
	PERFLEDGER_REC_MAP_FLAGS,	/* u32, enum perfledger_map_flags */
	PERFLEDGER_REC_PATH,		/* string, or a name like "[vdso]"; none if anonymous */
	PERFLEDGER_REC_DEV_MAJOR,	/* u32, as in /proc/PID/maps */
	PERFLEDGER_REC_DEV_MINOR,	/* u32 */
	PERFLEDGER_REC_INODE,		/* u64 */
	PERFLEDGER_REC_BUILD_ID_STATUS,	/* u32, enum perfledger_build_id_status */
	PERFLEDGER_REC_BUILD_ID,	/* 1 to 64 bytes; the attribute's length is the id's */
	PERFLEDGER_REC_SIZE,		/* u64, the file's size when it was mapped */
	PERFLEDGER_REC_MTIME,		/* u64, and its mtime, nanoseconds since the epoch */
	/*
	 * u64, given to executable mappings of regular files that have no BUILD_ID, or
	 * to all with ALL_FILES. Records with one value map the same contents. Absent
	 * while PERFLEDGER_MAX_HELD_FILES are held.
	 */
	PERFLEDGER_REC_FILE,
	/*
	 * u64, the 64-bit FNV-1a hash of those of the file's bytes that lie within
	 * PERFLEDGER_DIGEST_SIZE of either end. It shows an overwrite that MTIME is too
	 * coarse for. Comes with FILE if there is no BUILD_ID and the bytes were cached.
	 */
	PERFLEDGER_REC_DIGEST,

	PERFLEDGER_REC_CPU_FLAGS,		/* u32, enum perfledger_cpu_flags */
	PERFLEDGER_REC_IDLE_RUNTIME,		/* u64 */
	PERFLEDGER_REC_IDLE_COUNTS,		/* u64 array */
	PERFLEDGER_REC_UNATTRIBUTED_RUNTIME,	/* u64, what ran while the table was full */
	PERFLEDGER_REC_UNATTRIBUTED_COUNTS,	/* u64 array */
	PERFLEDGER_REC_UNATTRIBUTED_SLICES,	/* u64, how often a task found it full */
	PERFLEDGER_REC_UNMEASURED,		/* u64, the part of RUNTIME without counters */

	PERFLEDGER_REC_PRODUCED,	/* u64 */
	PERFLEDGER_REC_LOST_TASK,	/* u64, FORK, EXEC, RENAME and EXIT records */
	PERFLEDGER_REC_LOST_MMAP,	/* u64 */
	PERFLEDGER_REC_LOST_CGROUP,	/* u64 */

	/*
	 * binary, as /proc/PID/cmdline: each argument ends in NUL. It is cut after
	 * PERFLEDGER_MAX_ARGV bytes, or where reading on would have meant I/O.
	 */
	PERFLEDGER_REC_ARGV,
	PERFLEDGER_REC_ARGV_SIZE,	/* u32, the length of ARGV before any cut */
	PERFLEDGER_REC_LOST_ARGV,	/* u64, with PERFLEDGER_SESSION_ARGV */
	PERFLEDGER_REC_WAIT_STATUS,	/* u32, of the process, as wait() gives it */

	PERFLEDGER_REC_WAITS,		/* u64 array, by enum perfledger_wait */
	PERFLEDGER_REC_CAUSE,		/* u32, enum perfledger_cause */
	PERFLEDGER_REC_WAIT_STATE,	/* u32, one of the first five of enum perfledger_wait */
	PERFLEDGER_REC_NR_WAITS,	/* u64 */
	PERFLEDGER_REC_DURATION,	/* u64 */
	PERFLEDGER_REC_BY_TID,		/* u32 */
	PERFLEDGER_REC_BY_PID,		/* u32 */
	PERFLEDGER_REC_BY_NAME,		/* string, at most 16 bytes with its NUL */
	PERFLEDGER_REC_BY_CGROUP,	/* u64 */
	PERFLEDGER_REC_LOST_WAITS,	/* u64, how often a thread found no room */
	PERFLEDGER_REC_LOST_CAUSES,	/* u64, waits that are in WAITS but in no WAIT_CAUSE */

	PERFLEDGER_REC_TICKS,		/* u64 array, user and system time, as ticks estimate them */
	PERFLEDGER_REC_INTERRUPTED,	/* u64 */
	PERFLEDGER_REC_IRQ_KIND,	/* u32, enum perfledger_irq_kind */
	PERFLEDGER_REC_IRQ,		/* u32 */
	/*
	 * u64 array, return addresses, innermost first, without the scheduler's. It is
	 * empty on kernels that let no module walk another task's stack, such as 6.1.
	 */
	PERFLEDGER_REC_KERNEL_STACK,
	/*
	 * u64 array, the general registers by DWARF number, and then the program counter.
	 * Absent for kernel threads and 32-bit programs.
	 */
	PERFLEDGER_REC_USER_REGS,
	/*
	 * binary, at most PERFLEDGER_MAX_STACK_COPY bytes from the stack pointer on. It ends
	 * at the first page that is not in memory, and is empty if the mappings are locked.
	 */
	PERFLEDGER_REC_USER_STACK,

	__PERFLEDGER_REC_MAX
};

#define PERFLEDGER_REC_MAX (__PERFLEDGER_REC_MAX - 1)

struct perfledger_thread {
	__u64 start_time;
	__u64 exec_id;
	__u32 tid;
	__u32 pid;
	char comm[16];		/* ends at its first NUL, or after 15 bytes */
};

struct perfledger_task {
	__u64 time;
	__u64 cgroup;
	struct perfledger_thread thread;
	__u32 type;		/* the attribute that it stands for, such as PERFLEDGER_A_FORK */
	__u32 parent_pid;
	__u32 parent_tid;
	__s32 wait_status;	/* -1 if it is absent */
};

/* BUILD_ID and then PATH follow, and then up to three bytes of 0. */
struct perfledger_mmap {
	__u64 time;
	__u64 exec_id;
	__u64 cgroup;
	__u64 addr;
	__u64 len;
	__u64 offset;
	__u64 inode;
	__u64 size;
	__u64 mtime;
	__u64 file;
	__u64 digest;
	__u32 tid;
	__u32 pid;
	__u32 prot;
	__u32 map_flags;
	__u32 dev_major;
	__u32 dev_minor;
	__u16 has_inode;	/* 1 if DEV_MAJOR, DEV_MINOR and INODE are present */
	__u16 build_id_status;
	__u16 build_id_len;
	__u16 path_len;		/* with its NUL */
};

/* COUNTS follows. */
struct perfledger_counts {
	struct perfledger_thread thread;
	__u64 cgroup;
	__u64 runtime;
	__u64 ticks[2];
	__u64 interrupted;
	__u32 cpu;
	__u32 reserved;		/* 0 */
};

enum perfledger_map_flags {
	PERFLEDGER_MAP_SHARED		= 1 << 0,
	PERFLEDGER_MAP_HELD		= 1 << 1, /* FILE can be taken */
	PERFLEDGER_MAP_LONG_PATH	= 1 << 2, /* no PATH: it is longer than PATH_MAX */
	PERFLEDGER_MAP_COMPAT		= 1 << 3, /* the process runs a 32-bit program */
};

enum perfledger_build_id_status {
	PERFLEDGER_BUILD_ID_OK,
	PERFLEDGER_BUILD_ID_NO_FILE,	/* anonymous, special, or not a regular file */
	PERFLEDGER_BUILD_ID_NOT_ELF,
	PERFLEDGER_BUILD_ID_NO_NOTE,	/* none in PT_NOTE; a section may still have one */
	PERFLEDGER_BUILD_ID_NOT_CACHED,	/* reading it would have meant I/O */
	PERFLEDGER_BUILD_ID_MALFORMED,	/* or over 256 program headers or notes */
	PERFLEDGER_BUILD_ID_TOO_LONG,
};

enum perfledger_cpu_flags {
	PERFLEDGER_CPU_OFFLINE		= 1 << 0,
	PERFLEDGER_CPU_DETACHED		= 1 << 1, /* online, and waiting for ATTACH */
	PERFLEDGER_CPU_COUNTER_OFF	= 1 << 2, /* a counter was seen disabled */
	PERFLEDGER_CPU_COUNTER_RESET	= 1 << 3, /* a counter ran backward */
};

/* Nanoseconds of the scheduler's clock, unless they are said to be counts. */
enum perfledger_wait {
	PERFLEDGER_WAIT_RUNNABLE,	/* waiting for a CPU, or throttled */
	PERFLEDGER_WAIT_SLEEPING,	/* interruptible, or an idle kernel thread */
	PERFLEDGER_WAIT_IO,		/* any sleep that the kernel counts as iowait */
	PERFLEDGER_WAIT_UNINTERRUPTIBLE,
	PERFLEDGER_WAIT_STOPPED,	/* by a signal, a tracer or a freezer */
	PERFLEDGER_WAIT_UNKNOWN,	/* a table was full, or a CPU was coming or going */
	PERFLEDGER_WAIT_LIFETIME,	/* the part of the thread's life that the record covers */
	PERFLEDGER_WAIT_COUNT,		/* the number of waits for a CPU that ended */
	PERFLEDGER_WAIT_LONGEST,	/* of the waits for a CPU, open ones included */
	/*
	 * PERFLEDGER_WAIT_BUCKETS counts that add up to COUNT. Bucket N has the waits of less
	 * than 1024 << N that no earlier bucket has. The last bucket has no upper limit.
	 */
	PERFLEDGER_WAIT_HISTOGRAM,
};

#define PERFLEDGER_WAITS_LEN (PERFLEDGER_WAIT_HISTOGRAM + PERFLEDGER_WAIT_BUCKETS)

enum perfledger_cause {
	/* Of waits for a CPU. BY_CGROUP is absent if the other task was the idle task. */
	PERFLEDGER_CAUSE_PREEMPTED,	/* BY_CGROUP took the CPU from the thread */
	PERFLEDGER_CAUSE_QUEUED,	/* after a wake-up, it got the CPU from BY_CGROUP */
	/* Of the other waits: what ended them. */
	PERFLEDGER_CAUSE_THREAD,	/* BY_CGROUP and, with THREADS, BY_TID BY_PID BY_NAME */
	PERFLEDGER_CAUSE_TIMER,
	PERFLEDGER_CAUSE_IRQ,		/* BY_NAME is the handler's, if it is a device's */
	PERFLEDGER_CAUSE_SOFTIRQ,	/* BY_NAME is as in /proc/softirqs */
};

enum perfledger_irq_kind {
	PERFLEDGER_IRQ_DEVICE,		/* IRQ and COMM are as in /proc/interrupts */
	PERFLEDGER_IRQ_CPU,		/* x86's timer and IPIs, told apart by COMM; IRQ is 0 */
	PERFLEDGER_IRQ_SOFT,		/* COMM is as in /proc/softirqs */
};

#endif /* _UAPI_LINUX_PERFLEDGER_H */
