/* The two traces that can run: the one that the program starts, and CBOX_TRACE's of the whole run. */
#ifndef CBOX_TRACER_H
#define CBOX_TRACER_H

#include "ext/tracer/trace.h"

typedef struct {
	cbox_trace *running; /* A list. */
	cbox_trace *requested;
	cbox_trace *whole_run;
} cbox_tracer;

/* Registers the observer if a setting or CBOX_TRACE asks for it, and takes that variable out of the environment. */
void cbox_tracer_startup(bool is_persistent);

bool cbox_tracer_is_registered(void);

/* NULL if traces can be made, or else why not. */
const char *cbox_tracer_obstacle(void);

/* NULL if there is no memory. */
cbox_trace *cbox_tracer_start(void);

/* The caller frees the trace. */
void cbox_tracer_stop(cbox_trace *trace);

void cbox_tracer_begin_request(void);

/* Spools the whole run's trace, and throws away one that the program never ended. */
void cbox_tracer_end_request(void);

void cbox_tracer_shutdown(void);

#endif
