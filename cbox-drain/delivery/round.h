/*
 * One pass over pending records: to a sink a batch at a time, and then to history.
 *
 * A batch that is refused is halved until the record at fault stands alone. That
 * record is rejected only if the receiver takes another one in the same round.
 */
#ifndef CBOX_DRAIN_ROUND_H
#define CBOX_DRAIN_ROUND_H

#include "core/options.h"
#include "otlp/batch.h"
#include "sinks/sink.h"

typedef struct cbox_suspect cbox_suspect;

/* Start with `options`, `sink` and zeros. */
typedef struct {
	const cbox_options *options;
	cbox_sink *sink;
	cbox_outcome outcome; /* Anything but CBOX_SEND_TAKEN has ended the round. */
	int64_t taken;
	unsigned refusals;
	bool moves_late_times; /* The receiver was seen to need this. */
	cbox_suspect *suspects;
	cbox_batch batch;
	cbox_buffer buffer;
} cbox_round;

/* True if it came to the end of this spool's records. */
bool cbox_round_drain(cbox_round *round, cbox_spool *spool);

/* Settles the records that were refused, reports a failure and frees the round. The spools are still open. */
cbox_outcome cbox_round_finish(cbox_round *round);

#endif
