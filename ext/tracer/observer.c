#include "observer.h"

#include "ext/globals.h"

#include <stdatomic.h>
#include <zend_observer.h>

#include "ext/attempt.h"
#include "ext/stack/source.h"

#define EACH_TRACE(trace) for (cbox_trace * (trace) = CBOX_G(tracer).running; (trace) != NULL; (trace) = (trace)->next)

static struct {
	atomic_flag is_hooked;
	__typeof__(zend_compile_file) _Atomic file;
	__typeof__(zend_compile_string) _Atomic string;
} compile;

static zend_never_inline void enter_each(const zend_execute_data *frame, uint64_t key)
{
	EACH_TRACE (trace) {
		cbox_trace_enter(trace, frame, key);
	}
}

static zend_never_inline void leave_each(uintptr_t owner)
{
	EACH_TRACE (trace) {
		cbox_trace_leave(trace, owner);
	}
}

/* For such a trace a handler calls nothing, and so saves no registers. */
static zend_always_inline bool is_plain(const cbox_trace *trace)
{
	return EXPECTED(trace->next == NULL) && EXPECTED(trace->counters != NULL);
}

static zend_always_inline void enter(const zend_execute_data *frame, uint64_t (*key_of)(const zend_function *))
{
	cbox_trace *trace = CBOX_G(tracer).running;

	if (trace == NULL) {
		return;
	}
	if (is_plain(trace)) {
		cbox_trace_enter(trace, frame, key_of(frame->func));
	} else {
		enter_each(frame, key_of(frame->func));
	}
}

static void on_function(zend_execute_data *frame)
{
	enter(frame, cbox_function_key);
}

static void on_closure(zend_execute_data *frame)
{
	enter(frame, cbox_closure_key);
}

/* The script itself is a trace's root. */
static void on_code(zend_execute_data *frame)
{
	cbox_function_name name;

	if (CBOX_G(tracer).running != NULL && frame->prev_execute_data != NULL) {
		cbox_name_code(&name, frame);
		EACH_TRACE (trace) {
			cbox_trace_enter_named(trace, (uintptr_t)frame, &name);
		}
	}
}

static void on_return(zend_execute_data *frame, zval *result)
{
	cbox_trace *trace = CBOX_G(tracer).running;

	(void)result;
	if (trace == NULL) {
		return;
	}
	if (is_plain(trace)) {
		cbox_trace_leave(trace, (uintptr_t)frame);
	} else {
		leave_each((uintptr_t)frame);
	}
}

/* PHP compiles most calls of call_user_func() away, so a node for the rest would only mislead. */
static bool is_transparent(const zend_function *function)
{
	const zend_string *name = function->common.function_name;

	return function->type == ZEND_INTERNAL_FUNCTION && function->common.scope == NULL &&
	       (name == NULL || zend_string_equals_literal(name, "call_user_func") ||
		zend_string_equals_literal(name, "call_user_func_array") ||
		(strncmp(ZSTR_VAL(name), ZEND_STRL("web3tracer_")) == 0));
}

/* PHP asks once in a request for each function, so the answer must not depend on whether a trace is running. */
static zend_observer_fcall_handlers choose_handlers(zend_execute_data *frame)
{
	const zend_function *function = frame->func;

	if (cbox_tracer_obstacle() != NULL || is_transparent(function)) {
		return (zend_observer_fcall_handlers){NULL, NULL};
	}
	if (function->common.function_name == NULL) {
		return (zend_observer_fcall_handlers){on_code, on_return};
	}
	if (cbox_is_closure(function)) {
		zend_string_hash_val(function->op_array.filename);
		return (zend_observer_fcall_handlers){on_closure, on_return};
	}
	return (zend_observer_fcall_handlers){on_function, on_return};
}

static void on_fiber_switch(zend_fiber_context *from, zend_fiber_context *to)
{
	EACH_TRACE (trace) {
		cbox_trace_switch_fiber(trace, from, to);
	}
}

void cbox_observer_register(void)
{
	zend_observer_fcall_register(choose_handlers);
	zend_observer_fiber_switch_register(on_fiber_switch);
}

typedef struct {
	zend_file_handle *file;
	zend_string *source;
	const char *source_name;
	int mode;
	zend_op_array *result;
} compilation;

static void run_compiler(void *argument)
{
	compilation *job = argument;

	job->result = job->file != NULL ? compile.file(job->file, job->mode)
					: compile.string(job->source, job->source_name, job->mode);
}

/* The two calls have no frames, so two addresses on the C stack own them. */
static zend_op_array *trace_compiler(compilation *job, cbox_str file)
{
	cbox_function_name own;
	cbox_function_name shared;

	if (CBOX_G(tracer).running == NULL) {
		run_compiler(job);
		return job->result;
	}
	file = cbox_source_conceal_sigsafe(file);
	cbox_name_marker(&own, "(compile)", &file);
	cbox_name_marker(&shared, "(compile)", NULL);
	EACH_TRACE (trace) {
		if (trace->separates_compiling) {
			cbox_trace_enter_named(trace, (uintptr_t)&shared, &shared);
		}
		cbox_trace_enter_named(trace, (uintptr_t)&own, &own);
	}

	const bool returned = cbox_attempt(run_compiler, job);
	EACH_TRACE (trace) {
		cbox_trace_leave(trace, (uintptr_t)(trace->separates_compiling ? &shared : &own));
	}
	if (!returned) {
		zend_bailout();
	}
	return job->result;
}

static zend_op_array *on_compile_file(zend_file_handle *file, int type)
{
	const zend_string *path = file->opened_path != NULL ? file->opened_path : file->filename;
	compilation job = {.file = file, .mode = type};

	return trace_compiler(&job, cbox_str_of(path != NULL ? ZSTR_VAL(path) : NULL));
}

static zend_op_array *on_compile_string(zend_string *source, const char *name, zend_compile_position position)
{
	compilation job = {.source = source, .source_name = name, .mode = (int)position};

	return trace_compiler(&job, cbox_str_of(name));
}

/*
 * The compiler is hooked only now, to be in front of opcache. It stays hooked, since other threads may be inside,
 * and they see a hook only after what it calls.
 */
void cbox_observer_attach(cbox_trace *trace)
{
	trace->next = CBOX_G(tracer).running;
	CBOX_G(tracer).running = trace;
	if (!atomic_flag_test_and_set(&compile.is_hooked)) {
		compile.file = zend_compile_file;
		compile.string = zend_compile_string;
		zend_compile_file = on_compile_file;
		zend_compile_string = on_compile_string;
	}
}

void cbox_observer_detach(cbox_trace *trace)
{
	cbox_trace **link = &CBOX_G(tracer).running;

	while (*link != trace) {
		link = &(*link)->next;
	}
	*link = trace->next;
}

cbox_trace *cbox_observer_pause(void)
{
	cbox_trace *paused = CBOX_G(tracer).running;

	EACH_TRACE (trace) {
		cbox_trace_charge(trace);
	}
	CBOX_G(tracer).running = NULL;
	return paused;
}

void cbox_observer_resume(cbox_trace *paused)
{
	CBOX_G(tracer).running = paused;
	EACH_TRACE (trace) {
		trace->last = cbox_trace_read(trace);
	}
}

void cbox_observer_shutdown(void)
{
	if (zend_compile_file == on_compile_file) {
		zend_compile_file = compile.file;
	}
	if (zend_compile_string == on_compile_string) {
		zend_compile_string = compile.string;
	}
	atomic_flag_clear(&compile.is_hooked);
}

void cbox_observer_tag(const zend_execute_data *frame, const cbox_str *name)
{
	cbox_function_name tag;

	/* We are not told when these return. */
	while (frame != NULL && frame->func != NULL && is_transparent(frame->func)) {
		frame = frame->prev_execute_data;
	}
	cbox_name_marker(&tag, "(tag)", name);
	EACH_TRACE (trace) {
		if (trace->stack.top->owner == CBOX_TAG_OWNER(frame)) {
			cbox_trace_leave(trace, CBOX_TAG_OWNER(frame));
		}
		if (name != NULL) {
			cbox_trace_enter_named(trace, CBOX_TAG_OWNER(frame), &tag);
		}
	}
}
