// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "views/top/keys.h"
#include "views/top/ncurses.h"

#define ESCAPE	0x1b
#define DELETE	0x7f
#define CONTROL(letter) ((letter) & 0x1f)

/* Function keys are told from characters by their sign. */
#define FN(key) (-(key))

static void select_row(struct top *top, int row)
{
	int last = top->contents->rows->len - 1;

	top->screen.cursor = CLAMP(row, 0, MAX(last, 0));
	if (last >= 0)
		top->view.level.selected = contents_row_at(top->contents, top->screen.cursor)->identity;
}

static bool allows(struct top *top, unsigned int keys)
{
	if (keys & CODE_KEYS && !top->contents->has_samples) {
		top->screen.message = "there are no samples; give -F HZ to top, or to record";
		return false;
	}
	if (keys == BY_CGROUP || top->contents->has_threads)
		return true;
	top->screen.message = "this recording counts cgroups only, not threads";
	return false;
}

static void show_rows(struct top *top, unsigned int keys)
{
	struct level *level = &top->view.level;

	if (keys == level->keys || !allows(top, keys))
		return;
	/* The search is of paths in the tree of cgroups, of code among samples, or of threads. */
	if (keys == BY_CGROUP || level->keys == BY_CGROUP ||
	    !(keys & CODE_KEYS) != !(level->keys & CODE_KEYS))
		*level->search = '\0';
	level->keys = keys;
	level->selected = (struct tuple){};
}

static void drill_down(struct top *top)
{
	const struct level *below =
		top->contents->rows->len ? &contents_row_at(top->contents, top->screen.cursor)->below : NULL;

	if (!below || below->keys == BY_DEFAULT) {
		top->screen.message = "there is nothing below this row";
	} else if (allows(top, below->keys)) {
		select_row(top, top->screen.cursor);
		g_array_append_val(top->above, top->view.level);
		top->view.level = *below;
	}
}

static void come_back(struct top *top)
{
	if (*top->view.level.search) {
		*top->view.level.search = '\0';
	} else if (top->above->len) {
		top->view.level = g_array_index(top->above, struct level, top->above->len - 1);
		g_array_set_size(top->above, top->above->len - 1);
	}
}

static void sort(struct top *top, int by, bool reverse)
{
	GPtrArray *sorts = top->contents->sorts;
	guint at = 0;

	g_ptr_array_find(sorts, top->view.sort, &at);
	top->view.sort = sorts->pdata[(at + sorts->len + by) % sorts->len];
	top->view.reverse = reverse;
	top->view.level.selected = (struct tuple){};
	top->screen.reveal_sort = true;
}

static void step(struct view *view, int64_t by, bool follows)
{
	view->step += by;
	view->follows = follows;
	view->totals = false;
}

static void edit_search(struct top *top, int key)
{
	char *search = top->view.level.search;
	size_t len = strlen(search);

	if (key == ESCAPE || key == CONTROL('u'))
		*search = '\0';
	else if (len && (key == FN(KEY_BACKSPACE) || key == DELETE || key == '\b'))
		*g_utf8_prev_char(search + len) = '\0';
	else if (key > 0 && g_unichar_isprint(key) && len + 4 < SEARCH_MAX)
		search[len + g_unichar_to_utf8(key, search + len)] = '\0';
	top->screen.is_searching = key != ESCAPE && key != '\r' && key != '\n' && key != FN(KEY_ENTER);
}

/* Handles the keys that need nothing read again. Returns whether @key was one. */
static bool change_screen(struct top *top, int key)
{
	struct screen *screen = &top->screen;

	switch (key) {
	case FN(KEY_UP):
	case FN(KEY_DOWN):
	case 'k':
	case 'j':
		select_row(top, screen->cursor + (key == 'k' || key == FN(KEY_UP) ? -1 : 1));
		return true;
	case FN(KEY_PPAGE):
	case FN(KEY_NPAGE):
		select_row(top, screen->cursor + (key == FN(KEY_PPAGE) ? -1 : 1) * screen->page);
		return true;
	case FN(KEY_HOME):
	case FN(KEY_END):
		select_row(top, key == FN(KEY_HOME) ? 0 : INT_MAX);
		return true;
	case FN(KEY_LEFT):
	case FN(KEY_RIGHT):
		screen->first_column += key == FN(KEY_LEFT) ? -1 : 1;
		return true;
	case 'o':
		screen->shows_own = !screen->shows_own;
		return true;
	case '/':
		screen->is_searching = true;
		return true;
	case '?':
	case 'h':
		screen->shows_help = true;
		return true;
	case CONTROL('l'):
		clearok(curscr, TRUE);
		return true;
	case 'q':
		top->quits = true;
		return true;
	default:
		return false;
	}
}

/* Handles the keys that change the view. Returns whether @key was one. */
static bool change_view(struct top *top, int key)
{
	/* In the order of enum key. */
	static const char letters[NR_TASK_KEYS + 1] = "ctpn";
	struct view *view = &top->view;

	switch (key) {
	case 'c':
	case 'p':
	case 't':
	case 'n':
		show_rows(top, 1U << (strchr(letters, key) - letters));
		return true;
	case 'f':
	case 'b':
		show_rows(top, key == 'f' ? BY_SYMBOL : BY_BINARY);
		return true;
	case '\t':
		show_rows(top, (keys__last(view->level.keys) << 1 & TASK_KEYS) ?: BY_CGROUP);
		return true;
	case '\r':
	case '\n':
	case FN(KEY_ENTER):
		drill_down(top);
		return true;
	case ESCAPE:
	case DELETE:
	case '\b':
	case FN(KEY_BACKSPACE):
		come_back(top);
		return true;
	case '<':
	case '>':
		sort(top, key == '<' ? -1 : 1, false);
		return true;
	case 'r':
		sort(top, 0, !view->reverse);
		return true;
	case '[':
	case ']':
		step(view, key == '[' ? -1 : 1, false);
		return true;
	case '{':
	case '}':
		step(view, key == '{' ? INT_MIN : 0, key == '}');
		return true;
	case ' ':
		step(view, 0, !view->follows);
		return true;
	case 'a':
		view->totals = !view->totals;
		return true;
	default:
		return false;
	}
}

bool top__take_key(struct top *top, int ms)
{
	wint_t code;
	int kind, key;

	timeout(ms);
	kind = get_wch(&code);
	if (kind == ERR)
		return false;
	key = kind == KEY_CODE_YES ? FN((int)code) : (int)code;
	if (key == FN(KEY_RESIZE))
		return true;

	top->screen.message = NULL;
	if (top->screen.shows_help) {
		top->screen.shows_help = false;
	} else if (top->screen.is_searching) {
		edit_search(top, key);
		top->is_stale = true;
	} else if (!change_screen(top, key)) {
		top->is_stale |= change_view(top, key);
	}
	return true;
}
