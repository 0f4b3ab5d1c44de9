#include "calls.h"

#include "ext/globals.h"
#include "ext/operations/transports.h"

void cbox_invocation_proceed(void *call)
{
	const cbox_invocation *invocation = call;

	invocation->original(invocation->frame, invocation->result);
}

zval *cbox_invocation_argument(const cbox_invocation *call, uint32_t number, uint8_t type)
{
	if (number > ZEND_CALL_NUM_ARGS(call->frame)) {
		return NULL;
	}

	zval *argument = ZEND_CALL_ARG(call->frame, number);
	ZVAL_DEREF(argument);
	return Z_TYPE_P(argument) == type ? argument : NULL;
}

static cbox_operation *time_with_phases(cbox_invocation *call)
{
	cbox_operation *totals = cbox_operation_run(call->op, cbox_invocation_proceed, call);

	cbox_transports_let_go();
	return totals;
}

void cbox_time_connect(cbox_invocation *call)
{
	time_with_phases(call);
}

void cbox_time_constructor(cbox_invocation *call)
{
	if (ZEND_CALL_NUM_ARGS(call->frame) > 0) {
		time_with_phases(call);
	} else {
		cbox_invocation_proceed(call);
	}
}

/* Only a name from our own list is kept: the rest of a DSN can hold a password. */
static cbox_driver find_driver(const zval *dsn)
{
	const char *colon = dsn != NULL ? memchr(Z_STRVAL_P(dsn), ':', Z_STRLEN_P(dsn)) : NULL;

	for (cbox_driver driver = CBOX_DRIVER_OTHER + 1; colon != NULL && driver < CBOX_DRIVER_END; driver++) {
		if (cbox_str_equals((cbox_str){Z_STRVAL_P(dsn), (size_t)(colon - Z_STRVAL_P(dsn))},
				    cbox_str_of(cbox_driver_name(driver)))) {
			return driver;
		}
	}
	return CBOX_DRIVER_OTHER;
}

void cbox_time_pdo(cbox_invocation *call)
{
	cbox_operation *totals = time_with_phases(call);

	if (totals != NULL) {
		totals->drivers |= 1U << find_driver(cbox_invocation_argument(call, 1, IS_STRING));
	}
}

void cbox_time_crypto(cbox_invocation *call)
{
	cbox_operation *totals = cbox_operation_run(call->op, cbox_invocation_proceed, call);

	if (totals != NULL) {
		totals->phase_ns[CBOX_PHASE_TLS] = totals->total_ns;
		totals->known_phases = 1U << CBOX_PHASE_TLS;
	}
}
