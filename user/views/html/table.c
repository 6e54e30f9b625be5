// SPDX-License-Identifier: GPL-2.0
/* A sheet, as table.js takes it. */
#include "views/html/page.h"

static struct json_object *column_to_json(const struct sheet_column *column)
{
	struct json_object *json = json_object_new_object();

	json_object_object_add(json, "title", page__text(column->title));
	json_object_object_add(json, "type", page__text(column->is_tree ? "tree" :
							column->type == COLUMN_TEXT ? "text" :
							column->type == COLUMN_ID ? "id" : "amount"));
	return json;
}

static struct json_object *row_to_json(const struct sheet *sheet, const struct sheet_row *row)
{
	struct json_object *json = json_object_new_object();
	struct json_object *texts = page__array(json, "texts"), *values = page__array(json, "values");

	json_object_object_add(json, "depth", json_object_new_int(row->depth));
	for (unsigned int i = 0; i < sheet->nr_columns; i++) {
		if (sheet->columns[i].hidden)
			continue;
		json_object_array_add(texts, page__text(row->cells[i].text));
		json_object_array_add(values, page__number(row->cells[i].value));
	}
	return json;
}

void page__add_sheet(struct page *page, const char *heading, const char *tab,
		     const struct sheet *sheet)
{
	struct json_object *view = page__add_view(page, "table", heading, tab);
	struct json_object *columns = page__array(view, "columns"), *rows = page__array(view, "rows");
	struct json_object *footer = page__array(view, "footer"), *notes = page__array(view, "notes");
	unsigned int first_name = 0;

	for (unsigned int i = 0; i < sheet->nr_columns; i++) {
		if (sheet->columns[i].hidden)
			continue;
		json_object_array_add(columns, column_to_json(&sheet->columns[i]));
		first_name += i < sheet__first_name(sheet);
	}
	json_object_object_add(view, "firstName", json_object_new_int(first_name));
	for (guint i = 0; i < sheet->rows->len; i++) {
		const struct sheet_row *row = sheet->rows->pdata[i];

		json_object_array_add(row->in_footer ? footer : rows, row_to_json(sheet, row));
	}
	for (guint i = 0; i < sheet->remarks->len; i++)
		json_object_array_add(notes, page__text(sheet->remarks->pdata[i]));
	json_object_object_add(view, "leftOut", json_object_new_uint64(sheet->left_out));
}
