/* Puts our own handler in front of single internal functions. No other call is touched. */
#ifndef CBOX_WRAP_H
#define CBOX_WRAP_H

#include <php.h>

typedef struct cbox_wrapped cbox_wrapped;

/* Runs in place of the function, and calls self->original with the same arguments. */
typedef void (*cbox_wrapper)(const cbox_wrapped *self, INTERNAL_FUNCTION_PARAMETERS);

struct cbox_wrapped {
	cbox_wrapper wrapper;
	zif_handler original;
	const void *data;
};

/*
 * Wraps "function" or "Class::method", and the copies of a method that internal
 * subclasses hold. Returns false if there is no such function. Only at start-up.
 */
bool cbox_wrap(const char *name, cbox_wrapper wrapper, const void *data);

void cbox_wrap_reset(void);

#endif
