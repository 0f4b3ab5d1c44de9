/* Writes a crash into the slot. */
#ifndef CBOX_RECORDER_H
#define CBOX_RECORDER_H

#include <signal.h>
#include <stdbool.h>
#include <ucontext.h>

#include "ext/process/threads.h"
#include "spool/slot.h"

typedef struct {
	const siginfo_t *info;
	ucontext_t *context;
	cbox_thread *holder; /* Of the slot that it goes into. */
	bool on_php_thread;  /* That is the thread that crashed. */
	bool is_fatal;	     /* Nothing can save the process, so its descriptors are ours to close. */
} cbox_crash;

/* During a visit. Works in stages, the surest first. One that faults or hangs leaves the earlier ones. */
void cbox_recorder_write_sigsafe(cbox_crash *crash);

/* The process has survived, so this was no crash. Accepts NULL. */
void cbox_recorder_retract_sigsafe(cbox_slot *slot);

#endif
