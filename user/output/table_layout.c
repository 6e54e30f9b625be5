// SPDX-License-Identifier: GPL-2.0
/*
 * Makes a table fit its width. The steps are tried in this order: fold titles onto two lines, leave
 * out the columns that allow it, cut long names, split the amounts into blocks that each repeat the
 * names, and list the amounts of each row one below the other. A number is never cut.
 */
#include "output/command_line.h"
#include "output/table.h"

#define GAP		2
/* Text is cut to no less than this. The main name keeps more, and gets more of any room. */
#define TEXT_MIN	16
#define NAME_MIN	24
#define NAME_WEIGHT	3
/* A block has at least this much room for amounts, even if the names then overflow. */
#define BLOCK_MIN	36
#define BLOCKS_MAX	3
#define DROPPED_SHOWN	3
#define DROPPABLE	(COLUMN_SPARE | COLUMN_DETAIL | COLUMN_ATTACHED)

/* A column that is shown. */
struct slot {
	struct column *column;
	unsigned int index;
	size_t width, least;
	size_t cells_width;	/* without the title */
	size_t fold;		/* the bytes of the title that go on a line above the rest */
	unsigned int block;	/* from 1 for an amount; 0 for a key, which every block has */
	bool is_name;		/* the main one */
};

struct layout {
	struct listing *listing;
	GString *out;
	const struct table_line *titles;
	GPtrArray *lines;
	GArray *slots;
	GPtrArray *dropped;	/* titles */
	bool has_cut;
};

#define slot_at(layout, i) (&g_array_index((layout)->slots, struct slot, i))
/* NOLINTBEGIN(bugprone-macro-parentheses): an argument is declared here */
#define for_each_slot(slot, layout) \
	for (struct slot *slot = slot_at(layout, 0); slot < slot_at(layout, (layout)->slots->len); slot++)
/* NOLINTEND(bugprone-macro-parentheses) */
#define line_at(layout, i) ((struct table_line *)(layout)->lines->pdata[i])

/* In a terminal's cells. GLib's tables need no locale, which a minimal system may lack. */
static size_t char_width(const char *at)
{
	gunichar c = g_utf8_get_char(at);

	return c < 0x80 ? 1 : g_unichar_iszerowidth(c) ? 0 : 1 + g_unichar_iswide(c);
}

static size_t text_width(const char *text)
{
	size_t width = 0;

	for (; text && *text; text = g_utf8_next_char(text))
		width += char_width(text);
	return width;
}

/*
 * Takes out the middle, since the end tells most paths and C++ names apart. A command line that has
 * lost its start already loses more of that, and so keeps the name of its last file.
 */
static char *cut_text(const char *text, size_t width)
{
	const char *dots = g_get_charset(NULL) ? "…" : "...";
	const char *head = text, *end = text + strlen(text), *tail;
	bool keeps_head = !g_str_has_prefix(text, COMMAND_LINE_GAP " ");
	size_t room = width - text_width(dots), used = 0;

	if (!keeps_head && g_str_has_suffix(text, " " COMMAND_LINE_GAP))
		end -= strlen(" " COMMAND_LINE_GAP);
	for (; keeps_head && used + char_width(head) <= room / 2; head = g_utf8_next_char(head))
		used += char_width(head);
	for (tail = end; tail > head && used + char_width(g_utf8_prev_char(tail)) <= room;
	     tail = g_utf8_prev_char(tail))
		used += char_width(g_utf8_prev_char(tail));
	return g_strdup_printf("%.*s%s%.*s", (int)(head - text), text, dots, (int)(end - tail), tail);
}

static bool is_text(const struct column *column)
{
	return column->type == COLUMN_TEXT || column->flags & COLUMN_TREE;
}

static bool is_key(const struct column *column)
{
	return !(column->flags & COLUMN_ATTACHED) &&
	       (is_text(column) || column->type == COLUMN_ID || column->type == COLUMN_HEX ||
		column->type == COLUMN_SECONDS);
}

static void add_slot(struct layout *layout, unsigned int index)
{
	struct column *column = listing__column_at(layout->listing, index);
	struct slot slot = { column, index, .block = !is_key(column) };
	bool is_used = false;

	for (guint i = 0; i < layout->lines->len; i++) {
		const char *text = line_at(layout, i)->cells[index];
		size_t width = text_width(text);

		slot.cells_width = MAX(slot.cells_width, width);
		is_used |= text != NULL;
	}
	slot.width = MAX(slot.cells_width, text_width(layout->titles->cells[index]));
	if (is_used || !(column->flags & COLUMN_IF_USED))
		g_array_append_val(layout->slots, slot);
}

/* The main name is the tree, or else the widest text that can be cut and cannot be dropped. */
static struct slot *find_name(const struct layout *layout)
{
	struct slot *name = NULL;

	for_each_slot(slot, layout) {
		if (slot->column->flags & COLUMN_TREE)
			return slot;
		if (is_text(slot->column) && !(slot->column->flags & (DROPPABLE | COLUMN_WHOLE)) &&
		    (!name || slot->width >= name->width))
			name = slot;
	}
	return name;
}

static void find_least_widths(struct layout *layout)
{
	const struct slot *name = find_name(layout);

	for_each_slot(slot, layout) {
		size_t title = text_width(layout->titles->cells[slot->index]);

		slot->is_name = slot == name || slot->column->flags & COLUMN_NAME;
		slot->least = slot->width;
		if (is_text(slot->column) && !(slot->column->flags & COLUMN_WHOLE))
			slot->least = MIN(slot->width, MAX(title, slot->is_name ? NAME_MIN : TEXT_MIN));
	}
}

static size_t least_width(const struct layout *layout, bool of_keys)
{
	size_t total = 0;

	for_each_slot(slot, layout)
		total += !of_keys || !slot->block ? slot->least + GAP : 0;
	return total - MIN(total, GAP);
}

/* Folds the title at the end of the word that makes the column narrowest. */
static void fold_title(struct slot *slot, const char *title)
{
	size_t whole = text_width(title), above = 0;

	for (const char *at = title; *at; above += char_width(at), at = g_utf8_next_char(at)) {
		size_t width = MAX(slot->cells_width, MAX(above, whole - above));

		if (at > title && (strchr("-_: ", at[-1]) || *at == '(') && width < slot->width) {
			slot->width = width;
			slot->least = width;
			slot->fold = at - title;
		}
	}
}

static void fold_titles(struct layout *layout)
{
	for_each_slot(slot, layout)
		if (!is_text(slot->column) && !(slot->column->flags & COLUMN_SPARE))
			fold_title(slot, layout->titles->cells[slot->index]);
}

/* The columns that were dropped may have left room for whole titles. */
static void unfold_titles(struct layout *layout)
{
	size_t total = 0;

	for_each_slot(slot, layout)
		total += MAX(slot->width, text_width(layout->titles->cells[slot->index])) + GAP;
	if (total > layout->listing->width + GAP)
		return;
	for_each_slot(slot, layout) {
		slot->width = MAX(slot->width, text_width(layout->titles->cells[slot->index]));
		slot->fold = 0;
	}
}

/* A column is dropped from later pieces of the table too, so that their columns match. */
static void drop_columns(struct layout *layout, unsigned int flag)
{
	for (guint i = layout->slots->len; i-- && least_width(layout, false) > layout->listing->width;) {
		struct column *column = slot_at(layout, i)->column;
		guint end = i + 1;

		if (!(column->flags & flag))
			continue;
		if (!g_ptr_array_find(layout->dropped, column->title, NULL))
			g_ptr_array_insert(layout->dropped, 0, (char *)column->title);
		while (!(column->flags & COLUMN_ATTACHED) && end < layout->slots->len &&
		       slot_at(layout, end)->column->flags & COLUMN_ATTACHED)
			end++;
		for (guint j = i; j < end; j++)
			slot_at(layout, j)->column->flags |= COLUMN_NO_TABLE;
		g_array_remove_range(layout->slots, i, end - i);
	}
}

static size_t squeezed_width(const struct layout *layout, const struct slot *slot)
{
	size_t title = text_width(layout->titles->cells[slot->index]);

	if (!is_text(slot->column) || slot->column->flags & COLUMN_WHOLE)
		return slot->least;
	return MIN(slot->least, MAX(title, TEXT_MIN));
}

/* Lets the main names be as short as other text, if that saves splitting the table. */
static void squeeze_names(struct layout *layout)
{
	size_t total = least_width(layout, false), saved = 0;

	for_each_slot(slot, layout)
		saved += slot->least - squeezed_width(layout, slot);
	if (total > layout->listing->width && total - saved <= layout->listing->width)
		for_each_slot(slot, layout)
			slot->least = squeezed_width(layout, slot);
}

/* Returns the number of blocks. */
static unsigned int assign_blocks(struct layout *layout)
{
	size_t keys = least_width(layout, true), used = 0, room;
	unsigned int block = 1;

	room = MAX(layout->listing->width, keys + BLOCK_MIN) - keys;
	for (guint i = 0, end; i < layout->slots->len; i = end) {
		size_t width = slot_at(layout, i)->least + GAP;

		for (end = i + 1; end < layout->slots->len &&
				  slot_at(layout, end)->column->flags & COLUMN_ATTACHED; end++)
			width += slot_at(layout, end)->least + GAP;
		if (!slot_at(layout, i)->block)
			continue;
		if (used && used + width > room) {
			block++;
			used = 0;
		}
		used += width;
		for (guint j = i; j < end; j++)
			slot_at(layout, j)->block = block;
	}
	return block;
}

static bool is_in(const struct slot *slot, unsigned int block)
{
	return !slot->block || slot->block == block;
}

static size_t weighted_width(const struct slot *slot)
{
	return slot->width * (slot->is_name ? 1 : NAME_WEIGHT);
}

/* Narrows the widest text, one cell at a time, until @block fits. */
static void narrow(struct layout *layout, unsigned int block)
{
	size_t total = 0;

	for_each_slot(slot, layout) {
		slot->width = CLAMP(layout->listing->width, slot->least, slot->width);
		total += is_in(slot, block) ? slot->width + GAP : 0;
	}
	for (; total > layout->listing->width + GAP; total--) {
		struct slot *widest = NULL;

		for_each_slot(slot, layout)
			if (is_in(slot, block) && slot->width > slot->least &&
			    (!widest || weighted_width(slot) > weighted_width(widest)))
				widest = slot;
		if (!widest)
			break;
		widest->width--;
	}
}

/* Padding is written only once text follows it, so that no line ends with blanks. */
static void append_line(struct layout *layout, const struct table_line *line, unsigned int block)
{
	size_t padding = 0;

	for_each_slot(slot, layout) {
		const char *text = line->cells[slot->index];
		size_t width = is_in(slot, block) ? text_width(text) : 0;
		g_autofree char *cut = width > slot->width ? cut_text(text, slot->width) : NULL;
		size_t slack = slot->width - (cut ? text_width(cut) : width);

		if (!is_in(slot, block))
			continue;
		layout->has_cut |= cut != NULL;
		padding += is_text(slot->column) ? 0 : slack;
		if (text && *text) {
			for (; padding; padding--)
				g_string_append_c(layout->out, ' ');
			g_string_append(layout->out, cut ?: text);
		}
		padding += (is_text(slot->column) ? slack : 0) + GAP;
	}
	g_string_append_c(layout->out, '\n');
}

static void append_titles(struct layout *layout, unsigned int block)
{
	struct table_line *above = table_line__new(layout->listing);
	struct table_line *below = table_line__new(layout->listing);
	bool is_folded = false;

	for_each_slot(slot, layout) {
		const char *title = layout->titles->cells[slot->index];

		above->cells[slot->index] = g_strchomp(g_strndup(title, slot->fold));
		below->cells[slot->index] = g_strdup(title + slot->fold);
		is_folded |= slot->fold && is_in(slot, block);
	}
	if (is_folded)
		append_line(layout, above, block);
	append_line(layout, below, block);
	table_line__free(above);
	table_line__free(below);
}

static void append_block(struct layout *layout, unsigned int block)
{
	if (block > 1)
		g_string_append_c(layout->out, '\n');
	append_titles(layout, block);
	for (guint i = 0; i < layout->lines->len; i++)
		append_line(layout, line_at(layout, i), block);
}

/* Whether the cell is more than a zero, or the dash of an undefined value. */
static bool says_something(const char *text)
{
	return text && text[strspn(text, "0.%-")];
}

/* Each amount is on a line of its own, with its title and then the columns attached to it. */
static void append_amounts(struct layout *layout, const struct table_line *line, int width)
{
	bool is_open = false;

	for_each_slot(slot, layout) {
		const char *text = line->cells[slot->index], *title = layout->titles->cells[slot->index];

		if (!slot->block)
			continue;
		if (slot->column->flags & COLUMN_ATTACHED) {
			if (is_open && text)
				g_string_append_printf(layout->out, "  %s %s", title, text);
			continue;
		}
		is_open = says_something(text);
		if (is_open)
			g_string_append_printf(layout->out, "\n%*s  %s", width + GAP, text, title);
	}
	g_string_append_c(layout->out, '\n');
}

static void append_keys(struct layout *layout, const struct table_line *line)
{
	g_autoptr(GString) keys = g_string_new(NULL);
	size_t width = MAX(layout->listing->width, NAME_MIN);
	g_autofree char *cut = NULL;

	for_each_slot(slot, layout) {
		const char *text = line->cells[slot->index];

		if (slot->block || !text || !*text)
			continue;
		g_string_append(keys, keys->len ? "  " : "");
		if (!is_text(slot->column))
			g_string_append_printf(keys, "%s ", layout->titles->cells[slot->index]);
		g_string_append(keys, text);
	}
	if (text_width(keys->str) > width)
		cut = cut_text(keys->str, width);
	layout->has_cut |= cut != NULL;
	g_string_append(layout->out, cut ?: keys->str);
}

static void append_list(struct layout *layout)
{
	size_t width = 0;

	for_each_slot(slot, layout)
		width = MAX(width, slot->block ? slot->cells_width : 0);
	for (guint i = 0; i < layout->lines->len; i++) {
		append_keys(layout, line_at(layout, i));
		append_amounts(layout, line_at(layout, i), width);
	}
	listing__add_legend(layout->listing,
			    "amounts of 0 are left out; --wide prints a column for each");
}

static void say_what_is_missing(const struct layout *layout)
{
	g_autoptr(GString) line = g_string_new("no room for");
	const GPtrArray *dropped = layout->dropped;

	for (guint i = 0; i < MIN(dropped->len, DROPPED_SHOWN); i++)
		g_string_append_printf(line, "%s %s", i ? "," : "", (char *)dropped->pdata[i]);
	if (dropped->len > DROPPED_SHOWN)
		g_string_append_printf(line, " and %u more", dropped->len - DROPPED_SHOWN);
	if (dropped->len)
		listing__add_legend(layout->listing, g_string_append(line, "; see --wide")->str);
	else if (layout->has_cut)
		listing__add_legend(layout->listing, "long names are cut; see --wide");
}

void table__lay_out(struct listing *listing, const struct table_line *titles, GPtrArray *lines)
{
	g_autoptr(GArray) slots = g_array_sized_new(FALSE, FALSE, sizeof(struct slot), 1);
	g_autoptr(GPtrArray) dropped = g_ptr_array_new();
	struct layout layout = { listing, listing->pending, titles, lines, slots, .dropped = dropped };
	unsigned int nr_blocks = 1;

	for (guint i = 0; i < listing->columns->len; i++)
		if (listing__shows(listing, i))
			add_slot(&layout, i);
	if (listing->width) {
		find_least_widths(&layout);
		fold_titles(&layout);
		drop_columns(&layout, COLUMN_SPARE);
		drop_columns(&layout, COLUMN_DETAIL);
		squeeze_names(&layout);
		nr_blocks = assign_blocks(&layout);
		unfold_titles(&layout);
	}
	if (nr_blocks > BLOCKS_MAX) {
		append_list(&layout);
	} else {
		for (unsigned int block = 1; listing->width && block <= nr_blocks; block++)
			narrow(&layout, block);
		for (unsigned int block = 1; block <= nr_blocks; block++)
			append_block(&layout, block);
	}
	say_what_is_missing(&layout);
	for_each_slot(slot, &layout)
		listing__add_legend(listing, slot->column->legend);
}
