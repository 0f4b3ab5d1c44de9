/* Decides whose slot a fatal signal goes into, whether it is a new crash, and when it has been survived. */
#ifndef CBOX_INCIDENT_H
#define CBOX_INCIDENT_H

#include "ext/crash/recorder.h"

/* The crash that a slot holds. */
typedef struct {
	_Atomic int64_t recorded_ns; /* 0 if it holds none. */
	_Atomic pid_t thread_id;     /* That got the signal. */
	_Atomic bool is_final;	     /* No handler of the program's follows ours. */
} cbox_incident;

/* Returns true if a slot now holds this signal. It fills in the crash's thread. */
bool cbox_incident_record_sigsafe(cbox_crash *crash, bool is_final);

/* The calling thread's signal was dealt with, so it was no crash. */
void cbox_incident_retract_sigsafe(void);

/* PHP code is running, so what was recorded before has been survived. Returns true if that withdrew a record. */
bool cbox_incident_expire(void);

/* Without us, another thread's crash would have ended the process before it could exit. This waits for that. */
void cbox_incident_await(void);

/* For a forked child, which has none of the other threads. */
void cbox_incident_forget(void);

#endif
