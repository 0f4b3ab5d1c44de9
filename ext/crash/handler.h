/*
 * The handler for fatal signals. It has the crash recorded, and then lets
 * happen whatever would have happened without it.
 */
#ifndef CBOX_HANDLER_H
#define CBOX_HANDLER_H

#include <stdbool.h>

/* Installs it for the process. Later calls only take back signals that were reset to the default. */
void cbox_crash_arm(void);

/* With cbox_threads_lock() held. */
void cbox_crash_disarm(void);
bool cbox_crash_is_armed(void);

/* False if a later handler has taken the place of ours for SIGSEGV or SIGBUS. */
bool cbox_crash_catches_faults(void);

/* For a forked child. */
void cbox_crash_adopt_child(void);

/* PHP code is running, so a signal recorded before this was survived, and its record is withdrawn. */
void cbox_crash_note_alive(void);

#endif
