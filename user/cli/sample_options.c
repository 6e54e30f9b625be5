// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <unistd.h>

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
/* The largest default for rings that hold stacks, and for all of those together. */
#define STACK_RING_SIZE		(32 << 20)
#define STACK_RINGS_SIZE	(512 << 20)

/* Enough for nearly all samples of compilers, interpreters and servers. */
#define DEFAULT_STACK_SIZE	(32 << 10)
#define MIN_STACK_SIZE		256
/* A record of perf's is shorter than 64 KiB. */
#define MAX_STACK_SIZE		65528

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

static int set_stack_size(struct sampling *sampling, const char *text, GError **err)
{
	uint64_t size;

	if (size__parse(text, &size, err))
		return -1;
	if (size < MIN_STACK_SIZE || size > (64 << 10))
		return fail(err, "the size of the stack must be from %d to 64K, which is all that fits in a sample",
			    MIN_STACK_SIZE);
	sampling->stack_size = MIN((size + 7) / 8 * 8, MAX_STACK_SIZE);
	return 0;
}

static int set_unwinder(void *data, const char *text, GError **err)
{
	struct sampling *sampling = data;

	sampling->callers = true;
	sampling->frame_pointers_only = !g_ascii_strcasecmp(text, "fp");
	sampling->stack_size = 0;
	if (sampling->frame_pointers_only || !g_ascii_strcasecmp(text, "dwarf"))
		return 0;
	if (!g_ascii_strncasecmp(text, "dwarf,", strlen("dwarf,")))
		return set_stack_size(sampling, text + strlen("dwarf,"), err);
	return fail(err, "'%s' is not supported; use dwarf, dwarf,SIZE or fp", text);
}

void sample_options__declare(struct options *opts, struct sampling *sampling)
{
	options__section(opts, "Sampling (any of these turns it on)");
	options__callback(opts, 'F', "freq", "HZ", set_frequency, sampling,
			  "samples a second on each CPU, or max (default 999)");
	options__uint(opts, 'c', "count", "N", &sampling->period, 1, UINT_MAX,
		      "one sample every N events instead");
	options__flag(opts, 'g', "stacks", &sampling->callers,
		      "the callers too, from unwind tables");
	options__callback(opts, 0, "call-graph", "HOW", set_unwinder, sampling,
			  "dwarf[,SIZE] as -g, with 32K of stack; or fp, by frame pointers");
	options__callback(opts, 0, "sample-event", "EVENT", set_event, sampling,
			  "default that of -e if it has one, else cycles, else cpu-clock");
	options__callback(opts, 0, "sample-buffer", "BYTES", set_ring_size, sampling,
			  "perf's room for samples (default 512K for each CPU, up to 32M with -g)");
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

/* A sample takes up room for the whole size of its stack. The default holds a quarter second's. */
static int choose_ring_size(struct sampling *sampling, GError **err)
{
	uint64_t wanted = (uint64_t)sampling->stack_size * (sampling->frequency ?: DEFAULT_FREQUENCY) / 4;
	uint64_t most = MIN(STACK_RING_SIZE, STACK_RINGS_SIZE / sysconf(_SC_NPROCESSORS_ONLN));

	if (!sampling->ring_size)
		sampling->ring_size = 1U << g_bit_storage(MAX(MIN(wanted, most), DEFAULT_RING_SIZE) - 1);
	if (sampling->ring_size < 2 * sampling->stack_size)
		return fail_usage(err, "--sample-buffer has no room for two stacks of %u bytes; raise it, or use a smaller SIZE in --call-graph dwarf,SIZE",
				  sampling->stack_size);
	return 0;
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
	if (sampling->callers && !sampling->frame_pointers_only && !sampling->stack_size)
		sampling->stack_size = DEFAULT_STACK_SIZE;
	if (sampling__is_on(sampling))
		sample_each_hit_of_a_time(sampling);
	else if (is_tracepoint(sampling->event))
		sampling->period = 1;
	else
		sampling->frequency = MIN(DEFAULT_FREQUENCY, max_frequency());
	return choose_ring_size(sampling, err);
}
