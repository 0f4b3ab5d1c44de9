/* Turns what a dead process left in its slot into a record. */
#ifndef CBOX_REMAINS_H
#define CBOX_REMAINS_H

#include "spool.h"

/*
 * Publishes what the locked slot file `fd` holds, if anything, and marks it
 * empty. Returns 0 if the slot can be reused. Otherwise it is untouched, and
 * the result and *problem are as for cbox_store_read().
 */
CBOX_MUST_CHECK int cbox_remains_publish(cbox_spool *spool, int fd, const char **problem);

#endif
