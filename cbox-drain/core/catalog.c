#include "core/catalog.h"

#include <errno.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "core/message.h"
#include "spool/pending.h"
#include "spool/summary.h"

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
	free(catalog->by_id);
	free(catalog->buffer.bytes);
}

bool cbox_catalog_load(cbox_catalog *catalog, cbox_item *item, const cbox_filter *filter, cbox_record *out)
{
	static const struct {
		cbox_area area;
		bool is_rejected;
	} places[] = {{CBOX_PENDING, false}, {CBOX_HISTORY, false}, {CBOX_HISTORY, true}};

	if (item->is_unusable || !cbox_filter_may_take(filter, &item->entry)) {
		return false;
	}

	int rc = cbox_store_load(item->spool, item->area, &item->entry, &catalog->buffer, out);
	for (size_t i = 0; i < CBOX_COUNT(places) && rc == -ENOENT; i++) {
		item->area = places[i].area;
		item->entry.is_rejected = places[i].is_rejected;
		rc = cbox_store_load(item->spool, item->area, &item->entry, &catalog->buffer, out);
	}
	item->is_unusable = rc < 0;
	return rc == 0 && cbox_filter_takes(filter, out);
}

bool cbox_catalog_peek(cbox_catalog *catalog, cbox_item *item, const cbox_filter *filter, cbox_record *out)
{
	if (cbox_filter_may_take(filter, &item->entry) &&
	    cbox_summary_read(item->spool, item->area, &item->entry, &catalog->buffer, out)) {
		return cbox_filter_takes(filter, out);
	}
	return cbox_catalog_load(catalog, item, filter, out);
}

const char *cbox_item_state(const cbox_item *item)
{
	return item->area == CBOX_HISTORY && item->entry.is_rejected ? "rejected" : cbox_area_name(item->area);
}

static int compare_ids(const void *a, const void *b, void *context)
{
	const cbox_item *items = context;

	return memcmp(items[*(const size_t *)a].entry.id, items[*(const size_t *)b].entry.id, CBOX_ID_SIZE);
}

static void sort_by_id(cbox_catalog *catalog)
{
	catalog->by_id = cbox_allocate(catalog->count, sizeof(*catalog->by_id));
	for (size_t i = 0; i < catalog->count; i++) {
		catalog->by_id[i] = i;
	}
	qsort_r(catalog->by_id, catalog->count, sizeof(*catalog->by_id), compare_ids, catalog->items);
}

static int compare_with_prefix(const cbox_catalog *catalog, size_t rank, const char *prefix)
{
	char id[2 * CBOX_ID_SIZE + 1];

	cbox_hex_encode(id, catalog->items[catalog->by_id[rank]].entry.id, CBOX_ID_SIZE);
	return strncasecmp(id, prefix, strlen(prefix));
}

cbox_item *cbox_catalog_find(cbox_catalog *catalog, const char *prefix)
{
	size_t first = 0;
	size_t matches = 0;

	if (catalog->by_id == NULL) {
		sort_by_id(catalog);
	}
	for (size_t end = catalog->count; first < end;) {
		const size_t middle = first + (end - first) / 2;

		if (compare_with_prefix(catalog, middle, prefix) < 0) {
			first = middle + 1;
		} else {
			end = middle;
		}
	}
	while (first + matches < catalog->count && compare_with_prefix(catalog, first + matches, prefix) == 0) {
		matches++;
	}

	if (matches > 1) {
		cbox_fail("%zu records have an id that starts with %s: give more of it", matches, prefix);
	} else if (matches == 0) {
		char what[64];

		*stpncpy(stpcpy(what, "no record "), prefix, (size_t)2 * CBOX_ID_SIZE) = '\0';
		cbox_catalog_report(catalog, cbox_fail, what);
	}
	return matches == 1 ? &catalog->items[catalog->by_id[first]] : NULL;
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
