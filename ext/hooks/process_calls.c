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

void cbox_process_calls_wrap(void)
{
	cbox_wrap("pcntl_unshare", around_unshare, NULL);
	cbox_wrap("posix_setuid", after_setuid, NULL);
	cbox_wrap("posix_seteuid", after_setuid, NULL);
}
