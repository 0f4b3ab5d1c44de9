#include "shield.h"

#include <ext/json/php_json.h>
#include <zend_exceptions.h>
#include <zend_observer.h>

#include "ext/attempt.h"
#include "ext/capture/snapshot.h"
#include "ext/globals.h"

#define EXCHANGE(variable, value) \
	__extension__({ \
		const __typeof__(variable) old = (variable); \
		(variable) = (value); \
		old; \
	})

static void save_handler(cbox_saved_handler *saved, zval *handler, const zend_stack *stack)
{
	ZVAL_COPY_VALUE(&saved->handler, handler);
	ZVAL_UNDEF(handler);
	saved->stack_size = zend_stack_count(stack);
}

static void restore_handler(const cbox_saved_handler *saved, zval *handler, zend_stack *stack)
{
	zval_ptr_dtor(handler);
	ZVAL_COPY_VALUE(handler, &saved->handler);
	for (; zend_stack_count(stack) > saved->stack_size; zend_stack_del_top(stack)) {
		zval_ptr_dtor(zend_stack_top(stack));
	}
}

/* Where the program has a variable of the same name, the plugin sees the program's. */
static void show_globals(HashTable *globals, bool is_shown)
{
	zend_string *name;
	zval *reference;

	ZEND_HASH_FOREACH_STR_KEY_VAL(globals, name, reference)
	{
		const zval *current = zend_hash_find(&EG(symbol_table), name);

		if (is_shown && current == NULL) {
			Z_ADDREF_P(zend_hash_add_new(&EG(symbol_table), name, reference));
		} else if (!is_shown && current != NULL && Z_ISREF_P(current) &&
			   Z_REF_P(current) == Z_REF_P(reference)) {
			zend_hash_del(&EG(symbol_table), name);
		}
	}
	ZEND_HASH_FOREACH_END();
}

void cbox_shield_raise(cbox_shield *shield, cbox_owner owner)
{
	cbox_aside_begin();
	*shield = (cbox_shield){
		.outer = EXCHANGE(CBOX_G(capture).plugins.shield, shield),
		.owner = owner,
		.is_up = true,
		.frame = EG(current_execute_data),
		.output = *ZEND_MODULE_GLOBALS_BULK(output),
		.exception = EXCHANGE(EG(exception), NULL),
		.opline_before_exception = EG(opline_before_exception),
		.last_error_message = EXCHANGE(PG(last_error_message), NULL),
		.last_error_file = EXCHANGE(PG(last_error_file), NULL),
		.last_error_type = PG(last_error_type),
		.last_error_line = PG(last_error_lineno),
		.json_error = JSON_G(error_code),
		.handled_errors = EG(user_error_handler_error_reporting),
		.error_reporting = EXCHANGE(EG(error_reporting), 0),
		.exit_status = EG(exit_status),
		.status = SG(sapi_headers).http_response_code,
		.connection_status = PG(connection_status),
		.headers_sent = EXCHANGE(SG(headers_sent), true),
	};
	php_output_activate();
	zend_replace_error_handling(EH_NORMAL, NULL, &shield->error_handling);
	save_handler(&shield->error_handler, &EG(user_error_handler), &EG(user_error_handlers));
	save_handler(&shield->exception_handler, &EG(user_exception_handler), &EG(user_exception_handlers));
	zend_fiber_switch_block();
	if (owner.globals != NULL) {
		show_globals(owner.globals, true);
	}
}

static zend_string *read_text(zend_object *exception, zend_known_string_id name)
{
	zval holder;
	const zval *value =
		zend_read_property_ex(zend_get_exception_base(exception), exception, ZSTR_KNOWN(name), true, &holder);

	return Z_TYPE_P(value) == IS_STRING ? Z_STR_P(value) : ZSTR_EMPTY_ALLOC();
}

static void take_exception(zend_object *exception)
{
	zval holder;

	if (!instanceof_function(exception->ce, zend_ce_throwable)) {
		cbox_errors_add("Exit", CBOX_LITERAL("The plugin called exit"), NULL, 0);
	} else {
		zval *line = zend_read_property_ex(zend_get_exception_base(exception), exception,
						   ZSTR_KNOWN(ZEND_STR_LINE), true, &holder);

		cbox_errors_add(ZSTR_VAL(exception->ce->name), cbox_str_from(read_text(exception, ZEND_STR_MESSAGE)),
				read_text(exception, ZEND_STR_FILE), (uint32_t)zval_get_long(line));
	}
	OBJ_RELEASE(exception);
}

/* What may run more of the plugin's code: destructors and output handlers. */
static void wind_down(void)
{
	do {
		if (EG(exception) != NULL) {
			take_exception(EXCHANGE(EG(exception), NULL));
		}
		php_output_end_all();
	} while (EG(exception) != NULL);
}

static void replace_text(zend_string **place, zend_string *text)
{
	if (*place != NULL) {
		zend_string_release(*place);
	}
	*place = text;
}

static void restore(cbox_shield *shield)
{
	if (shield->owner.globals != NULL) {
		show_globals(shield->owner.globals, false);
	}
	zend_fiber_switch_unblock();
	restore_handler(&shield->exception_handler, &EG(user_exception_handler), &EG(user_exception_handlers));
	restore_handler(&shield->error_handler, &EG(user_error_handler), &EG(user_error_handlers));
	while (zend_stack_count(&EG(user_error_handlers_error_reporting)) > shield->error_handler.stack_size) {
		zend_stack_del_top(&EG(user_error_handlers_error_reporting));
	}
	zend_restore_error_handling(&shield->error_handling);
	php_output_deactivate();
	*ZEND_MODULE_GLOBALS_BULK(output) = shield->output;
	replace_text(&PG(last_error_message), shield->last_error_message);
	replace_text(&PG(last_error_file), shield->last_error_file);
	PG(last_error_type) = shield->last_error_type;
	PG(last_error_lineno) = shield->last_error_line;
	JSON_G(error_code) = shield->json_error;
	EG(user_error_handler_error_reporting) = shield->handled_errors;
	EG(error_reporting) = shield->error_reporting;
	EG(exit_status) = shield->exit_status;
	SG(sapi_headers).http_response_code = shield->status;
	SG(headers_sent) = shield->headers_sent;
	shield->is_up = false;
	CBOX_G(capture).plugins.shield = shield->outer;
	cbox_aside_end();
}

void cbox_shield_lower(cbox_shield *shield)
{
	if (shield->is_up) {
		wind_down();
		restore(shield);
		EG(exception) = shield->exception;
		EG(opline_before_exception) = shield->opline_before_exception;
	}
}

void cbox_shield_take_fatal_error(void)
{
	cbox_plugins *plugins = &CBOX_G(capture).plugins;
	const cbox_shield *shield = plugins->shield;

	if (shield != NULL && shield->takes_fatal_errors && shield->connection_status == PG(connection_status) &&
	    !zend_alloc_in_memory_limit_error_reporting()) {
		/* The engine keeps a list of the observed frames, and these are about to go. */
		for (zend_execute_data *frame = EG(current_execute_data); frame != NULL && frame != shield->frame;
		     frame = frame->prev_execute_data) {
			zend_observer_fcall_end(frame, NULL);
		}
		zend_bailout();
	}
	while (plugins->shield != NULL) {
		restore(plugins->shield);
	}
	plugins->is_in_callback = false;
	cbox_aside_abandon();
}

/* What a fatal error leaves half-way, since PHP means to end the request. */
typedef struct {
	zend_execute_data *frame;
	zend_vm_stack stack;
	zval *stack_top;
	zval *stack_end;
	__typeof__(EG(fake_scope)) fake_scope;
	uint32_t jit_trace;
	bool records_errors;
	bool is_gc_protected;
	bool is_unclean;
	bool in_compilation;
	zend_class_entry *compiled_class;
	zend_op_array *compiled_code;
	HashTable *memoized_expressions;
	zend_oparray_context code_context;
	zend_file_context file_context;
	int stack_sizes[3];
} engine_state;

#define ENGINE_FIELDS(X) \
	X(frame, EG(current_execute_data)); \
	X(stack, EG(vm_stack)); \
	X(stack_top, EG(vm_stack_top)); \
	X(stack_end, EG(vm_stack_end)); \
	X(fake_scope, EG(fake_scope)); \
	X(jit_trace, EG(jit_trace_num)); \
	X(records_errors, EG(record_errors)); \
	X(is_unclean, CG(unclean_shutdown)); \
	X(in_compilation, CG(in_compilation)); \
	X(compiled_class, CG(active_class_entry)); \
	X(compiled_code, CG(active_op_array)); \
	X(memoized_expressions, CG(memoized_exprs)); \
	X(code_context, CG(context)); \
	X(file_context, CG(file_context)); \
	X(stack_sizes[0], CG(loop_var_stack).top); \
	X(stack_sizes[1], CG(delayed_oplines_stack).top); \
	X(stack_sizes[2], CG(short_circuiting_opnums).top)
#define SAVE(field, variable) state.field = (variable)
#define RESTORE(field, variable) (variable) = state.field

static bool attempt_and_recover(void (*call)(void *), void *argument, const cbox_shield *shield)
{
	engine_state state = {.is_gc_protected = gc_protected()};

	ENGINE_FIELDS(SAVE);
	const bool returned = cbox_attempt(call, argument);
	if (!shield->is_up) {
		zend_bailout();
	}
	if (!returned) {
		ENGINE_FIELDS(RESTORE);
		gc_protect(state.is_gc_protected);
		if (!state.records_errors) {
			zend_free_recorded_errors();
		}
		OG(running) = NULL;
	}
	return returned;
}

static void finish(void *argument)
{
	(void)argument;
	wind_down();
}

bool cbox_shield_run(cbox_owner owner, void (*call)(void *), void *argument)
{
	zend_execute_data *frame = EG(current_execute_data);
	const zend_op *opline = frame != NULL ? frame->opline : NULL;
	const bool was_in_callback = EXCHANGE(CBOX_G(capture).plugins.is_in_callback, true);
	cbox_shield shield;

	cbox_shield_raise(&shield, owner);
	shield.takes_fatal_errors = true;

	bool survived = attempt_and_recover(call, argument, &shield);
	if (EG(exception) != NULL || OG(active) != NULL) {
		survived &= attempt_and_recover(finish, NULL, &shield);
	}
	restore(&shield);
	EG(exception) = shield.exception;
	EG(opline_before_exception) = shield.opline_before_exception;
	/* An exception points the frame that it reaches at the engine's handler. */
	if (frame != NULL) {
		frame->opline = opline;
	}
	CBOX_G(capture).plugins.is_in_callback = was_in_callback;
	return survived;
}
