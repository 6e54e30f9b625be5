// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "views/report/hotspot_rows.h"
#include "views/report/sampled.h"

#define REASONS_SHOWN 8

/* The samples of one binary that have no symbol for one reason. */
struct unnamed {
	char *binary;
	enum symbols_status why;
	uint64_t samples;
};

struct sampled {
	struct recording *rec;
	const struct report_options *opts;
	struct profile *profile;
	struct listing *listing;
	size_t limit, nr_rows;
	struct weight all, filtered;
	GHashTable *unnamed;	/* by reason and name */
};

static void unnamed__free(void *unnamed)
{
	g_free(((struct unnamed *)unnamed)->binary);
	g_free(unnamed);
}

struct sampled *sampled__new(struct recording *rec, const struct report_options *opts, FILE *out,
			     GError **err)
{
	struct profile *profile = profile__load(rec, (struct span){}, err);
	struct listing_options unlimited = opts->listing;
	struct sampled *sampled;

	if (!profile)
		return NULL;
	sampled = g_new(struct sampled, 1);
	*sampled = (struct sampled){ .rec = rec, .opts = opts, .profile = profile };
	/* The limit is on rows, and the listing would count their callers too. */
	sampled->limit = opts->listing.limit ?:
			 opts->listing.format == FORMAT_TABLE ? LISTING_TABLE_ROWS : LISTING_ALL;
	unlimited.limit = LISTING_ALL;
	sampled->listing = listing__new(out, &unlimited);
	sampled->unnamed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, unnamed__free);
	hotspot_rows__declare(sampled->listing, profile, opts);
	return sampled;
}

void sampled__free(struct sampled *sampled)
{
	profile__free(sampled->profile);
	g_hash_table_unref(sampled->unnamed);
	g_free(sampled);
}

struct listing *sampled__listing(const struct sampled *sampled)
{
	return sampled->listing;
}

void sampled__refresh(struct sampled *sampled)
{
	profile__free(sampled->profile);
	sampled->profile = profile__load(sampled->rec, (struct span){}, NULL);
}

static void note_unnamed(struct sampled *sampled, const struct profile_sample *sample)
{
	const struct profile_location *location = sample->frame->location;
	struct unnamed *unnamed;
	char *key;

	if (location->symbol || !filter__passes(&sampled->opts->filter, &sample->thread, sample->cgroup))
		return;
	key = g_strdup_printf("%d %s", location->why_unnamed, location->binary->name);
	unnamed = g_hash_table_lookup(sampled->unnamed, key);
	if (unnamed) {
		g_free(key);
	} else {
		unnamed = g_new(struct unnamed, 1);
		*unnamed = (struct unnamed){ g_strdup(location->binary->name), location->why_unnamed, 0 };
		g_hash_table_insert(sampled->unnamed, key, unnamed);
	}
	unnamed->samples += sample->count;
}

int sampled__print(struct sampled *sampled, struct span span, const struct moment *moment,
		   GError **err)
{
	const struct profile *profile = sampled->profile;
	struct hotspots *hotspots;
	size_t shown;

	if (profile__select(sampled->profile, span, err))
		return -1;
	hotspots = hotspots__new(profile, sampled->opts);
	shown = MIN(hotspots->rows->len, sampled->limit);
	for (size_t i = 0; i < shown; i++)
		hotspot_rows__print(sampled->listing, profile, hotspots, hotspots->rows->pdata[i],
				    moment);
	listing__leave_out(sampled->listing, hotspots->rows->len - shown);

	sampled->nr_rows += hotspots->rows->len;
	sampled->all.samples += hotspots->all.samples;
	sampled->all.period += hotspots->all.period;
	sampled->filtered.samples += hotspots->filtered.samples;
	for (guint i = 0; i < profile->samples->len; i++)
		note_unnamed(sampled, profile->samples->pdata[i]);
	hotspots__free(hotspots);
	listing__break(sampled->listing);
	return listing__flush(sampled->listing, err);
}

static int most_first(const void *left, const void *right)
{
	const struct unnamed *a = left, *b = right;

	if (a->samples != b->samples)
		return a->samples < b->samples ? 1 : -1;
	return strcmp(a->binary, b->binary) ?: (int)a->why - (int)b->why;
}

static struct json_object *explain_unnamed(struct sampled *sampled)
{
	g_autoptr(GList) all = g_list_sort(g_hash_table_get_values(sampled->unnamed), most_first);
	struct json_object *list = json_object_new_array();
	unsigned int nr = 0;

	for (const GList *link = all; link; link = link->next) {
		const struct unnamed *unnamed = link->data;
		struct json_object *json = json_object_new_object();

		json_object_object_add(json, "binary", json_object_new_string(unnamed->binary));
		json_object_object_add(json, "why_unnamed",
				       json_object_new_string(symbols_status_names[unnamed->why]));
		json_object_object_add(json, "samples", json_object_new_uint64(unnamed->samples));
		json_object_array_add(list, json);
		if (++nr <= REASONS_SHOWN)
			listing__remark(sampled->listing, "no symbol for %" PRIu64 " in %s: %s",
					unnamed->samples, unnamed->binary,
					symbols_status_texts[unnamed->why]);
	}
	if (nr > REASONS_SHOWN)
		listing__remark(sampled->listing, "and for some in %u more, which --format json lists",
				nr - REASONS_SHOWN);
	return list;
}

static void describe(struct sampled *sampled)
{
	const struct profile *profile = sampled->profile;
	const char *period = recording__meta(sampled->rec, META_SAMPLE_PERIOD);
	g_autoptr(GString) text = g_string_new(NULL);

	g_string_printf(text, "%" PRIu64 " sample%s of %s", sampled->all.samples,
			sampled->all.samples == 1 ? "" : "s", profile->event);
	if (period)
		g_string_append_printf(text, ", one in %s", period);
	else
		g_string_append_printf(text, " at %u Hz", profile->frequency);
	if (sampled->filtered.samples)
		g_string_append_printf(text, ", and %" PRIu64 " filtered out", sampled->filtered.samples);
	listing__remark(sampled->listing, "%s; amounts are estimates from them%s", text->str,
			recording__meta_is(sampled->rec, "scope", "all") ? ", without idle time" : "");
}

void sampled__summarize(struct sampled *sampled)
{
	const struct profile *profile = sampled->profile;
	struct json_object *json = json_object_new_object();

	if (listing__format(sampled->listing) == FORMAT_TABLE)
		describe(sampled);
	if (!sampled->all.samples && !sampled->filtered.samples)
		listing__remark(sampled->listing, "nothing was sampled; record for longer, or more often");
	else if (!sampled->nr_rows)
		listing__remark(sampled->listing, "no sample matches the filters");
	if (sampled->opts->callers && !profile->has_callers)
		listing__remark(sampled->listing, "these samples have no callers; record them with -g");

	json_object_object_add(json, "event", json_object_new_string(profile->event));
	json_object_object_add(json, "frequency",
			       profile->frequency ? json_object_new_uint64(profile->frequency) : NULL);
	json_object_object_add(json, "has_callers", json_object_new_boolean(profile->has_callers));
	json_object_object_add(json, "samples", json_object_new_uint64(sampled->all.samples));
	json_object_object_add(json, "period", json_object_new_uint64(sampled->all.period));
	json_object_object_add(json, "filtered", json_object_new_uint64(sampled->filtered.samples));
	json_object_object_add(json, "unnamed", explain_unnamed(sampled));
	listing__member(sampled->listing, "profile", json);
}
