/*
 * A slot for the threads that are not PHP's, in a host that starts threads for
 * PHP. A crash on one of them belongs to no unit, and may come when PHP has no thread at all.
 */
#ifndef CBOX_SPARE_H
#define CBOX_SPARE_H

#include "ext/globals.h"

/* Only its journal and its incident are in use. It is not on the list of threads. */
extern cbox_thread cbox_spare;

/* Walks over all that may hold a slot: the spare, and then as cbox_threads_next_sigsafe() does. */
static inline cbox_thread *cbox_holders_next_sigsafe(const cbox_thread *holder)
{
	return holder == NULL ? &cbox_spare : cbox_threads_next_sigsafe(holder != &cbox_spare ? holder : NULL);
}

/* Takes the slot, or another if the user has changed or the file has gone. */
void cbox_spare_check(void);

/* For a forked child, or after the slot is closed. */
void cbox_spare_forget(void);

#endif
