/* One OTLP logs request, as a line of JSON that grows a record at a time. */
#ifndef CBOX_DRAIN_BATCH_H
#define CBOX_DRAIN_BATCH_H

#include "core/text.h"

/* With the newline. The Collector's file receiver reads no more by default. */
#define CBOX_LINE_BYTES ((size_t)1 << 20)

/* Start with zeros. */
typedef struct {
	bool with_stacks;
	bool moves_late_times; /* To now, with the true time in an attribute. */
	cbox_text line;
	size_t count;
	cbox_stamp stamp; /* Of the last record. */
} cbox_batch;

/* True if a receiver might refuse this time as too old, or as in the future. */
bool cbox_time_is_late(uint64_t time_ns);

void cbox_batch_reset(cbox_batch *batch);

/* False, with the batch as it was, if the line is full. An empty batch takes any record. */
CBOX_MUST_CHECK bool cbox_batch_add(cbox_batch *batch, const cbox_record *record);

/* Closes a batch that is not empty, and returns its line. */
cbox_str cbox_batch_finish(cbox_batch *batch);

void cbox_batch_free(cbox_batch *batch);

#endif
