/* Keeps each of PHP's threads attached to the right slot, across requests, forks and changes of user. */
#ifndef CBOX_PROCESS_H
#define CBOX_PROCESS_H

#include "ext/process/threads.h"
#include "spool/base.h"

typedef struct {
	bool forked;
	int64_t due_ns;
	const char *trouble; /* Why the last claim failed. */
} cbox_checks;

void cbox_process_startup(void);
void cbox_process_shutdown(void);
void cbox_process_begin_request(void);

/* Gives back all that a thread took since its first request. It may be another, or one that has left already. */
void cbox_process_leave(cbox_thread *thread);

/* False in a master or a thread that has served no request, and while it preloads. */
bool cbox_process_is_active(void);

/* Takes another slot if the user has changed or, looking once a second, if this one has gone. */
void cbox_process_check(int64_t now_ns);

/* At a safe point of the VM: a forked child takes its own slot. One that only runs exec() never pays for it. */
void cbox_process_catch_up(void);

/* For a crash with no slot. It is not async-signal-safe, so the handler guards it. */
void cbox_process_claim_slot(void);

#define CBOX_STATE_SIZE 128

/* Writes "ready" and returns true, or writes why no unit can be profiled. */
bool cbox_process_profiler_state(char out[CBOX_STATE_SIZE]);

/* "armed", "off" or "unavailable: …" */
const char *cbox_process_recorder_state(void);

/* Asks for a call of the interrupt hook at the VM's next safe point, unless that is a hazard. */
void cbox_process_interrupt_sigsafe(const cbox_thread *thread);

/* True if a SIGBUS at `address` came from a spool file that we have mapped. It will not come again. */
bool cbox_process_absorb_fault_sigsafe(const void *address);

#endif
