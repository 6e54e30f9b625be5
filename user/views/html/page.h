/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One HTML file that needs no other. C writes only JSON into it, and its scripts make the elements,
 * so no name is ever parsed as markup. Text may be any bytes.
 *
 *	struct page *page __free_page = page__new("title", filter);
 *	struct sheet *sheet __free_sheet = sheet__new();
 *
 *	opts.listing = page__listing(sheet, &opts.listing);
 *	(print the table with opts, as for a terminal)
 *	page__add_sheet(page, "Counts", "cgroups", sheet);
 *	page__print(page, stdout, err);
 *
 * Views come in the order in which they are added. Those with one heading become its tabs.
 */
#ifndef PL_VIEWS_HTML_PAGE_H
#define PL_VIEWS_HTML_PAGE_H

#include "output/sheet.h"
#include "query/filter.h"

#define PAGE_TABLE_ROWS 1000

struct page;

/* The style sheet and the scripts of this directory, from assets.c. */
extern const char page_style[] __attribute__((visibility("hidden")));
extern const char page_script[] __attribute__((visibility("hidden")));

/* The heading is @subject, followed by the options of @filter. */
struct page *page__new(const char *subject, const struct filter *filter);
void page__free(struct page *page);

#define __free_page __attribute__((cleanup(page__cleanup)))
static inline void page__cleanup(struct page **page)
{
	page__free(*page);
}

/* A line under the title: which file, and where and when it was made. @label may be NULL. */
void page__describe(struct page *page, const char *label, const struct recording *rec);

/* Adds a line to the box at the top, which reports losses. */
void page__warn(struct page *page, const char *line);

/* Options that fill @sheet, with the user's limit or else PAGE_TABLE_ROWS. */
static inline struct listing_options page__listing(struct sheet *sheet,
						   const struct listing_options *given)
{
	return sheet__options(sheet, given->limit ?: PAGE_TABLE_ROWS);
}

/* A sortable table, with its remarks below. @tab may be NULL. Returns the view. */
struct json_object *page__add_sheet(struct page *page, const char *heading, const char *tab,
				    const struct sheet *sheet);

/* Returns the object that the script's views[@kind] gets, for the caller to fill. */
struct json_object *page__add_view(struct page *page, const char *kind, const char *heading,
				   const char *tab);

/* For a view: @text made safe to show, or null; @value to 15 digits, or null if not finite. */
struct json_object *page__text(const char *text);
struct json_object *page__number(double value);

/* Adds an empty array to a view. */
struct json_object *page__array(struct json_object *view, const char *key);

/* The object that the scripts know as "page". */
struct json_object *page__data(struct page *page);

/*
 * A long array is made as text, which takes a tenth of the memory of json-c's objects. Each item in
 * @items ends with a comma. This frees @items.
 */
struct json_object *page__list(GString *items);
void page__append_number(GString *items, uint64_t number);

/* The array "strings" of a view, which has each string once. They are compared by address. */
struct page_strings {
	struct json_object *array;
	GHashTable *places;
};

void page_strings__init(struct page_strings *strings, struct json_object *view);
void page_strings__release(struct page_strings *strings);
unsigned int page_strings__place(struct page_strings *strings, const char *text);

int page__print(const struct page *page, FILE *out, GError **err);

#endif
