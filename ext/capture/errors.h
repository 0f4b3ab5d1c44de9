/* The PHP errors of a captured request, and what its plugins did wrong. */
#ifndef CBOX_ERRORS_H
#define CBOX_ERRORS_H

#include <php.h>

#include "spool/base.h"

typedef struct {
	HashTable rows; /* By all that is in them, so that a repeat only counts. */
	uint32_t count;
	uint32_t left_out;
} cbox_errors;

void cbox_errors_startup(void);
void cbox_errors_begin(void);

/* It goes to the plugin that is running, if one is. `file` may be NULL. */
void cbox_errors_add(const char *level, cbox_str message, const zend_string *file, uint32_t line);

/* Makes the list, and frees the rest. */
void cbox_errors_end(zval *list);

#endif
