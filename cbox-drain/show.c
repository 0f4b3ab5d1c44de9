/* cbox-drain show: one record in full. */
#include "commands.h"
#include "core/catalog.h"
#include "core/message.h"
#include "core/progress.h"
#include "views/view.h"

static const cbox_item *load_newest(cbox_catalog *catalog, const cbox_filter *filter, cbox_record *record)
{
	cbox_progress progress = cbox_progress_start("searching records", catalog->count);

	for (size_t i = catalog->count; i-- > 0;) {
		cbox_item *item = &catalog->items[i];

		cbox_progress_show(&progress, catalog->count - i);
		/* A count of dropped records is made last, and is not what anyone came to see. */
		if ((item->entry.kind != CBOX_KIND_DROPPED || filter->kind == CBOX_KIND_DROPPED) &&
		    cbox_catalog_peek(catalog, item, filter, record) &&
		    cbox_catalog_load(catalog, item, filter, record)) {
			return item;
		}
	}
	cbox_catalog_report(catalog, cbox_fail, catalog->count > 0 ? "no matching records" : "no records");
	return NULL;
}

void cbox_command_show(const cbox_options *options, cbox_spools *spools)
{
	cbox_catalog catalog;
	cbox_record record;
	cbox_text out = {0};

	cbox_catalog_open(&catalog, spools);
	const cbox_item *item = options->id_count > 0
					? cbox_catalog_load_named(&catalog, options->ids[0], &options->filter, &record)
					: load_newest(&catalog, &options->filter, &record);

	if (item != NULL && options->given & CBOX_WITH(JSON)) {
		cbox_view_json(&out, cbox_view_details(&record, cbox_item_state(item), cbox_view_max_rows(options)),
			       JSON_INDENT(2));
		cbox_text_puts(&out, "\n");
	} else if (item != NULL) {
		cbox_view_record(&out, &record, cbox_item_state(item), cbox_view_max_rows(options));
	}
	cbox_view_print(&out);
	cbox_text_free(&out);
	cbox_catalog_close(&catalog);
}
