/* Keeps this process attached to the right slot, across requests, forks and changes of user. */
#ifndef CBOX_PROCESS_H
#define CBOX_PROCESS_H

#include "spool/base.h"

void cbox_process_startup(void);
void cbox_process_shutdown(void);
void cbox_process_begin_request(void);

/* False in a master that has served no request, and while it preloads. */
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
void cbox_process_interrupt_sigsafe(void);

#endif
