/* The unit of work: a request, a job, a command. At most one is open in each thread. */
#ifndef CBOX_UNIT_H
#define CBOX_UNIT_H

#include <php.h>

#include "ext/process/threads.h"
#include "spool/format.h"

/* What a caller can say about a unit. Zeros leave things as they are. */
typedef struct {
	cbox_unit_type type;
	bool unsampled;
	bool unprofiled;
	zend_long period_us;
	zend_long max_depth;
	uint8_t trace_flags;
	uint8_t trace_id[16];
	uint8_t span_id[8];
	cbox_str name;
} cbox_context;

typedef struct {
	zend_long handle; /* 0 if none is open; the other fields then describe the last one. */
	zend_long last_handle;
	bool awaits_adoption;
	int64_t began_ns;
	zend_long slow_ms;
	const char *why_unprofiled;
	uint32_t gc_runs_before;
	uint32_t gc_collected_before;
	cbox_unit facts;
} cbox_open_unit;

/* Opens a unit or adopts the automatic one, and returns its handle. */
zend_long cbox_unit_begin(const cbox_context *context);
void cbox_unit_begin_automatic(void);

/* Applies the name and the ids to the open unit, if there is one. */
void cbox_unit_annotate(const cbox_context *context);

/* Answers a pending tick. `frame` is where the VM stands. */
void cbox_unit_poll(const zend_execute_data *frame);

/*
 * Closes the open unit, and spools it if it was slow. Its facts and the
 * sampler's data stay until the next begins. With `hands_over`, the caller
 * reports the CPU profile itself.
 */
void cbox_unit_finish(bool hands_over);

/* The engine undoes ini_set() before cbox_unit_end_request(), so this saves what that needs. */
void cbox_unit_keep_settings(void);
void cbox_unit_end_request(void);

/* For a forked child: the open unit is the parent's. */
void cbox_unit_forget(cbox_thread *thread);

#endif
