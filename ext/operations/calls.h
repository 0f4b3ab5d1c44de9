/* A call of a wrapped function, as an operation. */
#ifndef CBOX_CALLS_H
#define CBOX_CALLS_H

#include "ext/hooks/wrap.h"
#include "ext/operations/operation.h"

/* Each of these is called only while its operation is on. */
typedef struct cbox_invocation cbox_invocation;
typedef void (*cbox_timing)(cbox_invocation *call);

struct cbox_invocation {
	cbox_op op;
	zif_handler original;
	zend_execute_data *frame;
	zval *result;
};

/* Runs the function itself. It takes a cbox_invocation. */
void cbox_invocation_proceed(void *call);

/* Argument `number`, from 1, if it has this type. Otherwise NULL: the function will refuse or convert it. */
zval *cbox_invocation_argument(const cbox_invocation *call, uint32_t number, uint8_t type);

/* Times the call, with the phases of any connect that it makes through PHP's streams. */
void cbox_time_connect(cbox_invocation *call);

/* The same, but a call with no arguments only makes an object. */
void cbox_time_constructor(cbox_invocation *call);

/* The same, and it notes the driver. */
void cbox_time_pdo(cbox_invocation *call);

/* Times a call that is all TLS. */
void cbox_time_crypto(cbox_invocation *call);

#endif
