/* Every record in pending and history, oldest first, for the commands that look records up. */
#ifndef CBOX_DRAIN_CATALOG_H
#define CBOX_DRAIN_CATALOG_H

#include "core/filter.h"
#include "core/spools.h"

typedef struct {
	cbox_entry entry;
	cbox_spool *spool;
	cbox_area area;
	bool is_unusable;
} cbox_item;

typedef struct {
	const cbox_spools *spools;
	cbox_item *items;
	size_t count;
	size_t *by_id; /* Indexes of the items, from the first search for an id on. */
	cbox_buffer buffer;
} cbox_catalog;

/* Never waits for a drain. */
void cbox_catalog_open(cbox_catalog *catalog, cbox_spools *spools);
void cbox_catalog_close(cbox_catalog *catalog);

/*
 * True if the item can be read and `filter` takes it. *out holds until the
 * next load. Follows a record that a drain has moved meanwhile.
 */
CBOX_MUST_CHECK bool cbox_catalog_load(cbox_catalog *catalog, cbox_item *item, const cbox_filter *filter,
				       cbox_record *out);

/* The same, but *out may be no more than cbox_summary_read() gives. */
CBOX_MUST_CHECK bool cbox_catalog_peek(cbox_catalog *catalog, cbox_item *item, const cbox_filter *filter,
				       cbox_record *out);

/* "pending", "history" or "rejected". */
const char *cbox_item_state(const cbox_item *item);

/* The one item whose id starts with `prefix`, in any letter case. Otherwise NULL, after cbox_fail(). */
cbox_item *cbox_catalog_find(cbox_catalog *catalog, const char *prefix);

/* Finds and loads a record, or returns NULL after cbox_fail(). */
const cbox_item *cbox_catalog_load_named(cbox_catalog *catalog, const char *id, const cbox_filter *filter,
					 cbox_record *record);

/* Passes "<what> for uid <uid> in <directories>" to cbox_note() or cbox_fail(). */
void cbox_catalog_report(const cbox_catalog *catalog, void (*say)(const char *format, ...), const char *what);

#endif
