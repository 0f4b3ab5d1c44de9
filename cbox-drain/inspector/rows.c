#include "inspector/rows.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "core/progress.h"
#include "views/view.h"

/* A second change within a file system's clock tick leaves the same time behind. */
#define SETTLING_NS (2 * CBOX_SECOND)

/* Of cbox_view_summary(). A row is an array of these, after whether it is dismissed. */
static const char *const fields[] = {"id",	    "kind",   "state", "time_ns", "service",	 "name",
				     "duration_ms", "method", "url",   "status",  "error_count", "summary"};

/* A digest of when pending/ and history/ last changed, or 0 if it is too early to rely on it. */
static uint64_t state_of(cbox_spools *spools)
{
	const int64_t now_ns = cbox_clock_ns(CLOCK_REALTIME);
	uint64_t state = 1;

	for (size_t i = 0; i < spools->count; i++) {
		for (cbox_area area = CBOX_PENDING; area <= CBOX_HISTORY; area++) {
			struct stat st;

			if (cbox_store_stat(&spools->open[i], area, ".", &st) < 0) {
				return 0;
			}

			const int64_t changed_ns = st.st_ctim.tv_sec * CBOX_SECOND + st.st_ctim.tv_nsec;
			if (changed_ns > now_ns - SETTLING_NS) {
				return 0;
			}
			state = state * 1000003 + (uint64_t)changed_ns;
		}
	}
	return state;
}

static void describe(cbox_rows *rows, cbox_row *row, cbox_item *item)
{
	cbox_record record;

	row->json.size = 0;
	row->serial = ++rows->serial;
	if (cbox_catalog_peek(&rows->catalog, item, &(cbox_filter){0}, &record)) {
		json_t *summary = cbox_view_summary(&record, cbox_item_state(item));
		/* A capture's summary only repeats its other fields. */
		const size_t count = CBOX_COUNT(fields) - (record.kind == CBOX_KIND_CAPTURE);

		for (size_t i = 0; i < count; i++) {
			const json_t *value = json_object_get(summary, fields[i]);

			cbox_text_puts(&row->json, ",");
			cbox_json_dump(&row->json, value != NULL ? value : json_null(), 0);
		}
		json_decref(summary);
	}
	row->item = *item;
}

void cbox_rows_refresh(cbox_rows *rows, cbox_spools *spools)
{
	const uint64_t state = state_of(spools);
	const size_t old_count = rows->catalog.count;
	cbox_row *old = rows->items;
	size_t next = 0;

	if (state != 0 && state == rows->settled_state) {
		return;
	}
	rows->settled_state = state;
	cbox_catalog_close(&rows->catalog);
	cbox_catalog_open(&rows->catalog, spools);
	rows->items = cbox_allocate(rows->catalog.count, sizeof(*rows->items));

	cbox_progress progress = cbox_progress_start("reading records", rows->catalog.count);
	for (size_t i = 0; i < rows->catalog.count; i++) {
		cbox_item *item = &rows->catalog.items[i];
		cbox_row *row = &rows->items[i];

		cbox_progress_show(&progress, i);
		while (next < old_count && cbox_entry_compare(&old[next].item.entry, &item->entry) < 0) {
			cbox_text_free(&old[next++].json);
		}
		if (next < old_count && cbox_entry_compare(&old[next].item.entry, &item->entry) == 0) {
			*row = old[next++];
		}
		if (row->serial == 0 || strcmp(cbox_item_state(&row->item), cbox_item_state(item)) != 0) {
			describe(rows, row, item);
		}
	}
	cbox_progress_clear();
	while (next < old_count) {
		cbox_text_free(&old[next++].json);
	}
	free(old);
}

void cbox_rows_dismiss(cbox_rows *rows, const char *id)
{
	const cbox_item *item = cbox_catalog_find(&rows->catalog, id);

	if (item != NULL) {
		cbox_row *row = &rows->items[item - rows->catalog.items];

		row->is_dismissed = true;
		row->serial = ++rows->serial;
	}
}

void cbox_rows_add_json(const cbox_rows *rows, uint64_t after, cbox_text *out)
{
	const char *separator = "";
	size_t count = 0;

	cbox_text_puts(out, "\"fields\":[\"dismissed\"");
	for (size_t i = 0; i < CBOX_COUNT(fields); i++) {
		cbox_text_printf(out, ",\"%s\"", fields[i]);
	}
	cbox_text_puts(out, "],\"rows\":[");
	for (size_t i = 0; i < rows->catalog.count; i++) {
		const cbox_row *row = &rows->items[i];

		count += row->json.size > 0;
		if (row->json.size > 0 && row->serial > after) {
			cbox_text_puts(out, separator);
			cbox_text_puts(out, row->is_dismissed ? "[true" : "[false");
			cbox_text_add(out, cbox_text_str(&row->json));
			cbox_text_puts(out, "]");
			separator = ",";
		}
	}
	cbox_text_printf(out, "],\"count\":%zu,\"serial\":%" PRIu64, count, rows->serial);
}

void cbox_rows_free(cbox_rows *rows)
{
	for (size_t i = 0; i < rows->catalog.count; i++) {
		cbox_text_free(&rows->items[i].json);
	}
	free(rows->items);
	cbox_catalog_close(&rows->catalog);
}
