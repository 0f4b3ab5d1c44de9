/* The spools that a command reads: the one under --dir, or else the default and the fallback. */
#ifndef CBOX_DRAIN_SPOOLS_H
#define CBOX_DRAIN_SPOOLS_H

#include "core/text.h"

typedef struct {
	cbox_spool open[2];
	size_t count;
	cbox_text places; /* Every directory that was tried, for people. */
} cbox_spools;

/*
 * Opens them, turns what dead processes left into records, and clears strays
 * out of pending/. A missing spool is left out; so is one that cannot be
 * used, through cbox_fail(). `dir` may be NULL.
 */
void cbox_spools_open(cbox_spools *spools, const char *dir);

/* Closes them and opens what is there now, without listing pending/: cbox_spool_tidy() is left to the caller. */
void cbox_spools_reopen(cbox_spools *spools, const char *dir);
void cbox_spool_tidy(cbox_spool *spool);

void cbox_spools_close(cbox_spools *spools);

/* True if `rc` is no error. Otherwise fails with "<spool>: cannot <action>: <why>". */
bool cbox_spool_check(const cbox_spool *spool, int rc, const char *action);

/* Fails with the reason why the spool could not be opened. */
void cbox_spool_refuse(const cbox_spool *spool);

/* From now on a longer wait for the lock ends the process, with status 1. It holds no batch then. */
void cbox_spools_limit_lock_wait(unsigned seconds);

/* Waits for the pending lock. False if there is no pending/ to lock, or after cbox_fail(). */
CBOX_MUST_CHECK bool cbox_spool_lock(cbox_spool *spool);

#endif
