/* cbox-drain list: a row for each record, oldest first. */
#include <stdio.h>

#include "commands.h"
#include "core/catalog.h"
#include "core/message.h"
#include "views/view.h"

/* Where the newest --max records begin. */
static size_t find_start(cbox_catalog *catalog, const cbox_options *options)
{
	size_t start = options->given & CBOX_WITH(MAX) ? catalog->count : 0;

	for (int64_t found = 0; start > 0 && found < options->max;) {
		cbox_record record;

		found += cbox_catalog_load(catalog, &catalog->items[--start], &options->filter, &record);
	}
	return start;
}

static void add_record(cbox_text *out, const cbox_record *record, cbox_area area, bool as_json, bool is_first)
{
	if (as_json) {
		cbox_text_puts(out, is_first ? "[\n" : ",\n");
		cbox_view_json(out, cbox_view_summary(record, area), 0);
		return;
	}
	if (is_first) {
		cbox_view_heading_row(out);
	}
	cbox_view_row(out, record, area);
}

void cbox_command_list(const cbox_options *options, cbox_spools *spools)
{
	const bool as_json = options->given & CBOX_WITH(JSON);
	cbox_catalog catalog;
	cbox_text out = {0};
	size_t shown = 0;

	cbox_catalog_open(&catalog, spools);
	for (size_t i = find_start(&catalog, options); i < catalog.count && !ferror(stdout); i++) {
		cbox_record record;

		if (cbox_catalog_load(&catalog, &catalog.items[i], &options->filter, &record)) {
			add_record(&out, &record, catalog.items[i].area, as_json, shown++ == 0);
			cbox_view_print(&out);
		}
	}

	if (as_json) {
		cbox_text_puts(&out, shown > 0 ? "\n]\n" : "[]\n");
		cbox_view_print(&out);
	} else if (shown == 0) {
		cbox_catalog_report(&catalog, cbox_note, catalog.count > 0 ? "no matching records" : "no records");
	}
	cbox_text_free(&out);
	cbox_catalog_close(&catalog);
}
