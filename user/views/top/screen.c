// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <wchar.h>

#include "base/error.h"
#include "base/text.h"
#include "views/top/ncurses.h"
#include "views/top/screen.h"

#define GAP		2
#define INDENT		2
#define ID_WIDTH	10
#define CAVEAT_LINES	3
#define ESCAPE_MS	50
#define A_LOSS		(COLOR_PAIR(1) | A_BOLD)

static const char hints[] = "? help  q quit  c p t n f rows  < > sort  / filter  Enter open  [ ] step  a all";

static const char *const help[] = {
	"c  p  t  n         cgroups, processes, threads or names; Tab for the next",
	"f  b               functions or binaries, within what was drilled into",
	"Up Down PgUp PgDn  choose a row; Home and End too",
	"Enter, Esc         drill down into the row, and come back",
	"Left Right         scroll the columns; o shows each cgroup's own counts",
	"<  >  r            sort by the previous or next column, or the other way",
	"/                  filter by part of a name or path, or by a pid or tid",
	"[  ]  {  }         the previous, next, first or last interval",
	"Space              pause, or follow the latest interval",
	"a                  totals of all intervals",
	"q                  quit",
	"",
};

/* A column as it is laid out. */
struct slot {
	unsigned int column;
	int width;
	bool is_sorted;
};

#define slot_at(slots, i) (&g_array_index(slots, struct slot, i))

int screen__open(struct screen *screen, GError **err)
{
	const char *no_color = g_getenv("NO_COLOR") ?: "";

	screen->terminal = newterm(NULL, stdout, stdin);
	if (!screen->terminal || !tigetstr("cup")) {
		screen__close(screen);
		return fail(err, "cannot draw on a terminal of type '%s'; set TERM, or use stat -I",
			    g_getenv("TERM") ?: "");
	}
	cbreak();
	noecho();
	nonl();
	keypad(stdscr, TRUE);
	set_escdelay(ESCAPE_MS);
	curs_set(0);
	if (!no_color[0] && start_color() == OK && use_default_colors() == OK)
		init_pair(1, COLOR_RED, -1);
	return 0;
}

void screen__close(struct screen *screen)
{
	if (!screen->terminal)
		return;
	endwin();
	delscreen(g_steal_pointer(&screen->terminal));
}

/* What the locale cannot show becomes a question mark. */
static wchar_t showable(const char *at)
{
	wchar_t c = g_utf8_get_char(at);

	return wcwidth(c) < 0 ? '?' : c;
}

static int width_of(const char *text)
{
	int width = 0;

	for (; text && *text; text = g_utf8_next_char(text))
		width += wcwidth(showable(text));
	return width;
}

/* Text that does not fit ends with a plus. */
static void put(int y, int x, int room, const char *text)
{
	bool is_cut;

	room = MIN(room, COLS - x);
	if (!text || room <= 0 || move(y, x) == ERR)
		return;
	is_cut = width_of(text) > room;
	for (room -= is_cut; *text && wcwidth(showable(text)) <= room; text = g_utf8_next_char(text)) {
		wchar_t c = showable(text);

		room -= wcwidth(c);
		addnwstr(&c, 1);
	}
	if (is_cut)
		addch('+');
}

static void start_line(int y, attr_t attributes)
{
	attrset(attributes);
	mvhline(y, 0, ' ' | attributes, COLS);
}

static G_GNUC_PRINTF(3, 4) void put_line(int y, attr_t attributes, const char *fmt, ...)
{
	g_autofree char *line = NULL, *safe = NULL;
	va_list args;

	va_start(args, fmt);
	line = g_strdup_vprintf(fmt, args);
	va_end(args);
	safe = text__printable(line);
	start_line(y, attributes);
	put(y, 0, COLS, safe);
}

void screen__progress(uint64_t done, uint64_t total, void *unused)
{
	put_line(LINES - 1, A_REVERSE, "reading: %d%%", (int)(100.0 * done / total));
	refresh();
}

static int indent_of(const struct sheet *sheet, const struct sheet_row *row, unsigned int column)
{
	return sheet->columns[column].is_tree ? INDENT * row->depth : 0;
}

/* A title may end with a unit in brackets. */
static bool is_titled(const struct sheet_column *column, const char *sort)
{
	const char *name = strcmp(sort, "time") ? sort : "on-cpu";

	return g_str_has_prefix(column->title, name) && strchr("(", column->title[strlen(name)]);
}

static void add_slot(GArray *slots, const struct sheet *sheet, unsigned int column, const char *sort)
{
	struct slot slot = {
		column, width_of(sheet->columns[column].title), is_titled(&sheet->columns[column], sort)
	};

	for (guint i = 0; i < sheet->rows->len; i++) {
		const struct sheet_row *row = sheet->rows->pdata[i];

		slot.width = MAX(slot.width,
				 indent_of(sheet, row, column) + width_of(row->cells[column].text));
	}
	g_array_append_val(slots, slot);
}

/* The ids and the first name lead, and do not scroll. Returns how many columns that is. */
static int lay_out(GArray *slots, const struct screen *screen, const struct sheet *sheet,
		   const char *sort)
{
	unsigned int names = sheet__first_name(sheet), rest = sheet__main_name(sheet) + 1;

	for (unsigned int i = names; i < rest; i++) {
		struct slot *name;

		add_slot(slots, sheet, i, sort);
		name = slot_at(slots, slots->len - 1);
		name->width = MIN(name->width, i + 1 == rest ? COLS * 2 / 5 : MAX(COLS / 6, ID_WIDTH));
	}

	for (unsigned int i = 0; i < sheet->nr_columns; i++)
		if ((i < names || i >= rest) && !sheet->columns[i].hidden &&
		    (screen->shows_own || strcmp(sheet->columns[i].title, "own") != 0))
			add_slot(slots, sheet, i, sort);
	return rest - names;
}

static int width_of_slots(const GArray *slots, int first, int end)
{
	int width = 0;

	for (int i = first; i < end; i++)
		width += slot_at(slots, i)->width + GAP;
	return width;
}

/* How far to scroll to bring slot @last into sight. */
static int scroll_for(const GArray *slots, int nr_fixed, int last)
{
	int room = COLS + GAP - width_of_slots(slots, 0, nr_fixed), first = nr_fixed;

	while (first < last && width_of_slots(slots, first, last + 1) > room)
		first++;
	return first - nr_fixed;
}

static void scroll_columns(struct screen *screen, GArray *slots, int nr_fixed)
{
	int last = slots->len - 1, first = screen->first_column;

	/* Show the next column too, since it may have the coverage or the marks of the sorted one. */
	for (int i = nr_fixed; screen->reveal_sort && i <= last; i++) {
		if (!slot_at(slots, i)->is_sorted)
			continue;
		first = MAX(first, scroll_for(slots, nr_fixed, MIN(i + 1, last)));
		first = MIN(first, i - nr_fixed);
	}
	screen->reveal_sort = false;
	screen->first_column = CLAMP(first, 0, scroll_for(slots, nr_fixed, last));
	g_array_remove_range(slots, nr_fixed, screen->first_column);
}

/* Draws the titles if @row is NULL. A number is never cut. Returns whether every column fit. */
static bool draw_row(int y, attr_t attributes, const GArray *slots, const struct sheet *sheet,
		     const struct sheet_row *row)
{
	int x = 0;

	start_line(y, attributes);
	for (guint i = 0; i < slots->len; i++) {
		const struct slot *slot = slot_at(slots, i);
		const struct sheet_column *column = &sheet->columns[slot->column];
		const char *text = row ? row->cells[slot->column].text : column->title;
		int skip = row ? MIN(indent_of(sheet, row, slot->column), slot->width / 2) : 0;

		if (column->type != COLUMN_TEXT)
			skip = slot->width - width_of(text);
		if (x + (column->type == COLUMN_TEXT ? 1 : slot->width) > COLS)
			return false;
		attrset(attributes | (slot->is_sorted ? A_BOLD | (row ? 0 : A_UNDERLINE) : 0));
		put(y, x + skip, slot->width - skip, text);
		x += slot->width + GAP;
	}
	return true;
}

/* Draws between lines @y and @end. Returns whether there are more columns on the right. */
static bool draw_table(struct screen *screen, const struct view *view, const struct contents *contents,
		       int y, int end)
{
	g_autoptr(GArray) slots = g_array_new(FALSE, FALSE, sizeof(struct slot));
	const struct sheet *sheet = contents->sheet;
	int nr_rows = contents->rows->len, nr_footer = sheet->rows->len - nr_rows;
	bool fits;

	scroll_columns(screen, slots, lay_out(slots, screen, sheet, view->sort));
	fits = draw_row(y++, A_REVERSE, slots, sheet, NULL);
	if (end - y < 2 * nr_footer)
		nr_footer = 0;
	screen->page = MAX(end - y - nr_footer, 1);
	screen->first_row = CLAMP(screen->first_row, screen->cursor - screen->page + 1, screen->cursor);
	screen->first_row = CLAMP(screen->first_row, 0, MAX(nr_rows - screen->page, 0));

	for (int i = screen->first_row; i < MIN(nr_rows, screen->first_row + screen->page); i++)
		draw_row(y++, i == screen->cursor ? A_REVERSE : A_NORMAL, slots, sheet,
			 sheet->rows->pdata[i]);
	for (int i = 0; i < nr_footer; i++)
		draw_row(end - nr_footer + i, A_DIM, slots, sheet, sheet->rows->pdata[nr_rows + i]);
	return !fits;
}

static void draw_choices(int y, const struct view *view, const struct contents *contents)
{
	const struct level *level = &view->level;
	g_autoptr(GString) line = g_string_new(NULL);

	g_string_printf(line, "%s: %u", keys__plural(level->keys), contents->rows->len);
	if (contents->sheet->left_out)
		g_string_append_printf(line, " of %zu", contents->rows->len + contents->sheet->left_out);
	g_string_append_printf(line, ", by %s%s", view->sort, view->reverse ? " reversed" : "");
	if (*level->search)
		g_string_append_printf(line, ", matching '%s'", level->search);
	if (level->pid)
		g_string_append_printf(line, ", of pid %u", level->pid);
	if (level->comm)
		g_string_append_printf(line, ", named %s", level->comm);
	if (level->cgroup)
		g_string_append_printf(line, ", in %s", level->cgroup);
	put_line(y, A_NORMAL, "%s", line->str);
}

/* Returns the line after them. */
static int draw_caveats(int y, const struct contents *contents, guint room)
{
	const GPtrArray *lines = contents->caveats.lines;
	bool all_fit = lines->len <= room;
	guint nr = 0;

	/* Indented lines are details, and give way to the losses themselves. */
	for (guint i = 0; contents->caveats.any && i < lines->len && (all_fit || nr < room - 1); i++) {
		const char *line = lines->pdata[i];

		if (all_fit || *line != ' ')
			put_line(y + nr++, A_LOSS, "%s", line);
	}
	y += nr;
	if (contents->caveats.any && !all_fit)
		put_line(y++, A_LOSS, "and more, which ? lists");
	else if (contents->lost_elsewhere)
		put_line(y++, A_LOSS, "lost: something in other intervals, which a includes");
	else if (!contents->caveats.any)
		put_line(y++, A_NORMAL, "lost: nothing; balance: exact");
	return y;
}

void screen__draw(struct screen *screen, const struct view *view, const struct contents *contents)
{
	const GPtrArray *remarks = contents->sheet->remarks;
	int y = 2, end = LINES - 1;
	bool has_more = false;

	erase();
	put_line(0, A_BOLD, "%s", contents->title);
	draw_choices(1, view, contents);
	if (screen->shows_help) {
		for (size_t i = 0; i < G_N_ELEMENTS(help); i++)
			put_line(y++, A_NORMAL, "%s", help[i]);
		draw_caveats(y, contents, G_MAXUINT);
	} else {
		y = draw_caveats(y, contents, CAVEAT_LINES);
		for (guint i = 0; i < remarks->len && end > y + 2; i++)
			put_line(--end, A_DIM, "%s", (char *)remarks->pdata[i]);
		has_more = draw_table(screen, view, contents, y, end);
	}

	if (screen->is_searching)
		put_line(LINES - 1, A_BOLD, "filter: %s_", view->level.search);
	else
		put_line(LINES - 1, A_REVERSE, "%s", screen->message ?: hints);
	attrset(A_BOLD);
	if (!screen->shows_help && (screen->first_column || has_more))
		mvaddstr(y - 1, COLS - 3, !has_more ? " < " : screen->first_column ? " <>" : "  >");
	refresh();
}
