#include "calls.h"

#include "ext/capture/snapshot.h"
#include "ext/globals.h"
#include "ext/plugins/context.h"

typedef struct open_call open_call;

/* One plugin's interest in one call. It has its own copies, since a callback can untrace the function. */
typedef struct {
	cbox_plugin *plugin;
	cbox_callbacks callbacks;
	zend_long number;
	zval storage;
	const open_call *call;
} interest;

struct open_call {
	zval context;
	int64_t began_ns; /* Less the time that was ours. */
	const cbox_row *row;
	uint64_t own_ticks;
	uint32_t count;
	interest interests[];
};

/* A frame stands for two calls if it has a hidden caller. */
static zend_ulong key_of(const zend_execute_data *frame, bool is_hidden)
{
	return (uintptr_t)frame / sizeof(void *) + is_hidden;
}

static zend_long count_call(HashTable *calls, cbox_str name)
{
	zval *count = zend_hash_str_find(calls, name.bytes, name.size);
	zval first;

	ZVAL_LONG(&first, 1);
	return count != NULL ? ++Z_LVAL_P(count)
			     : Z_LVAL_P(zend_hash_str_add_new(calls, name.bytes, name.size, &first));
}

static open_call *add_interest(open_call *call, cbox_plugin *plugin, cbox_callbacks *callbacks, cbox_str name)
{
	if (callbacks == NULL) {
		return call;
	}
	if (call == NULL) {
		cbox_aside_begin();
	}

	const uint32_t count = call != NULL ? call->count : 0;
	call = erealloc(call, sizeof(*call) + (count + 1) * sizeof(interest));
	call->count = count + 1;
	call->interests[count] =
		(interest){.plugin = plugin, .callbacks = *callbacks, .number = count_call(callbacks->calls, name)};
	Z_TRY_ADDREF(callbacks->enter);
	Z_TRY_ADDREF(callbacks->leave);
	return call;
}

/* Wakes those that waited for this name. A call is returned inside an aside, and NULL outside one. */
static open_call *find_interests(cbox_str name, zend_string *file)
{
	char lower[sizeof(((cbox_function_name *)NULL)->name_buffer) + 1];
	open_call *call = NULL;
	zval *item;

	zend_str_tolower_copy(lower, name.bytes, name.size);
	ZEND_HASH_FOREACH_VAL(&CBOX_G(capture).plugins.objects, item)
	{
		cbox_plugin *plugin = cbox_plugin_of(Z_OBJ_P(item));
		const bool is_trigger = zend_hash_num_elements(&plugin->triggers) > 0 &&
					zend_hash_str_exists(&plugin->triggers, lower, name.size);

		if (plugin->is_enabled || (is_trigger && plugin->traces_trigger)) {
			call = add_interest(call, plugin, zend_hash_str_find_ptr(&plugin->functions, lower, name.size),
					    name);
			call = add_interest(call, plugin,
					    file != NULL ? zend_hash_find_ptr(&plugin->files, file) : NULL, name);
		}
		if (is_trigger) {
			plugin->is_enabled = true;
			zend_hash_clean(&plugin->triggers);
		}
	}
	ZEND_HASH_FOREACH_END();
	return call;
}

static void invoke(interest *wish, zval *callback)
{
	zval arguments[2];
	zval result;

	/* Both are references, so that a callback may declare either as one. */
	cbox_context_copy(&result, &wish->call->context, wish->number);
	ZVAL_NEW_REF(&arguments[0], &result);
	ZVAL_COPY_VALUE(&arguments[1], &wish->storage);
	call_user_function(NULL, NULL, callback, &result, 2, arguments);
	zval_ptr_dtor(&result);
	zval_ptr_dtor(&arguments[0]);
}

static void release(void *argument)
{
	interest *wish = argument;

	cbox_tabs_add(wish->plugin->owner.name, &wish->storage);
	zval_ptr_dtor(&wish->storage);
	zval_ptr_dtor(&wish->callbacks.enter);
	zval_ptr_dtor(&wish->callbacks.leave);
	wish->plugin = NULL;
}

static void run_enter(void *argument)
{
	interest *wish = argument;

	if (!Z_ISUNDEF(wish->callbacks.enter)) {
		invoke(wish, &wish->callbacks.enter);
	}
	if (Z_ISUNDEF(wish->callbacks.leave)) {
		release(wish);
	}
}

static void run_leave(void *argument)
{
	interest *wish = argument;

	if (wish->plugin->is_enabled) {
		invoke(wish, &wish->callbacks.leave);
	}
	release(wish);
}

/* A plugin that has had a fatal error is left in no known state, and is not called again. */
static void run(interest *wish, void (*step)(void *))
{
	cbox_plugin *plugin = wish->plugin;

	if (plugin != NULL && !cbox_shield_run(plugin->owner, step, wish)) {
		plugin->is_enabled = false;
		wish->plugin = NULL;
	}
}

static int64_t program_time_ns(void)
{
	return CBOX_G(capture).aside.began_ns - CBOX_G(capture).aside.total_ns;
}

/*
 * The context is freed in the aside that made it, or the traced call would seem to free that memory. But an argument
 * that the function has let go of is the program's to destroy.
 */
static void end_call(open_call *call)
{
	zval *argument;

	ZEND_HASH_FOREACH_VAL(cbox_context_arguments(&call->context), argument)
	{
		const bool is_last = Z_REFCOUNTED_P(argument) && Z_REFCOUNT_P(argument) == 1;
		zval value = *argument;

		ZVAL_NULL(argument);
		if (is_last) {
			cbox_aside_end();
		}
		zval_ptr_dtor(&value);
		if (is_last) {
			cbox_aside_begin();
		}
	}
	ZEND_HASH_FOREACH_END();
	zval_ptr_dtor(&call->context);
	efree(call);
	cbox_aside_end();
}

static void enter(zend_execute_data *frame, cbox_str name, bool is_hidden)
{
	const bool has_file = !is_hidden && ZEND_USER_CODE(frame->func->type);
	open_call *call = find_interests(name, has_file ? frame->func->op_array.filename : NULL);
	bool has_leave = false;

	if (call == NULL) {
		return;
	}
	cbox_context_make(&call->context, frame, name, is_hidden);
	for (interest *wish = call->interests; wish < call->interests + call->count; wish++) {
		wish->call = call;
		ZVAL_NEW_EMPTY_REF(&wish->storage);
		ZVAL_EMPTY_ARRAY(Z_REFVAL(wish->storage));
		if (!Z_ISUNDEF(wish->callbacks.enter) || Z_ISUNDEF(wish->callbacks.leave)) {
			run(wish, run_enter);
		}
		has_leave |= wish->plugin != NULL;
	}
	if (!has_leave) {
		end_call(call);
		return;
	}
	call->began_ns = program_time_ns();
	call->row = CBOX_G(capture).trace->stack.top->row;
	call->own_ticks = call->row->costs[CBOX_COST_TIME_NS];
	zend_hash_index_update_ptr(&CBOX_G(capture).plugins.watch.calls, key_of(frame, is_hidden), call);
	cbox_aside_end();
}

void cbox_calls_enter(zend_execute_data *frame)
{
	const zend_string *hidden = CBOX_G(capture).plugins.watch.wants_all ? cbox_context_hidden_caller(frame) : NULL;
	cbox_function_name name;

	if (hidden != NULL) {
		enter(frame, cbox_str_from(hidden), true);
	}
	cbox_name_function(&name, frame->func);
	enter(frame, name.name, false);
}

/* The trace has just charged the call's row, and no other call can have done so in between. */
static int64_t own_ns(const open_call *call)
{
	const cbox_trace *trace = CBOX_G(capture).trace;
	const double ns_per_tick = (double)(CBOX_G(capture).aside.began_ns - trace->first_ns) /
				   (double)MAX(trace->last.ticks - trace->first_ticks, 1);

	return (int64_t)((double)(call->row->costs[CBOX_COST_TIME_NS] - call->own_ticks) * ns_per_tick);
}

static void leave(zend_execute_data *frame, zval *result, bool is_hidden)
{
	HashTable *calls = &CBOX_G(capture).plugins.watch.calls;
	open_call *call = zend_hash_index_find_ptr(calls, key_of(frame, is_hidden));

	if (call == NULL) {
		return;
	}
	cbox_aside_begin();
	zend_hash_index_del(calls, key_of(frame, is_hidden));

	/* After a fatal error the frame is not fit to be looked at. */
	const bool has_ended = result != NULL || EG(exception) != NULL;
	if (has_ended) {
		cbox_context_end(&call->context, frame, result, program_time_ns() - call->began_ns,
				 is_hidden ? 0 : own_ns(call));
	}
	for (uint32_t i = call->count; i-- > 0;) {
		run(&call->interests[i], has_ended ? run_leave : release);
	}
	end_call(call);
}

void cbox_calls_leave(zend_execute_data *frame, zval *result)
{
	leave(frame, result, false);
	if (CBOX_G(capture).plugins.watch.wants_all) {
		leave(frame, result, true);
	}
}

void cbox_calls_abandon(void)
{
	open_call *call;

	ZEND_HASH_FOREACH_PTR(&CBOX_G(capture).plugins.watch.calls, call)
	{
		cbox_aside_begin();
		for (uint32_t i = 0; i < call->count; i++) {
			run(&call->interests[i], release);
		}
		end_call(call);
	}
	ZEND_HASH_FOREACH_END();
}
