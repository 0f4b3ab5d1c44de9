/* Runs code that may fault or hang, and comes back either way. It relies on our signal handler. */
#ifndef CBOX_GUARD_H
#define CBOX_GUARD_H

#include <signal.h>
#include <stdbool.h>

/*
 * For the crash handler, one thread at a time. Returns true if the step ran to
 * its end. `signal` must be unblocked: it marks the deadline. With no timer to
 * be had, the step is skipped.
 */
bool cbox_guard_run_sigsafe(void (*step)(void *), void *argument, int signal);

/* For the ticker: the same against faults alone. */
void cbox_guard_try(void (*step)(void *), void *argument);

/* The handler calls this first. It does not return if the signal ends a step of this thread's. */
void cbox_guard_escape_sigsafe(const siginfo_t *info);

/* For a forked child, which has none of the other threads. */
void cbox_guard_forget(void);

#endif
