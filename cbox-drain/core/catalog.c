#include "core/catalog.h"

#include <errno.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "core/message.h"
#include "spool/pending.h"

static void add_area(cbox_catalog *catalog, cbox_spool *spool, cbox_area area)
{
	cbox_entries entries;

	if (!cbox_spool_check(spool, cbox_store_list(spool, area, CBOX_KIND_ANY, &entries), "list the records")) {
		return;
	}
	catalog->items = cbox_need(reallocarray(catalog->items, catalog->count + entries.count + 1, sizeof(cbox_item)));
	for (size_t i = 0; i < entries.count; i++) {
		catalog->items[catalog->count++] = (cbox_item){.entry = entries.items[i], .spool = spool, .area = area};
	}
	free(entries.items);
}

static int compare_items(const void *a, const void *b)
{
	const cbox_item *left = a;
	const cbox_item *right = b;
	const int order = cbox_entry_compare(&left->entry, &right->entry);

	return order != 0 ? order : (int)left->area - (int)right->area;
}

/* A record that is delivered between the two listings is in both. */
static void sort_without_repeats(cbox_catalog *catalog)
{
	size_t kept = 1;

	qsort(catalog->items, catalog->count, sizeof(cbox_item), compare_items);
	for (size_t i = 1; i < catalog->count; i++) {
		if (cbox_entry_compare(&catalog->items[i].entry, &catalog->items[kept - 1].entry) != 0) {
			catalog->items[kept++] = catalog->items[i];
		}
	}
	catalog->count = kept;
}

void cbox_catalog_open(cbox_catalog *catalog, cbox_spools *spools)
{
	*catalog = (cbox_catalog){.spools = spools};
	for (size_t i = 0; i < spools->count; i++) {
		cbox_spool *spool = &spools->open[i];

		/* A drain that holds the lock has reported the drops itself. */
		if (cbox_pending_lock(spool, false) == 0) {
			cbox_spool_check(spool, cbox_pending_report_drops(spool), "report dropped records");
			cbox_pending_unlock(spool);
		}
		cbox_spool_check(spool, cbox_store_tidy(spool, CBOX_HISTORY), "tidy history/");
		add_area(catalog, spool, CBOX_PENDING);
		add_area(catalog, spool, CBOX_HISTORY);
	}
	if (catalog->count > 0) {
		sort_without_repeats(catalog);
	}
}

void cbox_catalog_close(cbox_catalog *catalog)
{
	free(catalog->items);
	free(catalog->buffer.bytes);
}

bool cbox_catalog_load(cbox_catalog *catalog, cbox_item *item, const cbox_filter *filter, cbox_record *out)
{
	if (item->is_unusable || !cbox_filter_may_take(filter, &item->entry)) {
		return false;
	}

	int rc = cbox_store_load(item->spool, item->area, &item->entry, &catalog->buffer, out);
	if (rc == -ENOENT) {
		item->area = item->area == CBOX_PENDING ? CBOX_HISTORY : CBOX_PENDING;
		rc = cbox_store_load(item->spool, item->area, &item->entry, &catalog->buffer, out);
	}
	item->is_unusable = rc < 0;
	return rc == 0 && cbox_filter_takes(filter, out);
}

cbox_item *cbox_catalog_find(const cbox_catalog *catalog, const char *prefix)
{
	const size_t size = strlen(prefix);
	cbox_item *found = NULL;
	size_t matches = 0;

	for (size_t i = 0; i < catalog->count; i++) {
		char id[2 * CBOX_ID_SIZE + 1];

		cbox_hex_encode(id, catalog->items[i].entry.id, CBOX_ID_SIZE);
		if (strncasecmp(id, prefix, size) == 0) {
			found = &catalog->items[i];
			matches++;
		}
	}

	if (matches > 1) {
		cbox_fail("%zu records have an id that starts with %s: give more of it", matches, prefix);
	} else if (matches == 0) {
		char what[64];

		*stpncpy(stpcpy(what, "no record "), prefix, (size_t)2 * CBOX_ID_SIZE) = '\0';
		cbox_catalog_report(catalog, cbox_fail, what);
	}
	return matches == 1 ? found : NULL;
}

const cbox_item *cbox_catalog_load_named(cbox_catalog *catalog, const char *id, const cbox_filter *filter,
					 cbox_record *record)
{
	cbox_item *item = cbox_catalog_find(catalog, id);

	if (item != NULL && !cbox_catalog_load(catalog, item, filter, record)) {
		cbox_fail("record %s %s", id,
			  item->is_unusable ? "cannot be read" : "does not match the options given");
		return NULL;
	}
	return item;
}

void cbox_catalog_report(const cbox_catalog *catalog, void (*say)(const char *format, ...), const char *what)
{
	const cbox_text *places = &catalog->spools->places;

	say("%s for uid %u in %.*s", what, geteuid(), (int)places->size, places->bytes);
}
