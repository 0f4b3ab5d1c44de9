/* Where a drain's lines go. */
#ifndef CBOX_DRAIN_SINK_H
#define CBOX_DRAIN_SINK_H

#include "core/text.h"

typedef enum {
	CBOX_SEND_TAKEN,       /* The receiver has it. */
	CBOX_SEND_REFUSED,     /* The receiver objects to what is in it, and may take a part. */
	CBOX_SEND_UNAVAILABLE, /* It may work later. */
	CBOX_SEND_BROKEN,      /* It never will, in this process. */
} cbox_outcome;

typedef struct cbox_sink cbox_sink;

struct cbox_sink {
	/* `line` is one request and its newline. */
	cbox_outcome (*send)(cbox_sink *sink, cbox_str line);
	void (*close)(cbox_sink *sink); /* May be NULL. */
	void *state;
	bool is_piped; /* To a program, which may be writing to the terminal. */

	/* After any outcome but CBOX_SEND_TAKEN: why, for people, and the pause that the receiver asked for. */
	char problem[512];
	int64_t pause_ns;
	/* After CBOX_SEND_TAKEN: how many items the receiver says that it threw away. */
	int64_t discarded;
};

/* Sets `problem`, and returns `outcome`. */
cbox_outcome cbox_sink_problem(cbox_sink *sink, cbox_outcome outcome, const char *format, ...) CBOX_PRINTF(3);

void cbox_sink_close(cbox_sink *sink);

/* A line counts once it is written and, for a file, synced. */
cbox_sink cbox_sink_stdout(void);

/* Call before giving up root: the sink reads the end of its file, which the other user may not open. */
void cbox_sink_stdout_prepare(void);

/* Like cbox_sink_stdout(), but then it waits for a line on stdin: `ok` or `reject`. */
cbox_sink cbox_sink_acknowledged(void);

/* What is sent: OTLP's word for logs and metrics. */
typedef struct {
	const char *infix; /* Of its own OTEL_EXPORTER_OTLP_ variables. */
	const char *path;
	const char *rejected_key; /* In a partialSuccess. */
} cbox_signal;

extern const cbox_signal cbox_signal_logs;
extern const cbox_signal cbox_signal_metrics;

/* POSTs to `flag`, the value of --endpoint. Exits on a usage error. */
cbox_sink cbox_sink_http(const char *flag, const cbox_signal *signal);

#endif
