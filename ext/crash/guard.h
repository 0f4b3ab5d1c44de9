/* Runs a step of the crash handler that may fault or hang, and comes back either way. One thread at a time. */
#ifndef CBOX_GUARD_H
#define CBOX_GUARD_H

#include <stdbool.h>

/*
 * Returns true if the step ran to its end. `signal` must be unblocked and lead
 * to our handler: it marks the deadline. With no timer to be had, the step is skipped.
 */
bool cbox_guard_run_sigsafe(void (*step)(void *), void *argument, int signal);

/* The handler calls this first. It does not return if this thread is inside a step. */
void cbox_guard_escape_sigsafe(void);

#endif
