// SPDX-License-Identifier: GPL-2.0
#include "query/balance.h"

struct balance *balance__new(const struct counter_set *counters)
{
	size_t size = sizeof(uint64_t) * NR_BALANCE_LINES * counters->nr_values;
	struct balance *balance = g_malloc0(sizeof(*balance) + size);

	balance->counters = counters;
	return balance;
}

static int add_counts(const struct counts_row *counts, void *arg, GError **err)
{
	struct balance *balance = arg;

	counter_set__add(balance->counters, balance__line(balance, BALANCE_ROWS), counts->values);
	return 0;
}

struct balance *balance__read(struct recording *rec, struct span span, GError **err)
{
	struct balance *balance = balance__new(recording__counters(rec));

	if (recording__sum_balances(rec, span, balance->values, err) ||
	    recording__each_count(rec, span, add_counts, balance, err))
		g_clear_pointer(&balance, g_free);
	return balance;
}

void balance__add(struct balance *sum, const struct balance *more)
{
	for (int line = 0; line < NR_BALANCE_LINES; line++)
		counter_set__add(sum->counters, balance__line(sum, line), balance__line(more, line));
}

const char *balance__line_name(int line)
{
	if (line < NR_BALANCE_KINDS)
		return balance_kind_names[line];
	return line == BALANCE_ROWS ? "rows" : "filtered";
}

bool balance__line_is_zero(const struct balance *balance, int line)
{
	for (unsigned int i = 0; i < counter_set__nr_counts(balance->counters); i++)
		if (balance__line(balance, line)[i])
			return false;
	return true;
}

bool balance__is_exact(const struct balance *balance)
{
	for (unsigned int i = 0; i < counter_set__nr_counts(balance->counters); i++) {
		uint64_t sum = 0;

		for (int line = BALANCE_TOTAL + 1; line < NR_BALANCE_LINES; line++)
			sum += balance__line(balance, line)[i];
		if (sum != balance__line(balance, BALANCE_TOTAL)[i])
			return false;
	}
	return true;
}

static uint64_t stat_of_rows(const struct balance *balance, enum task_stat stat)
{
	uint64_t value = 0;

	counter_set__stat(balance->counters, stat, balance__line(balance, BALANCE_ROWS), &value);
	return value;
}

bool balance__of_threads(const struct balance *balance, struct thread_balance *threads)
{
	if (!balance->counters->stat_values[STAT_LIFETIME])
		return false;
	*threads = (struct thread_balance) {
		.lifetime = stat_of_rows(balance, STAT_LIFETIME),
		.on_cpu = balance__line(balance, BALANCE_ROWS)[VALUE_ON_CPU],
		.unknown = stat_of_rows(balance, STAT_UNKNOWN),
	};
	for (enum task_stat stat = STAT_RUNNABLE; stat <= STAT_STOPPED; stat++)
		threads->waiting += stat_of_rows(balance, stat);
	threads->waiting += stat_of_rows(balance, STAT_INTERRUPTED);
	threads->is_exact = threads->on_cpu + threads->waiting + threads->unknown == threads->lifetime;
	return true;
}

static struct json_object *thread_balance__to_json(const struct thread_balance *threads)
{
	struct json_object *json = json_object_new_object();

	json_object_object_add(json, "exact", json_object_new_boolean(threads->is_exact));
	json_object_object_add(json, "lifetime_ns", json_object_new_uint64(threads->lifetime));
	json_object_object_add(json, "on_cpu_ns", json_object_new_uint64(threads->on_cpu));
	json_object_object_add(json, "waiting_ns", json_object_new_uint64(threads->waiting));
	json_object_object_add(json, "unknown_ns", json_object_new_uint64(threads->unknown));
	return json;
}

static struct json_object *raw_counts(const struct counter_set *counters, const uint64_t *values)
{
	struct json_object *counts = json_object_new_object();

	for (unsigned int i = 0; i < counters->nr_events; i++) {
		const struct recorded_event *event = &counters->events[i];
		uint64_t raw = recorded_event__estimate(event, values).raw;

		json_object_object_add(counts, event->name, json_object_new_uint64(raw));
	}
	return counts;
}

struct json_object *balance__to_json(const struct balance *balance,
				     const struct counter_set *counters)
{
	struct json_object *json = json_object_new_object(), *times = json_object_new_object();
	struct thread_balance threads;

	json_object_object_add(json, "exact", json_object_new_boolean(balance__is_exact(balance)));
	for (int line = 0; line < NR_BALANCE_LINES; line++) {
		const uint64_t *values = balance__line(balance, line);

		json_object_object_add(json, balance__line_name(line),
				       raw_counts(counters, values));
		json_object_object_add(times, balance__line_name(line),
				       json_object_new_uint64(values[VALUE_ON_CPU]));
	}
	json_object_object_add(json, "on_cpu_ns", times);
	if (balance__of_threads(balance, &threads))
		json_object_object_add(json, "waits", thread_balance__to_json(&threads));
	return json;
}
