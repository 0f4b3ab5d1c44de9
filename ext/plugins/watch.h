/* The plugins' observer. It is on only the functions that one of them may have named. */
#ifndef CBOX_WATCH_H
#define CBOX_WATCH_H

#include "ext/plugins/shield.h"
#include "spool/store.h"

typedef struct {
	bool wants_all;
	uint8_t filter[128];
	cbox_buffer passed_over; /* Of zend_function *: PHP has asked about these, and will not again. */
	size_t passed_over_count;
	HashTable calls;   /* Those that wait for a leave callback, by frame. */
	cbox_shield guard; /* Around a plugin's own shutdown function, destructor or autoloader. */
} cbox_watch;

/* Only at start-up, and after the tracer's observer, whose calls then enclose these. */
void cbox_watch_startup(void);
void cbox_watch_begin(void);
void cbox_watch_end(void);

/* A plugin has named "function" or "class::method", in lower case. NULL stands for any function. */
void cbox_watch_want(const zend_string *name);

#endif
