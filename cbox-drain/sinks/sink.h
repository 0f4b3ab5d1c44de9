/* Where a drain's lines go. */
#ifndef CBOX_DRAIN_SINK_H
#define CBOX_DRAIN_SINK_H

#include "spool/base.h"

typedef struct cbox_sink cbox_sink;

struct cbox_sink {
	/*
	 * `line` is one logs request and its newline. True means that the receiver
	 * has it. False follows a cbox_fail(), and leaves its records pending.
	 */
	bool (*send)(cbox_sink *sink, cbox_str line);
};

/* A line counts once it is written and, for a file, synced. */
cbox_sink cbox_sink_stdout(void);

#endif
