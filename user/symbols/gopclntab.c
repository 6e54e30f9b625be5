// SPDX-License-Identifier: GPL-2.0
/* The layout is that of pcHeader and _func in Go's package runtime. */
#include <string.h>

#include "symbols/gopclntab.h"

#define MAGIC_GO_1_18	0xfffffff0
#define MAGIC_GO_1_20	0xfffffff1
/* The linker pads the last function by less than this. */
#define MAX_PADDING	64

/* The words after the first 8 bytes. Those from NAMES on are offsets of parts of the table. */
enum { NR_FUNCTIONS, NR_FILES, TEXT_START, NAMES, UNITS, FILES, PROGRAMS, FUNCTIONS, NR_WORDS };

/* The 32-bit fields of a function's record. Only Go 1.20 and later have START_LINE. */
enum { FUNC_NAME = 1, FUNC_FILES = 5, FUNC_LINES, FUNC_UNIT = 8, FUNC_START_LINE };

struct gopclntab {
	const uint8_t *bytes;
	size_t size;
	uint32_t magic;
	unsigned int quantum;	/* the size of the shortest instruction */
	uint64_t header[NR_WORDS];
};

/* Whatever is outside the table reads as 0. */
static uint64_t number_at(const struct gopclntab *table, uint64_t at, size_t size)
{
	uint64_t value = 0;

	if (at < table->size && size <= table->size - at)
		memcpy(&value, table->bytes + at, size);
	return GUINT64_FROM_LE(value);
}

static uint32_t element(const struct gopclntab *table, uint64_t array, uint64_t index)
{
	return number_at(table, array + index * sizeof(uint32_t), sizeof(uint32_t));
}

static const char *string_at(const struct gopclntab *table, uint64_t at)
{
	if (at >= table->size || !table->bytes[at] || !memchr(table->bytes + at, 0, table->size - at))
		return NULL;
	return (const char *)table->bytes + at;
}

/* The index after the last function gives the end of the code. */
static uint64_t start_of(const struct gopclntab *table, uint64_t index)
{
	return table->header[TEXT_START] + element(table, table->header[FUNCTIONS], 2 * index);
}

static uint32_t field_of(const struct gopclntab *table, uint64_t index, unsigned int field)
{
	uint64_t functions = table->header[FUNCTIONS];

	return element(table, functions + element(table, functions, 2 * index + 1), field);
}

/* If the loader is to fill in the start, it is known only where .text has nothing but Go. */
static bool find_text_start(struct gopclntab *table, Elf *elf)
{
	uint64_t size = start_of(table, table->header[NR_FUNCTIONS]);
	GElf_Shdr text;

	if (table->header[TEXT_START])
		return true;
	if (!image__section(elf, ".text", &text) ||
	    text.sh_size + MAX_PADDING - size > UINT64_C(2) * MAX_PADDING)
		return false;
	table->header[TEXT_START] = text.sh_addr;
	return true;
}

struct gopclntab *gopclntab__new(Elf *elf)
{
	GElf_Shdr header;
	Elf_Data *data = elf_rawdata(image__section(elf, ".gopclntab", &header) ?:
				     image__section(elf, ".data.rel.ro.gopclntab", &header), NULL);
	struct gopclntab table = {};
	size_t word_size;

	if (!data)
		return NULL;
	table.bytes = data->d_buf;
	table.size = data->d_size;
	table.magic = element(&table, 0, 0);
	table.quantum = number_at(&table, 6, 1);
	word_size = number_at(&table, 7, 1);
	if ((table.magic != MAGIC_GO_1_18 && table.magic != MAGIC_GO_1_20) ||
	    (word_size != 4 && word_size != 8))
		return NULL;

	for (int i = 0; i < NR_WORDS; i++)
		table.header[i] = number_at(&table, 8 + i * word_size, word_size);
	if (table.header[NR_FUNCTIONS] > table.size / 8 || !find_text_start(&table, elf))
		return NULL;
	return g_memdup2(&table, sizeof(table));
}

void gopclntab__add_symbols(const struct gopclntab *table, struct symtab *symtab)
{
	for (uint64_t i = 0; i < table->header[NR_FUNCTIONS]; i++) {
		struct symbol symbol = {
			.name = string_at(table, table->header[NAMES] + field_of(table, i, FUNC_NAME)),
			.start = start_of(table, i),
			.end = start_of(table, i + 1),
		};

		if (symbol.name)
			symtab__add(symtab, &symbol);
	}
}

static uint32_t read_varint(const struct gopclntab *table, uint64_t *at)
{
	uint32_t value = 0, byte = 0x80;

	for (int shift = 0; shift < 32 && (byte & 0x80); shift += 7) {
		byte = number_at(table, (*at)++, 1);
		value |= (byte & 0x7f) << shift;
	}
	return value;
}

/* A program has pairs of a zigzag-coded change of value and a length of code. -1 means none. */
static int32_t value_at(const struct gopclntab *table, uint64_t index, unsigned int field,
			uint64_t addr)
{
	uint32_t program = field_of(table, index, field), value = UINT32_MAX;
	uint64_t at = table->header[PROGRAMS] + program, end = start_of(table, index);

	for (bool first = true; program; first = false) {
		uint32_t change = read_varint(table, &at);

		if (!change && !first)
			break;
		value += change & 1 ? ~(change >> 1) : change >> 1;
		end += (uint64_t)read_varint(table, &at) * table->quantum;
		if (addr < end)
			return value;
	}
	return -1;
}

static struct source_line line_at(const struct gopclntab *table, uint64_t index, uint64_t addr)
{
	int32_t file = value_at(table, index, FUNC_FILES, addr);
	int32_t line = value_at(table, index, FUNC_LINES, addr);
	uint32_t name = element(table, table->header[UNITS],
				(uint64_t)field_of(table, index, FUNC_UNIT) + (uint32_t)file);

	if (file < 0 || line <= 0)
		return (struct source_line){};
	return (struct source_line){ string_at(table, table->header[FILES] + name), line };
}

static bool find_function(const struct gopclntab *table, uint64_t addr, uint64_t *index)
{
	uint64_t low = 0, high = table->header[NR_FUNCTIONS];

	if (addr < start_of(table, low) || addr >= start_of(table, high))
		return false;
	while (high - low > 1) {
		uint64_t middle = low + (high - low) / 2;

		if (start_of(table, middle) > addr)
			high = middle;
		else
			low = middle;
	}
	*index = low;
	return true;
}

const char *gopclntab__find_name(const struct gopclntab *table, uint64_t addr)
{
	uint64_t index;

	if (!find_function(table, addr, &index))
		return NULL;
	return string_at(table, table->header[NAMES] + field_of(table, index, FUNC_NAME));
}

void gopclntab__find_line(const struct gopclntab *table, struct addr_info *info)
{
	uint64_t index;

	if (!find_function(table, info->addr, &index))
		return;
	info->source = line_at(table, index, info->addr);
	info->declared = line_at(table, index, start_of(table, index));
	if (table->magic == MAGIC_GO_1_20)
		info->declared.line = field_of(table, index, FUNC_START_LINE);
}
