/* Spools a slow unit. */
#ifndef CBOX_SLOW_H
#define CBOX_SLOW_H

#include "spool/record.h"

/* A record that found no free descriptor. It borrows the unit's data, which lasts until the next unit begins. */
typedef struct {
	bool is_held;
	cbox_record record;
	cbox_stamp stamp;
} cbox_slow;

/* Spools the unit that has just closed. */
void cbox_slow_spool(void);

/* Gives a held record its last try: before the next unit, or once the request's files are closed. */
void cbox_slow_settle(void);

#endif
