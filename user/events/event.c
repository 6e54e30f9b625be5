// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/cpus.h"
#include "base/error.h"
#include "events/internal.h"

static void encoding__clear(void *data)
{
	struct encoding *encoding = data;

	g_clear_pointer(&encoding->cpus, g_array_unref);
}

struct event *event__new(const char *name)
{
	struct event *event = g_new0(struct event, 1);

	event->name = g_strdup(name);
	event->encodings = g_array_new(FALSE, FALSE, sizeof(struct encoding));
	g_array_set_clear_func(event->encodings, encoding__clear);
	return event;
}

void event__free(struct event *event)
{
	if (!event)
		return;
	g_array_unref(event->encodings);
	g_free(event->leader);
	g_free(event->filter);
	g_free(event->name);
	g_free(event);
}

void event__add_encoding(struct event *event, GArray *cpus, const struct perf_event_attr *attr)
{
	struct encoding encoding = { .cpus = cpus ? g_array_ref(cpus) : NULL, .attr = *attr };

	encoding.attr.size = sizeof(*attr);
	g_array_append_val(event->encodings, encoding);
}

struct event *event__copy(const struct event *event)
{
	struct event *copy = g_memdup2(event, sizeof(*event));

	copy->name = g_strdup(event->name);
	copy->leader = g_strdup(event->leader);
	copy->filter = g_strdup(event->filter);
	g_array_ref(copy->encodings);
	return copy;
}

static void apply_modifiers(struct perf_event_attr *attr, const char *modifiers)
{
	if (strpbrk(modifiers, "ukh")) {
		attr->exclude_user = !strchr(modifiers, 'u');
		attr->exclude_kernel = !strchr(modifiers, 'k');
		attr->exclude_hv = !strchr(modifiers, 'h');
	}
	if (strpbrk(modifiers, "GH")) {
		attr->exclude_guest = !strchr(modifiers, 'G');
		attr->exclude_host = !strchr(modifiers, 'H');
	}
	attr->exclude_idle = !!strchr(modifiers, 'I');
	attr->pinned = !!strchr(modifiers, 'D');
	attr->exclusive = !!strchr(modifiers, 'e');
}

/* p, P and S say how to sample. X asks perf not to regroup events, which we never do. */
int event__apply_modifiers(struct event *event, const char *modifiers, GError **err)
{
	if (strchr(modifiers, 'R'))
		return fail(err, "event '%s': a retirement latency comes from samples; use perf for it",
			    event->name);
	if (strchr(modifiers, 'W'))
		return fail(err, "event '%s': groups are never broken up; drop W, or let -M plan them",
			    event->name);
	if (strchr(modifiers, 'b'))
		return fail(err, "event '%s': perfledger does not count with BPF; drop b",
			    event->name);

	for (guint i = 0; i < event->encodings->len; i++)
		apply_modifiers(&event__encoding(event, i)->attr, modifiers);
	return 0;
}

int event__set_filter(struct event *event, const char *filter, GError **err)
{
	g_autofree char *name = NULL;

	if (!event->encodings->len || event__encoding(event, 0)->attr.type != PERF_TYPE_TRACEPOINT)
		return fail_usage(err, "--filter is for tracepoints, and '%s' is not one; give it an -e of its own",
				  event->name);
	name = event->name;
	event->name = g_strconcat(name, " if ", filter, NULL);
	event->filter = g_strdup(filter);
	return 0;
}

int event__apply_filter(const struct event *event, int fd, GError **err)
{
	if (!event->filter || !ioctl(fd, PERF_EVENT_IOC_SET_FILTER, event->filter))
		return 0;
	return fail(err, "the kernel refuses the filter of '%s'; write one such as 'fd == 1 && count > 9', with the fields in the event's file 'format' under /sys/kernel/tracing/events",
		    event->name);
}

bool event__is_software(const struct event *event)
{
	return event->software;
}

const char *event__leader(const struct event *event)
{
	return event->leader;
}

bool event__must_lead(const struct event *event)
{
	return event->must_lead;
}

static bool encoding__equal(const struct encoding *a, const struct encoding *b)
{
	if (memcmp(&a->attr, &b->attr, sizeof(a->attr)))
		return false;
	if (!a->cpus || !b->cpus || a->cpus == b->cpus)
		return a->cpus == b->cpus;
	return a->cpus->len == b->cpus->len &&
	       !memcmp(a->cpus->data, b->cpus->data, a->cpus->len * sizeof(int));
}

bool event__equal(const struct event *a, const struct event *b)
{
	if (a->encodings->len != b->encodings->len || g_strcmp0(a->filter, b->filter))
		return false;
	for (guint i = 0; i < a->encodings->len; i++)
		if (!encoding__equal(event__encoding(a, i), event__encoding(b, i)))
			return false;
	return true;
}

const struct perf_event_attr *event__attr(const struct event *event, int cpu)
{
	for (guint i = 0; i < event->encodings->len; i++) {
		const struct encoding *encoding = event__encoding(event, i);

		if (!encoding->cpus || cpus__has(encoding->cpus, cpu))
			return &encoding->attr;
	}

	/* A PMU does not list a CPU that is offline, as this one may have been. */
	for (guint i = 0; i < event->encodings->len; i++) {
		const struct encoding *encoding = event__encoding(event, i);
		g_autoptr(GArray) cpus = encoding->cpus_file ? cpus__read(encoding->cpus_file, NULL) : NULL;

		if (cpus && cpus__has(cpus, cpu))
			return &encoding->attr;
	}
	return NULL;
}

bool event__is_pinned(const struct event *event)
{
	return event__encoding(event, 0)->attr.pinned;
}

bool event__depends_on_cpu(const struct event *event)
{
	return event__encoding(event, 0)->cpus;
}

bool event__lacks_pmu(const struct event *event)
{
	return event->lacks_pmu;
}

static bool is_generic(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
}

int event_attr__open(struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd)
{
	for (;;) {
		int fd = syscall(SYS_perf_event_open, attr, pid, cpu, group_fd, PERF_FLAG_FD_CLOEXEC);

		if (fd >= 0)
			return fd;
		/* Before Linux 6.6, Arm's PMUs cannot be named in a generic event. The CPU picks one. */
		if (errno == ENOENT && is_generic(attr) && attr->config >> PERF_PMU_TYPE_SHIFT && cpu >= 0)
			attr->config &= PERF_HW_EVENT_MASK;
		/* Apple's PMU cannot count in guests, nor can one that KVM hands over to them. */
		else if ((errno == EOPNOTSUPP || errno == EBUSY) && !attr->exclude_guest &&
			 !attr->exclude_host)
			attr->exclude_guest = 1;
		else
			return -1;
	}
}

static bool is_unsupported(const struct encoding *encoding)
{
	struct perf_event_attr attr = encoding->attr;
	int fd;

	if (!is_generic(&attr) || !encoding->cpus || !encoding->cpus->len)
		return false;

	/* This form takes the least privilege. */
	attr.disabled = 1;
	attr.exclude_user = 0;
	attr.exclude_kernel = 1;
	attr.exclude_hv = 1;
	fd = event_attr__open(&attr, 0, cpus__at(encoding->cpus, 0), -1);
	if (fd < 0)
		return errno == ENOENT || errno == EINVAL;
	close(fd);
	return false;
}

void event__drop_unsupported(struct event *event)
{
	/* The last one stays, so that opening it gives the error. */
	for (guint i = event->encodings->len; i-- && event->encodings->len > 1;)
		if (is_unsupported(event__encoding(event, i)))
			g_array_remove_index(event->encodings, i);
}

static const char *open_advice(int errnum, bool in_hardware_group)
{
	switch (errnum) {
	case EACCES:
	case EPERM:
		return "no permission; run as root, or with CAP_PERFMON";
	case ENOENT:
	case EOPNOTSUPP:
	case ENXIO:
		return "not supported on this machine; 'perfledger list' shows the events that are";
	case ENODEV:
		return "the CPU is offline, or its PMU lacks the event";
	case EMFILE:
	case ENFILE:
		return "too many open files; raise 'ulimit -n' or count fewer events";
	case EBUSY:
		return "another program has the PMU to itself; stop it first";
	case ENOSYS:
		return "the kernel lacks perf events; build it with CONFIG_PERF_EVENTS";
	case EINVAL:
	case ENOSPC:
		if (in_hardware_group)
			return "not supported here, or its group needs more counters than the PMU has; split the group, or let -M plan it";
		return "not supported here in this form; check its terms and modifiers";
	default:
		return g_strerror(errnum);
	}
}

int event__open_error(const struct event *event, int errnum, bool member, GError **err)
{
	error__set(err, "cannot count '%s': %s", event->name,
		   open_advice(errnum, member && !event->software));
	errno = errnum;
	return -1;
}

int event__open_on_thread(const struct event *event, pid_t tid, int cpu, int group_fd, GError **err)
{
	const struct perf_event_attr *encoded = event__attr(event, cpu);
	bool member = group_fd >= 0;
	struct perf_event_attr attr;
	int fd;

	if (!encoded)
		return event__open_error(event, ENOENT, member, err);

	attr = *encoded;
	attr.disabled = !member;
	/* The kernel takes these from the leader, and refuses them on a member. */
	attr.pinned = !member && (attr.pinned || tid >= 0);
	attr.exclusive &= !member && tid < 0;

	fd = event_attr__open(&attr, tid, cpu, group_fd);
	if (fd < 0)
		return event__open_error(event, errno, member, err);
	if (!event__apply_filter(event, fd, err))
		return fd;
	close(fd);
	return -1;
}

int event__open(const struct event *event, int cpu, int group_fd, GError **err)
{
	return event__open_on_thread(event, -1, cpu, group_fd, err);
}
