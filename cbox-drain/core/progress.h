/* How far long work has come, on stderr. Silent unless that is a terminal, and for the first half second. */
#ifndef CBOX_DRAIN_PROGRESS_H
#define CBOX_DRAIN_PROGRESS_H

#include "spool/base.h"

typedef struct {
	const char *what;
	size_t total;
	int64_t next_ns; /* 0 without a terminal. */
} cbox_progress;

/* Borrows `what`, such as "reading records". */
cbox_progress cbox_progress_start(const char *what, size_t total);

/* Cheap enough to call for every record. */
void cbox_progress_show(cbox_progress *progress, size_t done);

/* Wipes the line, if there is one. Call it before writing results; messages do so themselves. */
void cbox_progress_clear(void);

#endif
