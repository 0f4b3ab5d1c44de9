/* cbox-drain requeue: history back to pending. */
#include "commands.h"
#include "core/catalog.h"
#include "core/message.h"
#include "spool/pending.h"

static void requeue(cbox_catalog *catalog, const cbox_filter *filter, const char *id)
{
	cbox_item *item = cbox_catalog_find(catalog, id);
	cbox_record record;

	if (item == NULL || !cbox_spool_check(item->spool, cbox_pending_lock(item->spool, true), "lock pending/")) {
		return;
	}
	if (!cbox_catalog_load(catalog, item, filter, &record)) {
		cbox_fail("record %s cannot be read", id);
	} else if (!cbox_kind_is_delivered(record.kind)) {
		cbox_fail("record %s is a %s, which is never delivered", id, cbox_kind_name(record.kind));
	} else if (item->area == CBOX_PENDING) {
		cbox_note("record %s is already pending", id);
	} else {
		cbox_spool_check(item->spool, cbox_pending_requeue(item->spool, &item->entry),
				 "move a record to pending/");
	}
	cbox_pending_unlock(item->spool);
}

void cbox_command_requeue(const cbox_options *options, cbox_spools *spools)
{
	cbox_catalog catalog;

	cbox_catalog_open(&catalog, spools);
	for (size_t i = 0; i < options->id_count; i++) {
		requeue(&catalog, &options->filter, options->ids[i]);
	}
	cbox_catalog_close(&catalog);
}
