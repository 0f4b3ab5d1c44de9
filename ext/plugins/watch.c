#include "watch.h"

#include <zend_observer.h>

#include "ext/capture/snapshot.h"
#include "ext/globals.h"
#include "ext/plugins/calls.h"

static unsigned filter_bit(cbox_str name)
{
	const unsigned last = name.size > 0 ? (unsigned char)name.bytes[name.size - 1] | 0x20 : 0;

	return (unsigned)(name.size * 97 + (size_t)(((unsigned char)name.bytes[0] | 0x20) * 31) + last) % 1024;
}

static bool may_be_wanted(const cbox_watch *watch, const zend_function *function)
{
	const cbox_str name = cbox_str_from(function->common.function_name);
	/* A property's hook is "$name::get", and the filter has what follows the last colon. */
	const size_t skipped = name.bytes[0] == '$' && name.size > strlen("get") ? name.size - strlen("get") : 0;
	const unsigned bit = filter_bit((cbox_str){name.bytes + skipped, name.size - skipped});

	return watch->wants_all || (watch->filter[bit / 8] >> bit % 8 & 1) != 0;
}

static void on_call(zend_execute_data *frame)
{
	const cbox_plugins *plugins = &CBOX_G(capture).plugins;

	if (plugins->is_open && !plugins->is_in_callback && may_be_wanted(&plugins->watch, frame->func)) {
		cbox_calls_enter(frame);
	}
}

static void on_return(zend_execute_data *frame, zval *result)
{
	const cbox_plugins *plugins = &CBOX_G(capture).plugins;

	if (plugins->is_open && !plugins->is_in_callback && zend_hash_num_elements(&plugins->watch.calls) > 0) {
		cbox_calls_leave(frame, result);
	}
}

/* Not Composer's: whichever copy of that class comes first loads the program's classes too. */
static bool is_autoloader(const zend_function *function)
{
	return EG(in_autoload) != NULL && zend_hash_num_elements(EG(in_autoload)) > 0 &&
	       strstr(ZSTR_VAL(function->op_array.filename), "/composer/ClassLoader.php") == NULL;
}

/* Nothing reads the result of these, so an exception can end with them. */
static bool is_called_by_engine(const zend_execute_data *frame)
{
	return (ZEND_CALL_INFO(frame) & ZEND_CALL_TOP) != 0 &&
	       (frame->func->common.fn_flags & ZEND_ACC_GENERATOR) == 0 &&
	       ((frame->prev_execute_data == NULL && OG(running) == NULL) || is_autoloader(frame->func) ||
		(frame->func->common.scope != NULL && frame->func->common.scope->destructor == frame->func));
}

static void on_plugin_call(zend_execute_data *frame)
{
	cbox_plugins *plugins = &CBOX_G(capture).plugins;

	on_call(frame);
	if (plugins->is_open && plugins->shield == NULL && is_called_by_engine(frame)) {
		cbox_shield_raise(&plugins->watch.guard, *cbox_plugins_owner_of(frame->func->op_array.filename));
	}
}

static void on_plugin_return(zend_execute_data *frame, zval *result)
{
	cbox_shield *guard = &CBOX_G(capture).plugins.watch.guard;

	on_return(frame, result);
	if (guard->frame == frame) {
		cbox_shield_lower(guard);
	}
}

/* Such a function can be freed before the request ends, so it must not be remembered. */
static bool is_fleeting(const zend_function *function)
{
	return (function->common.fn_flags & (ZEND_ACC_CLOSURE | ZEND_ACC_NEVER_CACHE)) != 0;
}

static zend_observer_fcall_handlers choose_handlers(zend_execute_data *frame)
{
	cbox_plugins *plugins = &CBOX_G(capture).plugins;
	cbox_watch *watch = &plugins->watch;
	zend_function *function = frame->func;

	if (EXPECTED(!plugins->is_open)) {
		return (zend_observer_fcall_handlers){NULL, NULL};
	}
	if (function->common.function_name == NULL) {
		const bool is_first = !plugins->are_loaded && frame->prev_execute_data == NULL;

		return (zend_observer_fcall_handlers){is_first ? cbox_plugins_load : NULL, NULL};
	}
	if (ZEND_USER_CODE(function->type) && cbox_plugins_owner_of(function->op_array.filename) != NULL) {
		return (zend_observer_fcall_handlers){on_plugin_call, on_plugin_return};
	}
	if (may_be_wanted(watch, function) || is_fleeting(function) ||
	    cbox_buffer_reserve(&watch->passed_over, (watch->passed_over_count + 1) * sizeof(void *)) < 0) {
		return (zend_observer_fcall_handlers){on_call, on_return};
	}
	((zend_function **)watch->passed_over.bytes)[watch->passed_over_count++] = function;
	return (zend_observer_fcall_handlers){NULL, NULL};
}

void cbox_watch_startup(void)
{
	zend_observer_fcall_register(choose_handlers);
}

void cbox_watch_begin(void)
{
	zend_hash_init(&CBOX_G(capture).plugins.watch.calls, 0, NULL, NULL, false);
}

void cbox_watch_end(void)
{
	cbox_watch *watch = &CBOX_G(capture).plugins.watch;

	free(watch->passed_over.bytes);
	cbox_calls_abandon();
	zend_hash_destroy(&watch->calls);
}

/* False if that changes nothing. */
static bool widen(cbox_watch *watch, const zend_string *name)
{
	/* PHP compiles most of these away, so they are found through the function that they call. */
	if (name == NULL || zend_string_equals_literal(name, "call_user_func") ||
	    zend_string_equals_literal(name, "call_user_func_array")) {
		return watch->wants_all = true;
	}

	const char *colon = strrchr(ZSTR_VAL(name), ':');
	const unsigned bit = filter_bit(cbox_str_of(colon != NULL ? colon + 1 : ZSTR_VAL(name)));
	const bool is_new = (watch->filter[bit / 8] >> bit % 8 & 1) == 0;
	watch->filter[bit / 8] |= 1U << bit % 8;
	return is_new;
}

void cbox_watch_want(const zend_string *name)
{
	cbox_watch *watch = &CBOX_G(capture).plugins.watch;
	zend_function **functions = watch->passed_over.bytes;

	if (!CBOX_G(capture).plugins.is_open || !widen(watch, name)) {
		return;
	}
	for (size_t i = watch->passed_over_count; i-- > 0;) {
		if (may_be_wanted(watch, functions[i])) {
			zend_observer_add_begin_handler(functions[i], on_call);
			zend_observer_add_end_handler(functions[i], on_return);
			functions[i] = functions[--watch->passed_over_count];
		}
	}
}
