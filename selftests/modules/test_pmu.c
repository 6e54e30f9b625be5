// SPDX-License-Identifier: GPL-2.0
/*
 * A PMU for guests that have none. It has the awkward traits of real ones, and
 * warns if it is used in a way that they would not stand.
 *
 * Its counters advance only when a thread writes to /sys/kernel/debug/test_pmu:
 *
 *	UNITS[,RETIRING,BAD-SPECULATION,FRONTEND]
 *
 * Each event then counts UNITS times its rate, so every thread's true count is known.
 * The optional percentages split the topdown slots, and the rest is backend bound.
 *
 * With hybrid=Y, even CPUs are big cores and odd CPUs are little ones. A big core has
 * six counters and Intel's topdown events. A little one has four, and fewer events.
 *
 * On Linux 6.1, a task that has had an event of this PMU must exit before it is unloaded.
 */
#include <linux/debugfs.h>
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/sched/clock.h>
#include <linux/tracepoint.h>

static bool hybrid;
module_param(hybrid, bool, 0444);
MODULE_PARM_DESC(hybrid, "Have two types of core");

static bool extended = true;
module_param(extended, bool, 0444);
MODULE_PARM_DESC(extended, "Take a PMU's type in generic events, as Intel does and Arm did not");

static unsigned int width = 48;
module_param(width, uint, 0444);
MODULE_PARM_DESC(width, "The bits of a counter");

static unsigned int per_syscall;
module_param(per_syscall, uint, 0444);
MODULE_PARM_DESC(per_syscall, "Units of work for each system call, so that any program counts");

static unsigned int slow_read_ns;
module_param(slow_read_ns, uint, 0644);
MODULE_PARM_DESC(slow_read_ns, "The time that a read takes if there was none just before");

static bool host_only;
module_param(host_only, bool, 0644);
MODULE_PARM_DESC(host_only, "Refuse events without exclude_guest, as Apple's PMU does");

static bool refuse_all;
module_param(refuse_all, bool, 0644);
MODULE_PARM_DESC(refuse_all, "Refuse every event, as if another program had the PMU to itself");

static unsigned int miscount;
module_param(miscount, uint, 0644);
MODULE_PARM_DESC(miscount, "A fault: the percentage by which events of a whole CPU count too much");

static bool stale_reads;
module_param(stale_reads, bool, 0644);
MODULE_PARM_DESC(stale_reads, "A fault: reads do nothing, and counts move only when events stop");

/* Event codes, as on Intel's cores. */
#define CYCLES		0x3c
#define INSTRUCTIONS	0xc0
#define BRANCHES	0xc4
#define CACHE_MISSES	0x2e	/* big cores only */
#define PLAIN_FIRST	0x11	/* these count 1 to 15 for each unit */
#define PLAIN_LAST	0x1f
#define PICKY_A		0x48	/* these two need counter 0 */
#define PICKY_B		0x49
#define SLOTS		0x0400
#define TOPDOWN		0x8000	/* and 0x8100, 0x8200 and 0x8300 */

#define NR_SHARES	4
#define MAX_GENERAL	6
#define SLOTS_COUNTER	MAX_GENERAL
#define SHARE_COUNTER	(SLOTS_COUNTER + 1)
#define MAX_EVENTS	(SHARE_COUNTER + NR_SHARES)
#define MAX_UNITS	10000000	/* of one write, which runs with interrupts off */
#define WARM_NS		(20 * NSEC_PER_USEC)

struct core_type {
	struct pmu pmu;
	bool big;
	bool registered;
};

struct counter {
	struct perf_event *event;
	u64 value;		/* the register, @width bits wide */
	u64 until_interrupt;
};

/* Changed only by its own CPU, with interrupts off. */
struct core {
	struct counter counters[MAX_EVENTS];
	unsigned int nr;
	unsigned int txn_flags;
	u64 last_read;
	u64 slots, shares[NR_SHARES];	/* since the last read */
};

static struct core_type core_types[2];
static DEFINE_PER_CPU(struct core, cores);
static DEFINE_PER_CPU(struct perf_event *, watchdogs);
static struct tracepoint *sys_enter;
static struct dentry *work_file;

static struct core_type *type_of_cpu(unsigned int cpu)
{
	return &core_types[hybrid && cpu % 2];
}

static struct core_type *type_of_event(const struct perf_event *event)
{
	return container_of(event->pmu, struct core_type, pmu);
}

static bool is_ours(const struct perf_event *event)
{
	return event->pmu == &core_types[0].pmu || event->pmu == &core_types[1].pmu;
}

static bool is_share(u64 code)
{
	return (code & ~0x300ULL) == TOPDOWN;
}

static unsigned int share_index(u64 code)
{
	return (code >> 8) % NR_SHARES;
}

/* What an event counts for each unit of work, or 0 if this type of core lacks it. */
static unsigned int rate(const struct core_type *type, u64 code)
{
	switch (code) {
	case CYCLES:
		return type->big ? 3 : 5;
	case INSTRUCTIONS:
		return 2;
	case BRANCHES:
	case PICKY_A:
	case PICKY_B:
		return 1;
	case CACHE_MISSES:
		return type->big ? 7 : 0;
	case PLAIN_FIRST ... PLAIN_LAST:
		return code - PLAIN_FIRST + 1;
	}
	return type->big && (code == SLOTS || is_share(code)) ? 12 : 0;
}

static unsigned long allowed_counters(const struct perf_event *event)
{
	u64 code = event->hw.config;

	if (code == SLOTS)
		return BIT(SLOTS_COUNTER);
	if (is_share(code))
		return BIT(SHARE_COUNTER + share_index(code));
	if (code == PICKY_A || code == PICKY_B)
		return BIT(0);
	return GENMASK(type_of_event(event)->big ? MAX_GENERAL - 1 : 3, 0);
}

/* Gives each event a counter, starting with those that have the fewest to choose from. */
static bool can_schedule(const struct counter *counters, unsigned int nr)
{
	unsigned long used = 0;
	unsigned int weight, i;

	for (weight = 1; weight <= MAX_GENERAL; weight++) {
		for (i = 0; i < nr; i++) {
			unsigned long allowed = allowed_counters(counters[i].event);

			if (hweight_long(allowed) != weight)
				continue;
			if (!(allowed & ~used))
				return false;
			used |= BIT(__ffs(allowed & ~used));
		}
	}
	return true;
}

static bool append(struct counter *counters, unsigned int *nr, struct perf_event *event)
{
	if (*nr == MAX_EVENTS)
		return false;
	counters[(*nr)++] = (struct counter){ .event = event };
	return true;
}

/* Like real drivers, this checks a group against an empty PMU, without the watchdog. */
static bool group_is_valid(struct perf_event *event)
{
	struct perf_event *leader = event->group_leader, *sibling;
	struct counter counters[MAX_EVENTS];
	unsigned int nr = 0;

	if (is_share(event->hw.config) && !(is_ours(leader) && leader->hw.config == SLOTS))
		return false;
	if (leader == event)
		return true;
	if (is_ours(leader) && leader->pmu != event->pmu)
		return false;

	append(counters, &nr, event);
	if (is_ours(leader))
		append(counters, &nr, leader);
	for_each_sibling_event(sibling, leader)
		if (is_ours(sibling) && !append(counters, &nr, sibling))
			return false;
	return can_schedule(counters, nr);
}

static u64 generic_code(u64 config)
{
	switch (config) {
	case PERF_COUNT_HW_CPU_CYCLES:
		return CYCLES;
	case PERF_COUNT_HW_INSTRUCTIONS:
		return INSTRUCTIONS;
	case PERF_COUNT_HW_BRANCH_INSTRUCTIONS:
		return BRANCHES;
	case PERF_COUNT_HW_CACHE_MISSES:
		return CACHE_MISSES;
	}
	return 0;
}

/* Sampling events open, but never overflow: a module cannot deliver samples. */
static int test_event_init(struct perf_event *event)
{
	bool generic = event->attr.type == PERF_TYPE_HARDWARE;
	struct core_type *type = type_of_event(event);

	if (!generic && event->attr.type != type->pmu.type)
		return -ENOENT;
	if (event->cpu >= 0 && type_of_cpu(event->cpu) != type)
		return -ENOENT;

	event->hw.config = generic ? generic_code(event->attr.config) : event->attr.config;
	if (!rate(type, event->hw.config))
		return generic ? -ENOENT : -EINVAL;
	if (refuse_all)
		return -EBUSY;
	if (host_only && !event->attr.exclude_guest)
		return -EOPNOTSUPP;
	return group_is_valid(event) ? 0 : -EINVAL;
}

static struct counter *counter_of(struct core *core, const struct perf_event *event)
{
	unsigned int i;

	WARN_ON_ONCE(!irqs_disabled());
	for (i = 0; i < core->nr; i++)
		if (core->counters[i].event == event)
			return &core->counters[i];
	WARN_ONCE(1, "the event is not on this CPU's PMU\n");
	return NULL;
}

/* The hardware gives each share as 8 bits, and all start again from zero after a read. */
static void update_topdown(struct core *core)
{
	unsigned int i;

	for (i = 0; core->slots && i < core->nr; i++) {
		struct perf_event *event = core->counters[i].event;
		u64 code = event->hw.config, fraction;

		if (code == SLOTS) {
			local64_add(core->slots, &event->count);
		} else if (is_share(code)) {
			fraction = DIV_ROUND_CLOSEST(core->shares[share_index(code)] * 0xff, core->slots);
			local64_add(core->slots * fraction / 0xff, &event->count);
		}
	}
	core->slots = 0;
	memset(core->shares, 0, sizeof(core->shares));
}

static void update(struct core *core, struct counter *counter)
{
	struct perf_event *event = counter->event;
	u64 prev;

	if (event->hw.config == SLOTS || is_share(event->hw.config)) {
		update_topdown(core);
		return;
	}
	prev = local64_xchg(&event->hw.prev_count, counter->value);
	local64_add((counter->value - prev) & GENMASK_ULL(width - 1, 0), &event->count);
}

static void test_read(struct perf_event *event)
{
	struct core *core = this_cpu_ptr(&cores);
	struct counter *counter = counter_of(core, event);

	if (slow_read_ns) {
		if (local_clock() - core->last_read > WARM_NS)
			ndelay(slow_read_ns);
		core->last_read = local_clock();
	}
	/* In a transaction, Intel's driver leaves the shares to the read of slots. */
	if (is_share(event->hw.config) && (core->txn_flags & PERF_PMU_TXN_READ))
		return;
	if (counter && !stale_reads)
		update(core, counter);
}

static void test_start(struct perf_event *event, int flags)
{
	event->hw.state = 0;
}

static void test_stop(struct perf_event *event, int flags)
{
	struct core *core = this_cpu_ptr(&cores);
	struct counter *counter = counter_of(core, event);

	if (counter)
		update(core, counter);
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
}

/* As on x86, constraints are checked only when a transaction is committed. */
static int test_add(struct perf_event *event, int flags)
{
	struct core *core = this_cpu_ptr(&cores);
	struct counter *counter = &core->counters[core->nr];

	if (type_of_cpu(smp_processor_id()) != type_of_event(event))
		return -ENOENT;
	if (!append(core->counters, &core->nr, event))
		return -EINVAL;
	if (!(core->txn_flags & PERF_PMU_TXN_ADD) && !can_schedule(core->counters, core->nr)) {
		core->nr--;
		return -EAGAIN;
	}

	/* It starts just short of a wrap. */
	counter->value = GENMASK_ULL(width - 1, 4);
	counter->until_interrupt = BIT_ULL(width - 1);
	local64_set(&event->hw.prev_count, counter->value);
	event->hw.state = flags & PERF_EF_START ? 0 : PERF_HES_STOPPED | PERF_HES_UPTODATE;
	return 0;
}

static void test_del(struct perf_event *event, int flags)
{
	struct core *core = this_cpu_ptr(&cores);
	struct counter *counter = counter_of(core, event);

	if (!counter)
		return;
	update(core, counter);
	*counter = core->counters[--core->nr];
}

static void test_start_txn(struct pmu *pmu, unsigned int flags)
{
	WARN_ONCE(this_cpu_xchg(cores.txn_flags, flags), "a transaction is already open\n");
}

static void test_cancel_txn(struct pmu *pmu)
{
	WARN_ONCE(!this_cpu_xchg(cores.txn_flags, 0), "no transaction is open\n");
}

static int test_commit_txn(struct pmu *pmu)
{
	struct core *core = this_cpu_ptr(&cores);

	if ((core->txn_flags & PERF_PMU_TXN_ADD) && !can_schedule(core->counters, core->nr))
		return -EAGAIN;
	test_cancel_txn(pmu);
	return 0;
}

/* An overflow interrupt comes every half turn of the register, so that no wrap is missed. */
static void advance(struct core *core, struct counter *counter, u64 amount)
{
	while (amount) {
		u64 step = min(amount, counter->until_interrupt);

		counter->value = (counter->value + step) & GENMASK_ULL(width - 1, 0);
		counter->until_interrupt -= step;
		amount -= step;
		if (!counter->until_interrupt) {
			update(core, counter);
			counter->until_interrupt = BIT_ULL(width - 1);
		}
	}
}

static void do_work(u64 units, const unsigned int percent[NR_SHARES])
{
	unsigned long flags;
	struct core *core;
	unsigned int i, n;

	local_irq_save(flags);
	core = this_cpu_ptr(&cores);
	WARN_ONCE(core->txn_flags, "a transaction was left open\n");
	for (i = 0; i < core->nr; i++) {
		struct perf_event *event = core->counters[i].event;
		u64 amount = units * rate(type_of_event(event), event->hw.config);

		if (event->hw.state || event->attr.exclude_user || is_share(event->hw.config))
			continue;
		if (!(event->attach_state & PERF_ATTACH_TASK))
			amount += amount * miscount / 100;
		if (event->hw.config != SLOTS) {
			advance(core, &core->counters[i], amount);
			continue;
		}
		core->slots += amount;
		for (n = 0; n < NR_SHARES; n++)
			core->shares[n] += amount * percent[n] / 100;
	}
	local_irq_restore(flags);
}

static ssize_t work_write(struct file *file, const char __user *from, size_t len, loff_t *pos)
{
	unsigned int percent[NR_SHARES] = {}, units;
	char text[48] = "";

	if (len >= sizeof(text) || copy_from_user(text, from, len) ||
	    sscanf(text, "%u,%u,%u,%u", &units, &percent[0], &percent[1], &percent[2]) < 1 ||
	    units > MAX_UNITS || percent[0] + percent[1] + percent[2] > 100)
		return -EINVAL;

	percent[3] = 100 - percent[0] - percent[1] - percent[2];
	do_work(units, percent);
	return len;
}

static const struct file_operations work_fops = {
	.owner = THIS_MODULE,
	.write = work_write,
};

static void on_syscall(void *data, struct pt_regs *regs, long id)
{
	static const unsigned int even[NR_SHARES] = { 25, 25, 25, 25 };

	do_work(per_syscall, even);
}

static void find_sys_enter(struct tracepoint *tracepoint, void *data)
{
	if (!strcmp(tracepoint->name, "sys_enter"))
		sys_enter = tracepoint;
}

/* Like the NMI watchdog, this pins cycles on each CPU. The module cannot be unloaded meanwhile. */
static int watchdog_set(const char *value, const struct kernel_param *param)
{
	unsigned int cpu;
	bool on;

	if (kstrtobool(value, &on) || !core_types[0].registered)
		return -EINVAL;

	for_each_possible_cpu(cpu) {
		struct perf_event_attr attr = {
			.type = type_of_cpu(cpu)->pmu.type,
			.size = sizeof(attr),
			.config = CYCLES,
			.pinned = 1,
			.exclude_guest = 1,
		};
		struct perf_event **watchdog = per_cpu_ptr(&watchdogs, cpu);

		if (!IS_ERR_OR_NULL(*watchdog))
			perf_event_release_kernel(*watchdog);
		*watchdog = on ? perf_event_create_kernel_counter(&attr, cpu, NULL, NULL, NULL) : NULL;
	}
	return 0;
}

static const struct kernel_param_ops watchdog_ops = { .set = watchdog_set };
module_param_cb(watchdog, &watchdog_ops, NULL, 0200);
MODULE_PARM_DESC(watchdog, "Hold one counter on each CPU. Set it after loading");

PMU_FORMAT_ATTR(event, "config:0-7");
PMU_FORMAT_ATTR(umask, "config:8-15");

static struct attribute *format_attrs[] = {
	&format_attr_event.attr,
	&format_attr_umask.attr,
	NULL
};

static ssize_t alias_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	u64 code = container_of(attr, struct perf_pmu_events_attr, attr)->id;

	return sysfs_emit(buf, "event=0x00,umask=%#llx\n", code >> 8);
}

#define EVENT_ATTR(text, code) (&((struct perf_pmu_events_attr) {		\
	.attr = { .attr = { .name = text, .mode = 0444 }, .show = alias_show },	\
	.id = code,								\
}).attr.attr)

static struct attribute *big_event_attrs[] = {
	EVENT_ATTR("slots", SLOTS),
	EVENT_ATTR("topdown-retiring", TOPDOWN),
	EVENT_ATTR("topdown-bad-spec", TOPDOWN + 0x100),
	EVENT_ATTR("topdown-fe-bound", TOPDOWN + 0x200),
	EVENT_ATTR("topdown-be-bound", TOPDOWN + 0x300),
	NULL
};

/* As on Intel, a CPU is listed only while it is online. */
static ssize_t cpus_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	unsigned int cpu;
	int len = 0;

	for_each_online_cpu(cpu)
		if (&type_of_cpu(cpu)->pmu == dev_get_drvdata(dev))
			len += sysfs_emit_at(buf, len, "%s%u", len ? "," : "", cpu);
	return len + sysfs_emit_at(buf, len, "\n");
}

static DEVICE_ATTR_RO(cpus);

static struct attribute *cpus_attrs[] = { &dev_attr_cpus.attr, NULL };

static umode_t cpus_is_visible(struct kobject *kobj, struct attribute *attr, int n)
{
	return hybrid ? attr->mode : 0;
}

static const struct attribute_group format_group = { .name = "format", .attrs = format_attrs };
static const struct attribute_group events_group = { .name = "events", .attrs = big_event_attrs };
static const struct attribute_group cpus_group = {
	.attrs = cpus_attrs,
	.is_visible = cpus_is_visible,
};

/* A little core's list starts at the second entry. */
static const struct attribute_group *attr_groups[] = {
	&events_group, &format_group, &cpus_group, NULL
};

static int register_type(struct core_type *type, const char *name, int number)
{
	int err;

	type->big = type == &core_types[0];
	type->pmu = (struct pmu) {
		.module = THIS_MODULE,
		.attr_groups = attr_groups + !type->big,
		.capabilities = hybrid && extended ? PERF_PMU_CAP_EXTENDED_HW_TYPE : 0,
		.task_ctx_nr = perf_hw_context,
		.event_init = test_event_init,
		.add = test_add,
		.del = test_del,
		.start = test_start,
		.stop = test_stop,
		.read = test_read,
		.start_txn = test_start_txn,
		.commit_txn = test_commit_txn,
		.cancel_txn = test_cancel_txn,
	};
#ifdef PERF_PMU_CAP_HETEROGENEOUS_CPUS
	/* Without this, old kernels refuse a second core PMU, even after the first is gone. */
	type->pmu.capabilities |= PERF_PMU_CAP_HETEROGENEOUS_CPUS;
#endif
	err = perf_pmu_register(&type->pmu, name, number);
	type->registered = !err;
	return err;
}

static int register_types(void)
{
	if (!hybrid)
		return register_type(&core_types[0], "cpu", PERF_TYPE_RAW);
	if (extended)
		return register_type(&core_types[0], "cpu_core", PERF_TYPE_RAW) ?:
		       register_type(&core_types[1], "cpu_atom", -1);
	return register_type(&core_types[0], "armv8_big", -1) ?:
	       register_type(&core_types[1], "armv8_little", -1);
}

static void unregister_types(void)
{
	unsigned int i;

	/* Some kernels free a PMU's rotation timers without stopping them, so let those expire. */
	msleep(50);
	for (i = 0; i < ARRAY_SIZE(core_types); i++)
		if (core_types[i].registered)
			perf_pmu_unregister(&core_types[i].pmu);
}

static int __init test_pmu_init(void)
{
	int err;

	if (width < 8 || width > 63)
		return -EINVAL;

	err = register_types();
	if (!err && per_syscall) {
		for_each_kernel_tracepoint(find_sys_enter, NULL);
		err = sys_enter ? tracepoint_probe_register(sys_enter, on_syscall, NULL) : -ENOENT;
	}
	if (err) {
		unregister_types();
		return err;
	}
	work_file = debugfs_create_file("test_pmu", 0200, NULL, NULL, &work_fops);
	return 0;
}

static void __exit test_pmu_exit(void)
{
	debugfs_remove(work_file);
	if (per_syscall) {
		tracepoint_probe_unregister(sys_enter, on_syscall, NULL);
		tracepoint_synchronize_unregister();
	}
	unregister_types();
}

module_init(test_pmu_init);
module_exit(test_pmu_exit);

MODULE_LICENSE("GPL");
MODULE_DESCRIPTION("A PMU with known counts, for perfledger's tests");
