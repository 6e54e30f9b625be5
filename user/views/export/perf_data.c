// SPDX-License-Identifier: GPL-2.0
/*
 * A perf.data file, as in Linux's tools/perf/Documentation/perf.data-file-format.txt: a header, one
 * event, the records, and "features" that describe the machine. The header has the size of the
 * records, and the output may be a pipe. So they are made twice, first only to measure them.
 */
#include <inttypes.h>

#include "base/text.h"
#include "query/losses.h"
#include "views/export/perf_records.h"

#define PERF_MAGIC	0x32454c4946524550ULL	/* "PERFILE2" */
/* perf refuses an attr that is larger than its own. */
#define ATTR_SIZE	PERF_ATTR_SIZE_VER5
#define BUILD_ID_SIZE	20
#define MISC_BUILD_ID_SIZE (1 << 15)

enum feature {
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME,
	FEATURE_OSRELEASE,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS,
	FEATURE_CMDLINE = 11,
	FEATURE_EVENT_DESC,
	NR_FEATURES
};

struct section {
	uint64_t offset, size;
};

struct perf_header {
	uint64_t magic, size, attr_size;
	struct section attrs, data, event_types;
	uint64_t features[4];
};

/* A recording has only the name of its event, which FEATURE_EVENT_DESC gives to the reader. */
static struct perf_event_attr attr_of(const struct perf_records *records)
{
	const struct profile *profile = records->samples->profile;
	const char *period = recording__meta(records->export->query.rec, META_SAMPLE_PERIOD);

	return (struct perf_event_attr){
		.type = profile->is_time ? PERF_TYPE_SOFTWARE : PERF_TYPE_RAW,
		.size = ATTR_SIZE,
		.config = profile->is_time ? PERF_COUNT_SW_CPU_CLOCK : 0,
		.sample_period = profile->frequency ?: g_ascii_strtoull(period ?: "1", NULL, 10),
		.freq = profile->frequency != 0,
		.sample_type = PERF_SAMPLE_FIELDS | (records->has_callers ? PERF_SAMPLE_CALLCHAIN : 0),
		/* Otherwise perf warns that it has no map of the kernel. */
		.exclude_kernel = !records->has_kernel,
		.mmap = 1, .mmap2 = 1, .comm = 1, .comm_exec = 1, .task = 1, .sample_id_all = 1,
	};
}

static void add_string(GByteArray *bytes, const char *text)
{
	g_autoptr(GByteArray) padded = g_byte_array_new();

	perf_bytes__add_text(padded, text);
	perf_bytes__add(bytes, uint32_t, padded->len);
	g_byte_array_append(bytes, padded->data, padded->len);
}

/* perf compares only the first 20 bytes of a longer id. */
static void add_build_id(GByteArray *bytes, const struct perf_map *map)
{
	const char *hex = map->binary->build_id;
	g_autoptr(GByteArray) path = g_byte_array_new();
	struct {
		struct perf_event_header header;
		int32_t pid;
		uint8_t id[BUILD_ID_SIZE], len, unused[3];
	} record = { .pid = -1, .len = MIN(strlen(hex) / 2, BUILD_ID_SIZE) };

	for (size_t i = 0; i < record.len; i++)
		record.id[i] = g_ascii_xdigit_value(hex[2 * i]) << 4 | g_ascii_xdigit_value(hex[2 * i + 1]);
	perf_bytes__add_text(path, map->path);
	record.header.size = sizeof(record) + path->len;
	record.header.misc = MISC_BUILD_ID_SIZE | (map->binary->kind == BINARY_KERNEL ?
						   PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);
	g_byte_array_append(bytes, (const guint8 *)&record, sizeof(record));
	g_byte_array_append(bytes, path->data, path->len);
}

/* The format has no comments, but "perf report --header" prints the command line. */
static void add_caveats(GByteArray *bytes, const GPtrArray *lines)
{
	perf_bytes__add(bytes, uint32_t, 1 + lines->len);
	add_string(bytes, "perfledger export");
	for (guint i = 0; i < lines->len; i++) {
		g_autofree char *safe = text__printable(lines->pdata[i]);
		g_autofree char *line = g_strdup_printf("[%s]", safe);

		add_string(bytes, line);
	}
}

static void add_feature(GByteArray *bytes, enum feature feature, const struct perf_records *records)
{
	static const char *const meta_keys[NR_FEATURES] = {
		[FEATURE_HOSTNAME] = "hostname", [FEATURE_OSRELEASE] = "kernel", [FEATURE_ARCH] = "arch",
	};
	const GPtrArray *binaries = perf_maps__binaries(records->maps);
	const struct recording *rec = records->export->query.rec;
	struct perf_event_attr attr = attr_of(records);
	uint32_t nr_cpus;

	switch (feature) {
	case FEATURE_BUILD_ID:
		for (guint i = 0; i < binaries->len; i++)
			if (((const struct perf_map *)binaries->pdata[i])->binary->build_id)
				add_build_id(bytes, binaries->pdata[i]);
		break;
	case FEATURE_NRCPUS:
		nr_cpus = g_ascii_strtoull(recording__meta(rec, "nr_cpus") ?: "1", NULL, 10);
		perf_bytes__add(bytes, uint32_t, nr_cpus, nr_cpus);
		break;
	case FEATURE_CMDLINE:
		add_caveats(bytes, records->export->caveats.lines);
		break;
	case FEATURE_EVENT_DESC:
		perf_bytes__add(bytes, uint32_t, 1, ATTR_SIZE);
		g_byte_array_append(bytes, (const guint8 *)&attr, ATTR_SIZE);
		perf_bytes__add(bytes, uint32_t, 0);	/* the number of its ids */
		add_string(bytes, records->samples->profile->event);
		break;
	default:
		if (meta_keys[feature] && recording__meta(rec, meta_keys[feature]))
			add_string(bytes, recording__meta(rec, meta_keys[feature]));
	}
}

/* Returns the sections of the features, followed by their contents. Marks them in @header. */
static GByteArray *make_features(struct perf_header *header, const struct perf_records *records)
{
	g_autoptr(GByteArray) contents = g_byte_array_new();
	struct section sections[NR_FEATURES];
	GByteArray *bytes = g_byte_array_new();
	unsigned int nr = 0;

	for (int feature = 0; feature < NR_FEATURES; feature++) {
		size_t start = contents->len;

		add_feature(contents, feature, records);
		if (contents->len == start)
			continue;
		header->features[0] |= 1ULL << feature;
		sections[nr++] = (struct section){ start, contents->len - start };
	}
	for (unsigned int i = 0; i < nr; i++)
		sections[i].offset += header->data.offset + header->data.size + nr * sizeof(*sections);
	g_byte_array_append(bytes, (const guint8 *)sections, nr * sizeof(*sections));
	return g_byte_array_append(bytes, contents->data, contents->len);
}

static int write_file(struct perf_records *records, FILE *out, GError **err)
{
	struct perf_event_attr attr = attr_of(records);
	const struct section no_ids = {};
	struct perf_header header = {
		PERF_MAGIC, sizeof(header), ATTR_SIZE + sizeof(no_ids),
		.attrs = { sizeof(header), ATTR_SIZE + sizeof(no_ids) },
		.data = { sizeof(header) + ATTR_SIZE + sizeof(no_ids), records->size },
	};
	g_autoptr(GByteArray) features = make_features(&header, records);

	fwrite(&header, sizeof(header), 1, out);
	fwrite(&attr, ATTR_SIZE, 1, out);
	fwrite(&no_ids, sizeof(no_ids), 1, out);
	if (perf_records__write(records, out, err))
		return -1;
	fwrite(features->data, 1, features->len, out);
	return 0;
}

int export__perf(struct export *export, GError **err)
{
	struct samples *samples __free_samples = single_samples__load(export, err);
	struct perf_maps *maps __free_perf_maps = samples ? perf_maps__new(export->query.rec, err) : NULL;
	struct losses *losses = maps ? losses__new(export->query.rec, export->query.span, err) : NULL;
	struct perf_records records = { export, samples, .maps = maps };

	if (!losses)
		return -1;
	records.has_callers = samples->profile->has_callers && !export->opts->no_callers;
	records.lost_samples = losses->amounts[LOSS_SAMPLES];
	losses__free(losses);
	if (perf_records__write(&records, NULL, err))
		return -1;

	export__remark(export, "left out: counts, cgroups, and the names of functions, which perf reads from the binaries; --format script keeps the names");
	if (records.cut_stacks)
		export__remark(export, "left out: the outermost callers of %" PRIu64 " samples, whose stacks are too deep for perf.data",
			       records.cut_stacks);
	return write_file(&records, export->out, err);
}
