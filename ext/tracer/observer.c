#include "observer.h"

#include "ext/globals.h"

#include <zend_observer.h>

#include "ext/attempt.h"

#define EACH_TRACE(trace) for (cbox_trace *trace = CBOX_G(tracer).running; (trace) != NULL; (trace) = (trace)->next)

static struct {
	__typeof__(zend_compile_file) file;
	__typeof__(zend_compile_string) string;
} compile;

static zend_always_inline void enter(const zend_execute_data *frame, uint64_t key)
{
	EACH_TRACE (trace) {
		cbox_trace_enter(trace, frame, key);
	}
}

static zend_always_inline void leave(uintptr_t owner)
{
	EACH_TRACE (trace) {
		cbox_trace_leave(trace, owner);
	}
}

static void on_function(zend_execute_data *frame)
{
	enter(frame, cbox_function_key(frame->func));
}

static void on_closure(zend_execute_data *frame)
{
	enter(frame, cbox_closure_key(frame->func));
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
	(void)result;
	leave((uintptr_t)frame);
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

/* PHP asks once for each function and keeps the answer, so it must not depend on whether a trace is running. */
static zend_observer_fcall_handlers choose_handlers(zend_execute_data *frame)
{
	const zend_function *function = frame->func;

	if (is_transparent(function)) {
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
		cbox_trace_switch_fiber(trace, from, to, from->status == ZEND_FIBER_STATUS_DEAD);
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
		cbox_trace_unwind(trace, (uintptr_t)(trace->separates_compiling ? &shared : &own));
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

/* The compiler is hooked only now, to be in front of opcache. */
void cbox_observer_attach(cbox_trace *trace)
{
	trace->next = CBOX_G(tracer).running;
	CBOX_G(tracer).running = trace;
	if (compile.file == NULL) {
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
		trace->last = cbox_gauges_read(trace->use_tsc);
	}
}

void cbox_observer_end_request(void)
{
	if (zend_compile_file == on_compile_file && zend_compile_string == on_compile_string) {
		zend_compile_file = compile.file;
		zend_compile_string = compile.string;
		compile.file = NULL;
	}
}

void cbox_observer_tag(const zend_execute_data *frame, const cbox_str *name)
{
	cbox_function_name tag;

	cbox_name_marker(&tag, "(tag)", name);
	leave(CBOX_TAG_OWNER(frame));
	if (name != NULL) {
		EACH_TRACE (trace) {
			cbox_trace_enter_named(trace, CBOX_TAG_OWNER(frame), &tag);
		}
	}
}
