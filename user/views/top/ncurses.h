/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Include this instead of <curses.h>. It sends each use of ncurses through base/library.h, so load
 * LIBRARY_NCURSES first. A function that is missing from this list fails to link.
 */
#ifndef PL_VIEWS_TOP_NCURSES_H
#define PL_VIEWS_TOP_NCURSES_H

#include <curses.h>

#include "base/library.h"

#define NCURSES(name) library_symbol(LIBRARY_NCURSES, name)

#define COLS			(*NCURSES(COLS))
#define LINES			(*NCURSES(LINES))
#define curscr			(*NCURSES(curscr))
#define stdscr			(*NCURSES(stdscr))

/* curses.h has a macro for it too, which reaches into the window. */
#undef wattrset

#define cbreak			NCURSES(cbreak)
#define clearok			NCURSES(clearok)
#define curs_set		NCURSES(curs_set)
#define delscreen		NCURSES(delscreen)
#define endwin			NCURSES(endwin)
#define init_pair		NCURSES(init_pair)
#define keypad			NCURSES(keypad)
#define newterm			NCURSES(newterm)
#define noecho			NCURSES(noecho)
#define nonl			NCURSES(nonl)
#define set_escdelay		NCURSES(set_escdelay)
#define start_color		NCURSES(start_color)
#define tigetstr		NCURSES(tigetstr)
#define use_default_colors	NCURSES(use_default_colors)
#define waddch			NCURSES(waddch)
#define waddnstr		NCURSES(waddnstr)
#define waddnwstr		NCURSES(waddnwstr)
#define wattrset		NCURSES(wattrset)
#define werase			NCURSES(werase)
#define wget_wch		NCURSES(wget_wch)
#define whline			NCURSES(whline)
#define wmove			NCURSES(wmove)
#define wrefresh		NCURSES(wrefresh)
#define wtimeout		NCURSES(wtimeout)

#endif
