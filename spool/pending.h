/* A record's life: into pending/ within the bounds, on to history/, and back. */
#ifndef CBOX_PENDING_H
#define CBOX_PENDING_H

#include "store.h"

/*
 * Adds a record, whole or not at all. Adding one that is already in the spool
 * does nothing. Returns -ENOBUFS if its kind is at a limit. A caller that
 * gives up on the record calls cbox_pending_count_drop().
 */
CBOX_MUST_CHECK int cbox_pending_add(cbox_spool *spool, const cbox_record *record);

void cbox_pending_count_drop(cbox_spool *spool, cbox_kind kind, uint64_t count);

/*
 * Takes the lock that a drain holds from reading a batch until it has
 * delivered it. Without `wait`, returns -EWOULDBLOCK if another has it.
 */
CBOX_MUST_CHECK int cbox_pending_lock(cbox_spool *spool, bool wait);
void cbox_pending_unlock(cbox_spool *spool);

/* Under the lock: moves a record that has been read, and has reached its receiver, to history. */
CBOX_MUST_CHECK int cbox_pending_deliver(cbox_spool *spool, const cbox_entry *entry);

/* Under the lock: moves a record that its receiver will not take to history, marked as rejected. */
CBOX_MUST_CHECK int cbox_pending_reject(cbox_spool *spool, const cbox_entry *entry);

/* Under the lock: moves a record that has been read from history back, unmarked. The bounds do not refuse it. */
CBOX_MUST_CHECK int cbox_pending_requeue(cbox_spool *spool, const cbox_entry *entry);

/* Under the lock: turns the drops counted since the last call into `dropped` records. */
CBOX_MUST_CHECK int cbox_pending_report_drops(cbox_spool *spool);

/* Sets the counters of `kind` (or CBOX_KIND_ANY) from the directory. Drains do this, under the lock. */
CBOX_MUST_CHECK int cbox_pending_recount(cbox_spool *spool, cbox_kind kind);

#endif
