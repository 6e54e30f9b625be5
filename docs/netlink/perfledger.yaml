# SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR BSD-3-Clause)

name: perfledger
protocol: genetlink-c
uapi-header: linux/perfledger.h

doc: |
  Perf counts for each thread and cgroup, and records of tasks, mappings and
  cgroups. A socket has at most one session, which ends when it is closed.
  Every operation needs CAP_PERFMON or CAP_SYS_ADMIN. Times are nanoseconds of
  CLOCK_MONOTONIC. The UAPI header gives each operation's errors and guarantees.

max-by-define: true

definitions:
  - { name: max-sessions, type: const, value: 8 }
  - { name: max-counters, type: const, value: 512 }
  - { name: max-build-id, type: const, value: 64 }
  - { name: max-held-files, type: const, value: 1024 }
  - { name: hold-seconds, type: const, value: 10 }
  - { name: digest-size, type: const, value: 65536 }
  - { name: max-waiters, type: const, value: 262144 }
  - { name: wait-buckets, type: const, value: 24 }
  - { name: waits-len, type: const, value: 33 }
  - { name: stack-period, type: const, value: 1000000 }
  - { name: max-stack-copy, type: const, value: 14336 }
  - { name: recv-size, type: const, value: 32768 }
  - { name: max-argv, type: const, value: 8192 }
  - { name: min-queue-size, type: const, value: 16384 }
  - { name: max-queue-size, type: const, value: 268435456 }
  - { name: min-table-size, type: const, value: 16 }
  - { name: max-table-size, type: const, value: 32768 }
  -
    name: session-flags
    type: flags
    name-prefix: perfledger-session-
    entries: [ threads, exec-maps, data-maps, all-files, no-wake, argv, waits, ticks, irqs,
               packed ]
  -
    name: hooks
    type: flags
    name-prefix: perfledger-hook-
    entries: [ mremap-move, mremap-grow ]
  -
    name: map-flags
    type: flags
    name-prefix: perfledger-map-
    entries: [ shared, held, long-path, compat ]
  -
    name: build-id-status
    type: enum
    name-prefix: perfledger-build-id-
    entries: [ ok, no-file, not-elf, no-note, not-cached, malformed, too-long ]
  -
    name: cpu-flags
    type: flags
    name-prefix: perfledger-cpu-
    entries: [ offline, detached, counter-off, counter-reset ]
  -
    name: wait
    doc: Indexes into the waits of a record. The histogram has wait-buckets counts.
    type: enum
    entries: [ runnable, sleeping, io, uninterruptible, stopped, unknown, lifetime, count,
               longest, histogram ]
  -
    name: cause
    type: enum
    entries: [ preempted, queued, thread, timer, irq, softirq ]
  -
    name: irq-kind
    type: enum
    name-prefix: perfledger-irq-
    entries: [ device, cpu, soft ]

attribute-sets:
  -
    name: perfledger
    enum-name: perfledger-attr
    name-prefix: perfledger-a-
    attributes:
      - { name: flags, type: u32, enum: session-flags }
      -
        name: nr-counters
        doc: The length of every array of counts.
        type: u32
        checks: { min: 1, max: max-counters }
      -
        name: queue-size
        doc: Bytes for queued records, rounded down to a power of two.
        type: u32
        checks: { min: min-queue-size, max: max-queue-size }
      -
        name: table-size
        doc: Threads plus cgroups for each CPU and snapshot. Tables grow if it is not given.
        type: u32
        checks: { min: min-table-size, max: max-table-size }
      - { name: hierarchy, type: u32, doc: As in /proc/PID/cgroup; 0 is cgroup v2. }
      - { name: cpu, type: u32 }
      - { name: counter, type: nest, nested-attributes: counter, multi-attr: true }
      - { name: snapshot, type: flag }
      - { name: pid, type: u32 }
      - { name: file, type: u64, doc: The file attribute of an mmap record. }
      - { name: fd, type: u32 }
      - { name: task, type: nest, nested-attributes: record, doc: A live thread. }
      - { name: fork, type: nest, nested-attributes: record, doc: A new thread or process. }
      - { name: exec, type: nest, nested-attributes: record, doc: A new program. }
      - { name: rename, type: nest, nested-attributes: record, doc: A thread's new name. }
      - { name: exit, type: nest, nested-attributes: record, doc: A thread's last switch. }
      - { name: mmap, type: nest, nested-attributes: record, doc: A mapping. }
      - { name: cgroup, type: nest, nested-attributes: record, doc: A live cgroup. }
      - { name: cgroup-mkdir, type: nest, nested-attributes: record }
      - { name: cgroup-rename, type: nest, nested-attributes: record }
      - { name: cgroup-rmdir, type: nest, nested-attributes: record }
      -
        name: thread-counts
        doc: One thread in one cgroup on one CPU, since the last snapshot.
        type: nest
        nested-attributes: record
      -
        name: cgroup-counts
        doc: One cgroup, without its descendants, on one CPU since the last snapshot.
        type: nest
        nested-attributes: record
      -
        name: cpu-counts
        doc: All of one CPU since the last snapshot.
        type: nest
        nested-attributes: record
      -
        name: status
        doc: Ends every read. Queued records received plus lost equal produced.
        type: nest
        nested-attributes: record
      -
        name: missing-hooks
        doc: What this kernel's build leaves no place to hook. Absent if nothing.
        type: u32
        enum: hooks
      - { name: argv, type: nest, nested-attributes: record, doc: A program's arguments. }
      -
        name: open-wait
        doc: The part of one thread's present wait that lies before the snapshot.
        type: nest
        nested-attributes: record
      -
        name: wait-cause
        doc: The waits of one thread that had one cause, and ended since the last snapshot.
        type: nest
        nested-attributes: record
      - { name: wait-stack, type: nest, nested-attributes: record, doc: A waiting thread. }
      -
        name: irq-counts
        doc: One interrupt on one CPU, since the last snapshot.
        type: nest
        nested-attributes: record
      - { name: packed-task, type: binary, doc: A struct perfledger_task of the UAPI header. }
      - { name: packed-mmap, type: binary, doc: A struct perfledger_mmap and what follows it. }
      - { name: packed-counts, type: binary, doc: A struct perfledger_counts and the counts. }
  -
    name: counter
    enum-name: perfledger-counter-attr
    name-prefix: perfledger-counter-
    attributes:
      - { name: index, type: u32, doc: Its place in the arrays of counts. }
      - { name: fd, type: u32, doc: From perf_event_open(). }
  -
    name: record
    enum-name: perfledger-rec-attr
    name-prefix: perfledger-rec-
    doc: Strings may hold any byte but NUL.
    attributes:
      - { name: time, type: u64 }
      - { name: cpu, type: u32 }
      - { name: tid, type: u32 }
      - { name: pid, type: u32 }
      - { name: start-time, type: u64, doc: When the thread was made. }
      - { name: exec-id, type: u64, doc: Inherited by fork; one more after exec. }
      - { name: comm, type: string }
      - { name: cgroup, type: u64, doc: Its directory's inode number; 0 if unknown. }
      - { name: runtime, type: u64, doc: Nanoseconds on the CPU. }
      - { name: counts, type: binary, sub-type: u64, doc: Raw counts by counter index. }
      - { name: parent-pid, type: u32 }
      - { name: parent-tid, type: u32 }
      - { name: parent-cgroup, type: u64 }
      - { name: name, type: string, doc: One component of a cgroup's path. }
      - { name: addr, type: u64 }
      - { name: len, type: u64 }
      - { name: offset, type: u64, doc: Bytes into the file. }
      - { name: prot, type: u32, doc: The PROT_ bits of mmap(). }
      - { name: map-flags, type: u32, enum: map-flags }
      - { name: path, type: string, doc: Absent if anonymous. }
      - { name: dev-major, type: u32 }
      - { name: dev-minor, type: u32 }
      - { name: inode, type: u64 }
      - { name: build-id-status, type: u32, enum: build-id-status }
      - { name: build-id, type: binary, checks: { min-len: 1, max-len: max-build-id } }
      - { name: size, type: u64, doc: The file's size when it was mapped. }
      - { name: mtime, type: u64, doc: Nanoseconds since the epoch. }
      - { name: file, type: u64, doc: Records with one value map the same contents. }
      - { name: digest, type: u64, doc: FNV-1a of the two ends of a file that has no build id. }
      - { name: cpu-flags, type: u32, enum: cpu-flags }
      - { name: idle-runtime, type: u64 }
      - { name: idle-counts, type: binary, sub-type: u64 }
      - { name: unattributed-runtime, type: u64, doc: What ran while the table was full. }
      - { name: unattributed-counts, type: binary, sub-type: u64 }
      - { name: unattributed-slices, type: u64, doc: How often a task found it full. }
      - { name: unmeasured, type: u64, doc: The part of runtime without counters. }
      - { name: produced, type: u64 }
      - { name: lost-task, type: u64 }
      - { name: lost-mmap, type: u64 }
      - { name: lost-cgroup, type: u64 }
      -
        name: argv
        doc: As /proc/PID/cmdline. Each argument ends in NUL, unless it is cut.
        type: binary
        checks: { max-len: max-argv }
      - { name: argv-size, type: u32, doc: The length of argv before any cut. }
      - { name: lost-argv, type: u64 }
      - { name: wait-status, type: u32, doc: Of a process that is ending. }
      - { name: waits, type: binary, sub-type: u64, doc: Indexed by the wait enum. }
      - { name: cause, type: u32, enum: cause }
      - { name: wait-state, type: u32, enum: wait }
      - { name: nr-waits, type: u64 }
      - { name: duration, type: u64, doc: The whole length of those waits. }
      - { name: by-tid, type: u32 }
      - { name: by-pid, type: u32 }
      - { name: by-name, type: string, doc: Of the thread or the interrupt. }
      - { name: by-cgroup, type: u64, doc: Absent for an interrupt and for the idle task. }
      - { name: lost-waits, type: u64, doc: How often a thread found no room for its state. }
      - { name: lost-causes, type: u64, doc: Waits that are in no wait-cause. }
      - { name: ticks, type: binary, sub-type: u64, doc: User and system time. Absent if zero. }
      - { name: interrupted, type: u64, doc: The time that interrupts took. Absent if zero. }
      - { name: irq-kind, type: u32, enum: irq-kind }
      - { name: irq, type: u32 }
      - { name: kernel-stack, type: binary, sub-type: u64, doc: Innermost first. }
      - { name: user-regs, type: binary, sub-type: u64, doc: By DWARF number; then the pc. }
      - { name: user-stack, type: binary, checks: { max-len: max-stack-copy } }

operations:
  enum-name: perfledger-cmd
  list:
    -
      name: open
      doc: Starts the socket's session.
      attribute-set: perfledger
      do:
        request:
          attributes: [ flags, nr-counters, queue-size, table-size ]
        reply:
          attributes: [ queue-size, table-size, hierarchy, missing-hooks ]
    -
      name: attach
      doc: Replaces the counters of one CPU with enabled, counting perf events of that CPU.
      attribute-set: perfledger
      do:
        request:
          attributes: [ cpu, counter ]
    -
      name: read
      doc: The queued records, then the counts if a snapshot is asked for, then the status.
      attribute-set: perfledger
      dump:
        request:
          attributes: [ snapshot ]
        reply:
          attributes: [ fork, exec, argv, rename, exit, mmap, cgroup-mkdir, cgroup-rename,
                        cgroup-rmdir, thread-counts, cgroup-counts, cpu-counts, open-wait,
                        wait-cause, irq-counts, status, packed-task, packed-mmap,
                        packed-counts ]
    -
      name: get-tasks
      doc: Every live thread. Needs no session.
      attribute-set: perfledger
      dump:
        reply:
          attributes: [ task, argv, packed-task ]
    -
      name: get-maps
      doc: The present mappings of a process that the session's flags select.
      attribute-set: perfledger
      dump:
        request:
          attributes: [ pid ]
        reply:
          attributes: [ mmap, packed-mmap ]
    -
      name: get-cgroups
      doc: Every cgroup, parents first. Needs no session.
      attribute-set: perfledger
      dump:
        reply:
          attributes: [ cgroup ]
    -
      name: take-file
      doc: |
        An O_PATH descriptor for the file of a mapping that is marked held.
        Also needs CAP_CHECKPOINT_RESTORE or CAP_SYS_ADMIN.
      attribute-set: perfledger
      do:
        request:
          attributes: [ file ]
        reply:
          attributes: [ fd ]
    -
      name: wake
      doc: Sent to the session's socket, and to no group, to ask for a read or a snapshot.
      attribute-set: perfledger
      event:
        attributes: [ snapshot ]
    -
      name: attach-stacks
      doc: Has a sampling dummy event of one CPU take a sample where a wait ends.
      attribute-set: perfledger
      do:
        request:
          attributes: [ fd ]
    -
      name: get-stacks
      doc: The stacks of the threads that are still waiting. Needs the privileges of take-file.
      attribute-set: perfledger
      dump:
        reply:
          attributes: [ wait-stack ]
