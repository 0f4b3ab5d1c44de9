/* Writes a crash into the slot. */
#ifndef CBOX_RECORDER_H
#define CBOX_RECORDER_H

#include <signal.h>
#include <stdbool.h>
#include <ucontext.h>

typedef struct {
	const siginfo_t *info;
	ucontext_t *context;
	bool on_php_thread;
	bool is_fatal; /* Nothing can save the process, so its descriptors are ours to close. */
} cbox_crash;

/* Works in stages, the surest first. One that faults or hangs leaves the earlier ones. */
void cbox_recorder_write_sigsafe(cbox_crash *crash);

/* The process has survived, so this was no crash. */
void cbox_recorder_retract_sigsafe(void);

#endif
