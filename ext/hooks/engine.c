#include "engine.h"

#include "ext/globals.h"

#include <zend_exceptions.h>

#include "ext/crash/handler.h"
#include "ext/hooks/pcntl.h"
#include "ext/hooks/process_calls.h"
#include "ext/hooks/wrap.h"
#include "ext/operations/table.h"
#include "ext/process/hazard.h"
#include "ext/process/process.h"

static struct {
	__typeof__(zend_interrupt_function) interrupt;
	__typeof__(zend_throw_exception_hook) exception;
	__typeof__(zend_error_cb) error;
	__typeof__(zend_post_startup_cb) post_startup;
} next;

#define CHAIN(hook, saved, ours) ((saved) = (hook), (hook) = (ours))
/* A hook that someone put in front of ours is theirs to take out. */
#define UNCHAIN(hook, saved, ours) ((hook) = (hook) == (ours) ? (saved) : (hook))

static void on_interrupt(zend_execute_data *frame)
{
	cbox_crash_note_alive();
	cbox_process_catch_up();
	cbox_unit_poll(frame);
	if (next.interrupt != NULL) {
		cbox_pcntl_hold_during(next.interrupt, frame);
	}
}

/* A call that blocks and then throws is unwound before the VM looks at the interrupt. */
static void on_exception(zend_object *exception)
{
	cbox_unit_poll(EG(current_execute_data));
	if (next.exception != NULL) {
		next.exception(exception);
	}
}

/* The same for a fatal error, a time-out included. */
static void on_error(int type, zend_string *file, const uint32_t line, zend_string *message)
{
	/* An error can come while a thread's globals are being made or freed. */
	if ((type & E_FATAL_ERRORS) != 0 && cbox_threads_current() != NULL) {
		cbox_unit_poll(EG(current_execute_data));
	}
	next.error(type, file, line, message);
}

/* By now every extension has its functions, and the JIT has not yet copied a handler's address. */
static zend_result on_post_startup(void)
{
	if (next.post_startup != NULL && next.post_startup() != SUCCESS) {
		return FAILURE;
	}
	/* In front of pcntl's and Excimer's: PHP code that they run overwrites the call that just ended. */
	CHAIN(zend_interrupt_function, next.interrupt, on_interrupt);
	cbox_hazard_watch();
	cbox_process_calls_wrap();
	cbox_table_install();
	return SUCCESS;
}

void cbox_engine_hook(bool at_startup)
{
	CHAIN(zend_throw_exception_hook, next.exception, on_exception);
	CHAIN(zend_error_cb, next.error, on_error);
	if (at_startup) {
		CHAIN(zend_post_startup_cb, next.post_startup, on_post_startup);
	} else {
		CHAIN(zend_interrupt_function, next.interrupt, on_interrupt);
		cbox_hazard_watch();
	}
}

void cbox_engine_unhook(void)
{
	UNCHAIN(zend_interrupt_function, next.interrupt, on_interrupt);
	UNCHAIN(zend_throw_exception_hook, next.exception, on_exception);
	UNCHAIN(zend_error_cb, next.error, on_error);
	cbox_hazard_unwatch();
	cbox_table_remove();
	cbox_wrap_reset();
}
