#include "process_calls.h"

#include "ext/globals.h"
#include "ext/hooks/wrap.h"
#include "ext/process/process.h"

/* The kernel refuses a new user namespace to a process with more than one thread. */
static void around_unshare(const cbox_wrapped *self, INTERNAL_FUNCTION_PARAMETERS)
{
	cbox_ticker_stop(&CBOX_G(ticker));
	self->original(INTERNAL_FUNCTION_PARAM_PASSTHRU);
	cbox_ticker_resume(&CBOX_G(ticker));
}

static void after_setuid(const cbox_wrapped *self, INTERNAL_FUNCTION_PARAMETERS)
{
	self->original(INTERNAL_FUNCTION_PARAM_PASSTHRU);
	cbox_process_check(cbox_clock_ns(CLOCK_MONOTONIC));
}

/* The process goes on as another program, which frees the slot. That is no death. */
static void around_exec(const cbox_wrapped *self, INTERNAL_FUNCTION_PARAMETERS)
{
	cbox_journal_suspend_unit();
	self->original(INTERNAL_FUNCTION_PARAM_PASSTHRU);
	cbox_journal_unit();
}

/* Laravel's queue worker kills itself when a job times out. That stack need not be 100 ms old. */
static void before_kill(const cbox_wrapped *self, INTERNAL_FUNCTION_PARAMETERS)
{
	const zval *pid = ZEND_CALL_ARG(execute_data, 1);

	if (CBOX_G(unit).handle != 0 && ZEND_NUM_ARGS() > 0 && Z_TYPE_P(pid) == IS_LONG &&
	    (Z_LVAL_P(pid) <= 0 || Z_LVAL_P(pid) == CBOX_G(stamp).pid)) {
		cbox_witness_note((cbox_site){execute_data, NULL}, cbox_clock_ns(CLOCK_MONOTONIC));
		cbox_witness_expire();
	}
	self->original(INTERNAL_FUNCTION_PARAM_PASSTHRU);
}

void cbox_process_calls_wrap(void)
{
	cbox_wrap("pcntl_exec", around_exec, NULL);
	cbox_wrap("posix_kill", before_kill, NULL);
	cbox_wrap("pcntl_unshare", around_unshare, NULL);
	cbox_wrap("posix_setuid", after_setuid, NULL);
	cbox_wrap("posix_seteuid", after_setuid, NULL);
}
