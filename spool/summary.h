/* Reads just enough of a record to list it, in a time that hardly depends on its size. */
#ifndef CBOX_SUMMARY_H
#define CBOX_SUMMARY_H

#include "store.h"

/*
 * As cbox_store_read(), but a death comes without its breadcrumbs, and a
 * profile without its tree and operations. The checksum is not verified, so
 * values may be wrong, though every index is in range: never deliver the result.
 *
 * False if anything is amiss. Reading the whole record then says what.
 */
CBOX_MUST_CHECK bool cbox_summary_read(cbox_spool *spool, cbox_area area, const cbox_entry *entry, cbox_buffer *buffer,
				       cbox_record *out);

#endif
