/* Cleaning up after a fatal error, which leaves C code by longjmp(). */
#ifndef CBOX_ATTEMPT_H
#define CBOX_ATTEMPT_H

#include <php.h>

/* False after a fatal error, which the caller passes on with zend_bailout() once it has cleaned up. */
static inline bool cbox_attempt(void (*call)(void *), void *argument)
{
	volatile bool returned = false;

	zend_try
	{
		call(argument);
		returned = true;
	}
	zend_end_try();
	return returned;
}

#endif
