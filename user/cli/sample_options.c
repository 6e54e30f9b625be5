// SPDX-License-Identifier: GPL-2.0
#include "base/error.h"
#include "base/library.h"
#include "base/sysfs.h"
#include "base/units.h"
#include "cli/sample_options.h"
#include "output/stream.h"

/* Not a round number, so as not to keep step with a timer. */
#define DEFAULT_FREQUENCY	999
/* All that perf_event_mlock_kb allows by default. */
#define DEFAULT_RING_SIZE	(512 << 10)
#define MIN_RING_SIZE		(4 << 10)
#define MAX_RING_SIZE		(1 << 30)

static unsigned int max_frequency(void)
{
	g_autofree char *text = sysfs__read("/proc/sys/kernel/perf_event_max_sample_rate");

	return text ? g_ascii_strtoull(text, NULL, 10) : INT32_MAX;
}

static int set_frequency(void *data, const char *text, GError **err)
{
	struct sampling *sampling = data;
	guint64 value = max_frequency();

	if (g_ascii_strcasecmp(text, "max") &&
	    !g_ascii_string_to_unsigned(text, 10, 1, G_MAXUINT64, &value, NULL))
		return fail(err, "'%s' is not a number of samples a second, such as 999, or max", text);
	if (value > max_frequency())
		return fail(err, "the kernel allows %u at most; ask for fewer, or raise kernel.perf_event_max_sample_rate",
			    max_frequency());
	sampling->frequency = value;
	return 0;
}

static int set_event(void *data, const char *text, GError **err)
{
	struct sampling *sampling = data;

	if (sampling->event)
		return fail(err, "a recording samples one event; give it once");
	sampling->event = event__parse(text, err);
	return sampling->event ? 0 : -1;
}

static int set_ring_size(void *data, const char *text, GError **err)
{
	struct sampling *sampling = data;
	uint64_t size;

	if (size__parse(text, &size, err))
		return -1;
	if (size < MIN_RING_SIZE || size > MAX_RING_SIZE)
		return fail(err, "it must be from 4K to 1G");
	sampling->ring_size = 1U << g_bit_storage(size - 1);
	return 0;
}

static int set_unwinder(void *data, const char *text, GError **err)
{
	struct sampling *sampling = data;

	sampling->callers = true;
	if (g_ascii_strcasecmp(text, "fp"))
		return fail(err, "'%s' is not supported, only fp; use -g, and build with -fno-omit-frame-pointer",
			    text);
	return 0;
}

void sample_options__declare(struct options *opts, struct sampling *sampling)
{
	options__section(opts, "Sampling (any of these turns it on)");
	options__callback(opts, 'F', "freq", "HZ", set_frequency, sampling,
			  "samples a second on each CPU, or max (default 999)");
	options__uint(opts, 'c', "count", "N", &sampling->period, 1, UINT_MAX,
		      "one sample every N events instead");
	options__flag(opts, 'g', "stacks", &sampling->callers,
		      "the callers too, from frame pointers");
	options__callback(opts, 0, "call-graph", "fp", set_unwinder, sampling, "the same");
	options__callback(opts, 0, "sample-event", "EVENT", set_event, sampling,
			  "default that of -e if it has one, else cycles, else cpu-clock");
	options__callback(opts, 0, "sample-buffer", "BYTES", set_ring_size, sampling,
			  "perf's room for samples (default 512K for each CPU)");
}

/* A tracepoint comes in bursts, which no frequency can follow. */
static bool is_tracepoint(const struct event *event)
{
	const struct perf_event_attr *attr = event ? event__attr(event, 0) : NULL;

	return attr && attr->type == PERF_TYPE_TRACEPOINT;
}

/*
 * These tracepoints count nanoseconds, often millions in one hit. With any period but 1, the kernel
 * repeats the sample for each period in the hit, until it throttles the event.
 */
static void sample_each_hit_of_a_time(struct sampling *sampling)
{
	if (sampling->period == 1 || !is_tracepoint(sampling->event) ||
	    !g_str_has_prefix(sampling->event->name, "sched:sched_stat_"))
		return;
	notice("%s counts nanoseconds, so each hit is one weighted sample, whatever -F or -c says",
	       sampling->event->name);
	sampling->frequency = 0;
	sampling->period = 1;
}

/* To those who know perf, "-e EVENT -g" asks for samples of that event. */
static struct event *only_event(const GPtrArray *specs)
{
	g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	const GPtrArray *group;

	if (specs->len != 1 || event_groups__parse(groups, specs->pdata[0], NULL) || groups->len != 1)
		return NULL;
	group = groups->pdata[0];
	return group->len == 1 ? event__copy(group->pdata[0]) : NULL;
}

static void warn_if_missing(enum library library)
{
	g_autoptr(GError) missing = NULL;

	if (library__load(library, &missing))
		notice("warning: %s", missing->message);
}

/* A helper process uses these libraries, and it has no terminal on which to say so. */
static void warn_of_missing_libraries(void)
{
	const char *urls = g_getenv("DEBUGINFOD_URLS");
	static bool warned;

	if (warned)
		return;
	warned = true;
#ifdef __x86_64__
	warn_if_missing(LIBRARY_ZYDIS);
#endif
	if (urls && *urls)
		warn_if_missing(LIBRARY_DEBUGINFOD);
}

int sample_options__complete(struct sampling *sampling, const GPtrArray *counted, bool implied,
			     GError **err)
{
	if (!implied && !sampling__is_on(sampling) && !sampling->callers && !sampling->event &&
	    !sampling->ring_size)
		return 0;
	if (sampling->frequency && sampling->period)
		return fail_usage(err, "-F and -c both say how often to sample; drop one");

	warn_of_missing_libraries();
	sampling->event = sampling->event ?: only_event(counted);
	sampling->ring_size = sampling->ring_size ?: DEFAULT_RING_SIZE;
	if (sampling__is_on(sampling))
		sample_each_hit_of_a_time(sampling);
	else if (is_tracepoint(sampling->event))
		sampling->period = 1;
	else
		sampling->frequency = MIN(DEFAULT_FREQUENCY, max_frequency());
	return 0;
}
