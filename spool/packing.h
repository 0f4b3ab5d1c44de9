/*
 * A trace's nodes and costs as variable-length numbers. Most are small, and
 * writing them in full is a third of what capturing a request costs.
 */
#ifndef CBOX_PACKING_H
#define CBOX_PACKING_H

#include "store.h"

/* Replaces the record's nodes and costs by their packed form, in `buffer`. Without memory they stay as they are. */
void cbox_record_pack(cbox_record *record, cbox_buffer *buffer);

/*
 * As cbox_record_decode() of the buffer's first `size` bytes, but packed nodes
 * and costs are spread out after those. Can also return -ENOMEM.
 */
CBOX_MUST_CHECK int cbox_record_unpack(cbox_buffer *buffer, size_t size, cbox_record *out, const char **problem);

#endif
