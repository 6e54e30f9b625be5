// SPDX-License-Identifier: GPL-2.0
/* The names and numbers here are those of https://www.sqlite.org/fileformat2.html. */
#include <endian.h>

#include "store/batch.h"
#include "store/image.h"

#define PAGE_BYTES	32768
#define FILE_HEADER	100
#define VARINT_MAX	9

/* A longer record would need overflow pages. */
#define RECORD_MAX	(PAGE_BYTES - 35)

enum page_type { INTERIOR_PAGE = 5, LEAF_PAGE = 13 };
enum serial_type { SERIAL_NULL = 0, SERIAL_ZERO = 8, SERIAL_ONE, SERIAL_BLOB = 12, SERIAL_TEXT };

/* A b-tree page. Its pointers grow from the header on, and its cells from the end back. */
struct page {
	uint8_t *start, *header, *pointers, *cells;
	unsigned int nr_cells;
};

struct image {
	uint8_t *data;
	uint32_t nr_pages;
	struct page schema;

	/* The record being encoded. Both have room to overshoot by a cell. */
	uint8_t types[RECORD_MAX + VARINT_MAX], body[RECORD_MAX + 2 * sizeof(uint64_t)];
	size_t types_len, body_len;
};

static void put_be16(uint8_t *to, uint16_t value)
{
	memcpy(to, &(uint16_t){ GUINT16_TO_BE(value) }, sizeof(value));
}

static void put_be32(uint8_t *to, uint32_t value)
{
	memcpy(to, &(uint32_t){ GUINT32_TO_BE(value) }, sizeof(value));
}

/* For values below 2^56, which the caller ensures. */
static inline unsigned int varint_len(uint64_t value)
{
	return value < 128 ? 1 : (70 - __builtin_clzll(value)) / 7;
}

static inline uint8_t *put_varint(uint8_t *to, uint64_t value)
{
	for (unsigned int shift = 7 * (varint_len(value) - 1); shift; shift -= 7)
		*to++ = value >> shift | 0x80;
	*to++ = value & 0x7f;
	return to;
}

/*
 * For a value other than 0. Writes eight bytes at *@body, of which only the first may count.
 * Returns the serial type.
 */
static inline uint8_t put_integer(uint8_t **body, uint64_t value)
{
	/* By the highest bit that is set. Integers are signed, and 1 has a type of its own. */
	static const struct {
		uint8_t type, len, shift, padding;
	} forms[64] = {
		[0] = { SERIAL_ONE, 0, 0 },	[1 ... 6] = { 1, 1, 56 },
		[7 ... 14] = { 2, 2, 48 },	[15 ... 22] = { 3, 3, 40 },
		[23 ... 30] = { 4, 4, 32 },	[31 ... 46] = { 5, 6, 16 },
		[47 ... 63] = { 6, 8, 0 },
	};
	size_t bit = 63 ^ __builtin_clzll(value);

	value = htobe64(value << forms[bit].shift);
	memcpy(*body, &value, sizeof(value));
	*body += forms[bit].len;
	return forms[bit].type;
}

/* The cells mean what they do in give_cell() of inserter.c. A key is stored as the rowid alone. */
static bool encode(struct image *image, const struct image_rows *rows, const uint64_t *row)
{
	uint8_t *types = image->types, *body = image->body;
	const enum sql_type *type = rows->types;

	for (const uint64_t *end = row + rows->width; row < end; row++, type++) {
		uint64_t cell = *row;

		if (!cell) {
			*types++ = *type == SQL_INT ? SERIAL_ZERO : SERIAL_NULL;
		} else if (G_LIKELY(*type == SQL_INT || *type == SQL_OPTIONAL)) {
			*types++ = put_integer(&body, cell);
		} else if (*type == SQL_KEY) {
			*types++ = SERIAL_NULL;
		} else if (*type == SQL_STAT) {
			*types++ = cell == 1 ? SERIAL_ZERO : put_integer(&body, cell - 1);
		} else {
			size_t len = CELL_LEN(cell);

			if (body - image->body + len + sizeof(cell) * rows->width > RECORD_MAX)
				return false;
			types = put_varint(types, 2 * len + (*type == SQL_BLOB ? SERIAL_BLOB : SERIAL_TEXT));
			body = mempcpy(body, rows->bytes + CELL_OFFSET(cell), len);
		}
	}
	image->types_len = types - image->types;
	image->body_len = body - image->body;
	return image->types_len + image->body_len + VARINT_MAX <= RECORD_MAX;
}

static void start_page(struct image *image, struct page *page, enum page_type type)
{
	size_t header_len = type == LEAF_PAGE ? 8 : 12;

	page->start = image->data + (size_t)image->nr_pages * PAGE_BYTES;
	page->header = page->start + (image->nr_pages++ ? 0 : FILE_HEADER);
	page->pointers = page->header + header_len;
	page->cells = page->start + PAGE_BYTES;
	page->nr_cells = 0;
	memset(page->header, 0, header_len);
	page->header[0] = type;
}

static void end_page(const struct page *page)
{
	put_be16(page->header + 3, page->nr_cells);
	put_be16(page->header + 5, page->cells - page->start);
}

/* Returns NULL if the page is full. */
static inline uint8_t *add_cell(struct page *page, size_t len)
{
	if (len + sizeof(uint16_t) > (size_t)(page->cells - page->pointers))
		return NULL;
	page->cells -= len;
	put_be16(page->pointers, page->cells - page->start);
	page->pointers += sizeof(uint16_t);
	page->nr_cells++;
	return page->cells;
}

/* Adds the record that was last encoded. */
static inline bool add_record(const struct image *image, struct page *page, uint64_t rowid)
{
	size_t header_len = image->types_len + (image->types_len < 127 ? 1 : 2);
	size_t len = header_len + image->body_len;
	uint8_t *to = add_cell(page, varint_len(len) + varint_len(rowid) + len);

	if (!to)
		return false;
	to = put_varint(put_varint(put_varint(to, len), rowid), header_len);
	memcpy(mempcpy(to, image->types, image->types_len), image->body, image->body_len);
	return true;
}

/* The leaves are the pages from @first to the latest. @rowids ends each of them but the last. */
static uint32_t add_root(struct image *image, uint32_t first, const GArray *rowids)
{
	struct page root;

	if (!rowids->len)
		return first;
	start_page(image, &root, INTERIOR_PAGE);
	for (guint i = 0; i < rowids->len; i++) {
		uint64_t rowid = g_array_index(rowids, uint64_t, i);
		uint8_t *to = add_cell(&root, sizeof(uint32_t) + varint_len(rowid));

		/* One page points to more leaves than the largest batch can fill. */
		g_assert(to);
		put_be32(to, first + i);
		put_varint(to + sizeof(uint32_t), rowid);
	}
	put_be32(root.header + 8, first + rowids->len);
	end_page(&root);
	return image->nr_pages;
}

/* Returns the number of the root page, or 0. */
static uint32_t add_tree(struct image *image, const struct image_rows *rows)
{
	g_autoptr(GArray) rowids = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	uint32_t first = image->nr_pages + 1;
	uint64_t previous = 0;
	struct page leaf;

	start_page(image, &leaf, LEAF_PAGE);
	for (size_t i = 0; i < rows->nr; i++) {
		uint64_t rowid = rows->types[0] == SQL_KEY ? rows->rows[i][0] : i + 1;

		if (rowid >> 56 || !encode(image, rows, rows->rows[i]))
			return 0;
		while (!add_record(image, &leaf, rowid)) {
			end_page(&leaf);
			g_array_append_val(rowids, previous);
			start_page(image, &leaf, LEAF_PAGE);
		}
		previous = rowid;
	}
	end_page(&leaf);
	return add_root(image, first, rowids);
}

static bool add_to_schema(struct image *image, const char *name, const char *sql, uint32_t root)
{
	static const enum sql_type types[] = { SQL_TEXT, SQL_TEXT, SQL_TEXT, SQL_INT, SQL_TEXT };
	g_autofree char *bytes = g_strconcat("table", name, sql, NULL);
	size_t name_at = strlen("table"), sql_at = name_at + strlen(name);
	uint64_t name_cell = BYTES_CELL(name_at, strlen(name));
	uint64_t row[] = {
		BYTES_CELL(0, name_at), name_cell, name_cell, root, BYTES_CELL(sql_at, strlen(sql))
	};
	struct image_rows rows = { .types = types, .width = G_N_ELEMENTS(row), .bytes = bytes };

	return encode(image, &rows, row) &&
	       add_record(image, &image->schema, image->schema.nr_cells + 1);
}

bool image__add_table(struct image *image, const char *name, const char *create_sql,
		      const struct image_rows *rows)
{
	uint32_t nr_pages = image->nr_pages, root = add_tree(image, rows);

	if (root && add_to_schema(image, name, create_sql, root))
		return true;
	image->nr_pages = nr_pages;
	return false;
}

/*
 * A row takes at most twice its size in a batch, and any two leaves in turn hold more than a page.
 * A table also has its last leaf and its root. What is not used is never touched.
 */
struct image *image__new(size_t size)
{
	uint8_t *data = sqlite3_malloc64(4 * size + (size_t)(2 * NR_TABLES + 1) * PAGE_BYTES);
	struct image *image;

	if (!data)
		return NULL;
	image = g_new(struct image, 1);
	image->data = data;
	image->nr_pages = 0;
	start_page(image, &image->schema, LEAF_PAGE);
	return image;
}

static void put_file_header(uint8_t *header, uint32_t nr_pages)
{
	static const uint8_t fixed[FILE_HEADER] = {
		'S', 'Q', 'L', 'i', 't', 'e', ' ', 'f', 'o', 'r', 'm', 'a', 't', ' ', '3', 0,
		[16] = PAGE_BYTES >> 8,
		[18] = 1, 1,		/* no WAL */
		[21] = 64, 32, 32,	/* payload fractions, which must be these */
		[47] = 4,		/* the schema format */
		[59] = 1,		/* UTF-8 */
	};

	memcpy(header, fixed, sizeof(fixed));
	put_be32(header + 28, nr_pages);
}

int image__attach(struct image *image, sqlite3 *db, const char *schema)
{
	g_autofree char *attach = g_strdup_printf("ATTACH ':memory:' AS %s", schema);
	size_t size = (size_t)image->nr_pages * PAGE_BYTES;
	g_autofree char *map = g_strdup_printf("PRAGMA %s.mmap_size = %zu", schema, size);
	uint8_t *data = image->data;
	int rc;

	end_page(&image->schema);
	put_file_header(data, image->nr_pages);
	g_free(image);

	rc = database__run(db, attach);
	if (rc) {
		sqlite3_free(data);
		return rc;
	}
	/* With a size to map, SQLite reads the pages where they are. */
	return sqlite3_deserialize(db, schema, data, size, size,
				   SQLITE_DESERIALIZE_FREEONCLOSE | SQLITE_DESERIALIZE_READONLY) ?:
	       database__run(db, map);
}
