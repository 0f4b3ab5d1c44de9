/* Keeps history/, damaged/ and tmp/ within their bounds. */
#ifndef CBOX_HISTORY_H
#define CBOX_HISTORY_H

#include "record.h"
#include "spool.h"

/* For a record that is never delivered: a trace or a capture. */
CBOX_MUST_CHECK int cbox_history_add(cbox_spool *spool, const cbox_record *record);

/*
 * Removes what was delivered too long ago. A kind that is over a limit loses
 * its oldest records, down to nine tenths of it. Every drain ends with this.
 */
CBOX_MUST_CHECK int cbox_history_trim(cbox_spool *spool);

/* The same, but it lists nothing unless the counters are over a limit or an hour has passed. */
CBOX_MUST_CHECK int cbox_history_trim_if_due(cbox_spool *spool);

#endif
