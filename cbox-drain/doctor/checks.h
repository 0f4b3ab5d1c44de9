/* The doctor's checks, in the order in which they run. Each uses what those before it learned. */
#ifndef CBOX_DRAIN_CHECKS_H
#define CBOX_DRAIN_CHECKS_H

#include "doctor/exam.h"

/* The calling user's directories. Runs the next two on each one that opens. */
void cbox_check_places(cbox_exam *exam);

/* What waits, what was dropped or damaged, and when a drain last ran. */
void cbox_check_records(cbox_exam *exam, cbox_spool *spool);

/* The processes that hold a slot, and the settings that they run with. */
void cbox_check_slots(cbox_exam *exam, cbox_spool *spool);

void cbox_check_other_users(cbox_exam *exam);

/* Running PHP processes that hold no slot here. */
void cbox_check_processes(cbox_exam *exam);

/* The php on PATH. */
void cbox_check_command_line(cbox_exam *exam);

/* Judges a process's profiler_status. Returns false if there is nothing to say. */
bool cbox_check_profiler(cbox_exam *exam, const char *who, const char *status);

#endif
