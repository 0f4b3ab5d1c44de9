/* Tells the running traces what the engine does. */
#ifndef CBOX_OBSERVER_H
#define CBOX_OBSERVER_H

#include "ext/tracer/trace.h"

/* Only at start-up. From then on every call pays a little, traced or not. */
void cbox_observer_register(void);

void cbox_observer_attach(cbox_trace *trace);
void cbox_observer_detach(cbox_trace *trace);

/* Nothing that happens until cbox_observer_resume(), which takes the result, is in any trace. */
cbox_trace *cbox_observer_pause(void);
void cbox_observer_resume(cbox_trace *paused);

void cbox_observer_shutdown(void);

/* Ends the tag that `frame` has open, if any, and opens `name` unless that is NULL. */
void cbox_observer_tag(const zend_execute_data *frame, const cbox_str *name);

#endif
