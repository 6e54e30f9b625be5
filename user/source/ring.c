// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "base/error.h"
#include "base/sysfs.h"
#include "base/units.h"
#include "source/ring.h"
#include "source/user_regs.h"

/* The timer of a clock waits at least this long, whatever period its samples claim. */
#define MIN_CLOCK_PERIOD_NS 10000

struct ring {
	int fd;
	struct perf_event_attr attr;
	struct perf_event_mmap_page *page;
	size_t mapped;
	unsigned int max_callchain;
	uint64_t lost_before, unsampled_before;
	struct ring_stats stats;
	uint64_t joined[(UINT16_MAX + 1) / sizeof(uint64_t)];	/* a record that wraps around */
};

/* perf's p to ppp; P asks for the most that the PMU has. */
static unsigned int precision(const char *name, bool *any)
{
	const char *modifiers = strrchr(name, '/') ?: strrchr(name, ':');
	unsigned int level = 0;

	if (!modifiers++ || modifiers[strspn(modifiers, "ukhGHIDeSpP")])
		return 0;
	*any = strchr(modifiers, 'P');
	for (; *modifiers; modifiers++)
		level += *modifiers == 'p';
	return *any ? 3 : MIN(level, 3);
}

static void set_sampling(struct perf_event_attr *attr, const struct sampling *sampling)
{
	attr->disabled = 1;
	attr->sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CGROUP;
	attr->freq = !!sampling->frequency;
	attr->sample_period = sampling->frequency ?: sampling->period;
	/*
	 * With a fixed period, PERF_SAMPLE_PERIOD makes a software event or tracepoint ignore that
	 * period, and take one sample for each hit, weighted by the amount that the hit counts. That
	 * is right for a period of 1: sched_stat_runtime would otherwise take one for each nanosecond.
	 */
	if (attr->freq || attr->sample_period == 1)
		attr->sample_type |= PERF_SAMPLE_PERIOD;
	if (sampling->callers)
		attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	if (sampling->stack_size) {
		attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr->sample_regs_user = USER_REGS_MASK;
		attr->sample_stack_user = sampling->stack_size;
	}
	attr->watermark = 1;
	attr->wakeup_watermark = sampling->ring_size / 4;
	attr->exclude_idle |= attr->type == PERF_TYPE_SOFTWARE;
	/* PERF_RECORD_LOST comes only with the next sample, if there is one. */
	attr->read_format = PERF_FORMAT_LOST | PERF_FORMAT_TOTAL_TIME_ENABLED |
			    PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr->ksymbol = 1;
	attr->use_clockid = 1;
	attr->clockid = CLOCK_MONOTONIC;
}

static int open_event(struct perf_event_attr *attr, const char *name, int cpu)
{
	bool any_precision = false;
	int fd;

	attr->precise_ip = precision(name, &any_precision);
	while ((fd = event_attr__open(attr, -1, cpu, -1)) < 0 && any_precision && attr->precise_ip)
		attr->precise_ip--;
	/* A kernel without CONFIG_CGROUP_PERF. */
	if (fd < 0 && errno == EINVAL) {
		attr->sample_type &= ~PERF_SAMPLE_CGROUP;
		fd = event_attr__open(attr, -1, cpu, -1);
	}
	return fd;
}

static const char *advice(int errnum)
{
	switch (errnum) {
	case ENOENT:
	case EOPNOTSUPP:
	case EINVAL:
		return "this machine cannot sample on it in this form; try --sample-event cpu-clock";
	case EMFILE:
		return "too many open files; raise 'ulimit -n'";
	default:
		return g_strerror(errnum);
	}
}

static bool outruns_timer(const struct perf_event_attr *attr, const struct sampling *sampling)
{
	return attr->type == PERF_TYPE_SOFTWARE &&
	       (attr->config == PERF_COUNT_SW_CPU_CLOCK || attr->config == PERF_COUNT_SW_TASK_CLOCK) &&
	       (sampling->period ?: NSEC_PER_SEC / sampling->frequency) < MIN_CLOCK_PERIOD_NS;
}

static unsigned int max_callchain(void)
{
	g_autofree char *text = sysfs__read("/proc/sys/kernel/perf_event_max_stack");

	return text ? g_ascii_strtoull(text, NULL, 10) : PERF_MAX_STACK_DEPTH;
}

static int start(struct ring *ring, const struct sampling *sampling, int cpu, GError **err)
{
	const struct perf_event_attr *attr = event__attr(sampling->event, cpu);
	const char *name = sampling->event->name;

	errno = ENOENT;
	if (attr && outruns_timer(attr, sampling))
		return fail(err, "cannot sample '%s' more than once in %d ns; raise -c, use -F 999, or choose a --sample-event",
			    name, MIN_CLOCK_PERIOD_NS);
	if (attr) {
		ring->attr = *attr;
		set_sampling(&ring->attr, sampling);
		ring->fd = open_event(&ring->attr, name, cpu);
	}
	if (ring->fd < 0) {
		int errnum = errno;

		error__set(err, "cannot sample '%s': %s", name, advice(errnum));
		errno = errnum;
		return -1;
	}

	if (event__apply_filter(sampling->event, ring->fd, err))
		return -1;

	ring->max_callchain = max_callchain();
	ring->mapped = MAX(sampling->ring_size, (size_t)getpagesize()) + getpagesize();
	/* It is populated, or reading a sample of a page fault would cause the next one. */
	ring->page = mmap(NULL, ring->mapped, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE,
			  ring->fd, 0);
	if (ring->page == MAP_FAILED)
		return fail(err, "cannot map the buffer for samples: %s; lower --sample-buffer, or raise 'ulimit -l'",
			    g_strerror(errno));
	return 0;
}

struct ring *ring__open(const struct sampling *sampling, int cpu, GError **err)
{
	struct ring *ring = g_new0(struct ring, 1);

	ring->fd = -1;
	ring->page = MAP_FAILED;
	if (start(ring, sampling, cpu, err))
		g_clear_pointer(&ring, ring__close);
	return ring;
}

void ring__close(struct ring *ring)
{
	if (!ring)
		return;
	if (ring->page != MAP_FAILED)
		munmap(ring->page, ring->mapped);
	if (ring->fd >= 0)
		close(ring->fd);
	g_free(ring);
}

void ring__enable(struct ring *ring, bool on)
{
	ioctl(ring->fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

int ring__fd(const struct ring *ring)
{
	return ring->fd;
}

static const struct perf_event_header *record_at(struct ring *ring, uint64_t position)
{
	const char *data = (char *)ring->page + ring->page->data_offset;
	size_t offset = position & (ring->page->data_size - 1);
	const struct perf_event_header *header = (const void *)(data + offset);
	size_t first = ring->page->data_size - offset;

	if (header->size <= first)
		return header;
	memcpy(ring->joined, header, first);
	memcpy((char *)ring->joined + first, data, header->size - first);
	return (const void *)ring->joined;
}

static bool is_cut(const struct sample_event *sample, unsigned int max)
{
	unsigned int nr = sample->nr_callchain;

	if (nr < max)
		return false;
	for (unsigned int i = 0; i < sample->nr_callchain; i++)
		nr -= sample->callchain[i] >= (uint64_t)PERF_CONTEXT_MAX;
	return nr >= max;
}

/* Returns the next field. A kernel thread has no registers, and then @sample->user stays NULL. */
static const uint64_t *parse_user_state(const uint64_t *field, struct sample_event *sample,
					struct user_state *user)
{
	uint64_t abi = *field++, room;

	if (abi != PERF_SAMPLE_REGS_ABI_NONE) {
		field = user_regs__parse(field, user);
		user->is_32_bit = abi == PERF_SAMPLE_REGS_ABI_32;
		sample->user = user;
	}
	room = *field++;
	user->stack = field;
	field += room / sizeof(*field);
	user->stack_size = room ? *field++ : 0;
	user->stack_is_whole = user->stack_size < room;
	return field;
}

static void parse_sample(const struct ring *ring, const struct perf_event_header *header,
			 struct source_event *event, struct user_state *user)
{
	struct sample_event *sample = &event->sample;
	const uint64_t *field = (const uint64_t *)(header + 1);
	uint64_t type = ring->attr.sample_type;
	uint32_t ids[2];

	event->type = EVENT_SAMPLE;
	event->synthesized = false;
	*sample = (struct sample_event){ .cpumode = header->misc & PERF_RECORD_MISC_CPUMODE_MASK };
	sample->ip = *field++;
	memcpy(ids, field++, sizeof(ids));
	sample->pid = ids[0];
	sample->tid = ids[1];
	event->time = *field++;
	sample->period = type & PERF_SAMPLE_PERIOD ? *field++ : ring->attr.sample_period;
	if (type & PERF_SAMPLE_CALLCHAIN) {
		sample->nr_callchain = *field++;
		sample->callchain = field;
		sample->callchain_is_cut = is_cut(sample, ring->max_callchain);
		field += sample->nr_callchain;
	}
	if (type & PERF_SAMPLE_STACK_USER)
		field = parse_user_state(field, sample, user);
	if (type & PERF_SAMPLE_CGROUP)
		sample->cgroup = *field;
}

uint64_t ring__read(struct ring *ring, uint64_t until, const struct event_handler *handler)
{
	uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
	uint64_t tail = ring->page->data_tail, next = UINT64_MAX;

	while (tail != head) {
		const struct perf_event_header *header = record_at(ring, tail);
		struct source_event event;
		struct user_state user;

		if (header->type == PERF_RECORD_SAMPLE) {
			parse_sample(ring, header, &event, &user);
			if (event.time > until) {
				next = event.time;
				break;
			}
			handler->fn(handler->arg, &event);
		} else if (header->type == PERF_RECORD_THROTTLE) {
			ring->stats.throttles++;
		} else if (header->type == PERF_RECORD_KSYMBOL) {
			ring->stats.new_code = true;
		} else if (header->type == PERF_RECORD_LOST_SAMPLES) {
			/* Dropped by the PMU, not for want of room. */
			ring->stats.lost += *(const uint64_t *)(header + 1);
		}
		/* Unwinding takes a while, so the kernel gets each record's room back at once. */
		tail += header->size;
		__atomic_store_n(&ring->page->data_tail, tail, __ATOMIC_RELEASE);
	}
	return next;
}

struct ring_stats ring__take_stats(struct ring *ring)
{
	struct { uint64_t count, enabled, running, lost; } value;
	struct ring_stats stats = ring->stats;

	if (read(ring->fd, &value, sizeof(value)) == sizeof(value)) {
		uint64_t unsampled = MAX(value.enabled - MIN(value.running, value.enabled),
					 ring->unsampled_before);

		stats.lost += value.lost - ring->lost_before;
		stats.unsampled_ns = unsampled - ring->unsampled_before;
		ring->lost_before = value.lost;
		ring->unsampled_before = unsampled;
	}
	ring->stats = (struct ring_stats){};
	return stats;
}
