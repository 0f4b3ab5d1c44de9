/*
 * Keeps a recent stack in the slot while a unit is open. A process that is
 * killed runs no handler, so this is all that will be known of it.
 */
#ifndef CBOX_WITNESS_H
#define CBOX_WITNESS_H

#include "ext/sampler/ticker.h"
#include "ext/stack/walk.h"

typedef struct {
	_Atomic bool is_writing; /* PHP's thread and the ticker take turns, and neither waits. */
	int64_t stack_due_ns;	 /* PHP's thread's. */

	/* The ticker's: what the stack that it last copied was a picture of. */
	int64_t copied_tick_ns;
	const zend_execute_data *copied_frame;
} cbox_witness;

/* On PHP's thread, as it answers a tick that fell at `site` and the VM stands at `frame`. */
void cbox_witness_on_answer(const cbox_tick *tick, cbox_site site, const zend_execute_data *frame, int64_t now_ns);

/* On PHP's thread: refreshes the stack now. */
void cbox_witness_note(cbox_site site, int64_t now_ns);

/* The next tick refreshes the stack. */
void cbox_witness_expire(void);

/* On the ticker's thread, at each tick. It copies the stack of a PHP thread that has stopped answering. */
void cbox_witness_on_tick(cbox_thread *thread, int64_t now_ns);

/* For the crash handler: waits a moment for a copy that is under way. None starts once the slot holds a crash. */
void cbox_witness_await_sigsafe(const cbox_witness *witness);

#endif
