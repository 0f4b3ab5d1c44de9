#include "context.h"

#include <zend_attributes.h>
#include <zend_closures.h>
#include <zend_exceptions.h>

#include "ext/bindings/arrays.h"
#include "ext/capture/scrub.h"
#include "ext/capture/snapshot.h"
#include "ext/globals.h"

static bool is_user_frame(const zend_execute_data *frame)
{
	return frame != NULL && frame->func != NULL && ZEND_USER_CODE(frame->func->type);
}

/* Calls nest like brackets. */
static int bracket(uint8_t opcode)
{
	switch (opcode) {
	case ZEND_DO_FCALL:
	case ZEND_DO_ICALL:
	case ZEND_DO_UCALL:
	case ZEND_DO_FCALL_BY_NAME:
	case ZEND_CALLABLE_CONVERT:
		return 1;
	case ZEND_INIT_FCALL:
	case ZEND_INIT_FCALL_BY_NAME:
	case ZEND_INIT_NS_FCALL_BY_NAME:
	case ZEND_INIT_DYNAMIC_CALL:
	case ZEND_INIT_USER_CALL:
	case ZEND_INIT_METHOD_CALL:
	case ZEND_INIT_STATIC_METHOD_CALL:
#if PHP_VERSION_ID >= 80400
	case ZEND_INIT_PARENT_PROPERTY_HOOK_CALL:
#endif
	case ZEND_NEW:
		return -1;
	default:
		return 0;
	}
}

const zend_string *cbox_context_hidden_caller(const zend_execute_data *frame)
{
	const zend_execute_data *caller = frame->prev_execute_data;

	if ((ZEND_CALL_INFO(frame) & ZEND_CALL_DYNAMIC) == 0 || !is_user_frame(caller) ||
	    caller->opline->opcode != ZEND_DO_FCALL || caller->call == frame) {
		return NULL;
	}

	const zend_op *opline = caller->opline;
	for (int depth = 1; depth > 0 && opline > caller->func->op_array.opcodes;) {
		depth += bracket((--opline)->opcode);
	}
	return opline->opcode == ZEND_INIT_USER_CALL ? Z_STR_P(RT_CONSTANT(opline, opline->op1)) : NULL;
}

static void push_copy(zval *list, zval *value)
{
	value = Z_ISUNDEF_P(value) ? &EG(uninitialized_zval) : value;
	Z_TRY_ADDREF_P(value);
	add_next_index_zval(list, value);
}

/* In functionArgs a password has only a number, so this is the one place where its name is known. */
static void learn_argument(const zend_function *function, uint32_t index, zval *value)
{
	const cbox_str name =
		ZEND_USER_CODE(function->type) || (function->common.fn_flags & ZEND_ACC_USER_ARG_INFO) != 0
			? cbox_str_from(function->op_array.arg_info[index].name)
			: cbox_str_of(function->internal_function.arg_info[index].name);

	ZVAL_DEREF(value);
	if (Z_TYPE_P(value) == IS_STRING && Z_STRLEN_P(value) >= CBOX_MIN_SECRET && CBOX_G(settings).mask &&
	    (cbox_name_secrecy(name) == CBOX_NAME_SECRET ||
	     zend_get_parameter_attribute_str(function->common.attributes, ZEND_STRL("sensitiveparameter"), index) !=
		     NULL)) {
		cbox_scrub_learn(value);
	}
}

static void push_arguments(zval *list, zend_execute_data *frame)
{
	const zend_function *function = frame->func;

	for (uint32_t i = 0; i < ZEND_CALL_NUM_ARGS(frame); i++) {
		const bool is_declared = i < function->common.num_args;
		/* A user function's extra arguments lie past its variables. */
		zval *value = ZEND_CALL_VAR_NUM(frame, is_declared || !ZEND_USER_CODE(function->type)
							       ? i
							       : function->op_array.last_var + function->op_array.T +
									 i - function->common.num_args);

		if (is_declared) {
			learn_argument(function, i, value);
		}
		push_copy(list, value);
	}
	if ((ZEND_CALL_INFO(frame) & ZEND_CALL_HAS_EXTRA_NAMED_PARAMS) != 0) {
		zend_hash_copy(Z_ARRVAL_P(list), frame->extra_named_params, zval_add_ref);
	}
}

static void push_callable(zval *list, zend_execute_data *frame)
{
	const zend_function *function = frame->func;
	zval item;

	if ((function->common.fn_flags & ZEND_ACC_CLOSURE) != 0) {
		ZVAL_OBJ(&item, ZEND_CLOSURE_OBJECT(function));
		push_copy(list, &item);
		return;
	}

	zval target = function->common.scope != NULL ? cbox_push_array(list, 2) : *list;
	if (Z_TYPE(frame->This) == IS_OBJECT) {
		ZVAL_OBJ(&item, Z_OBJ(frame->This));
		push_copy(&target, &item);
	} else if (function->common.scope != NULL) {
		add_next_index_str(&target, zend_string_copy(function->common.scope->name));
	}
	add_next_index_str(&target, zend_string_copy(function->common.function_name));
}

static void put_object(zval *context, zend_string *key, zend_object *object)
{
	zval item;

	if (object != NULL) {
		ZVAL_OBJ_COPY(&item, object);
	} else {
		ZVAL_NULL(&item);
	}
	cbox_put(context, key, &item);
}

static void put_call_site(zval *context, const zend_execute_data *frame)
{
	const zend_execute_data *caller = frame->prev_execute_data;

	while (caller != NULL && !is_user_frame(caller)) {
		caller = caller->prev_execute_data;
	}
	PUT_STR(context, "calledFromFile",
		caller != NULL ? cbox_str_from(caller->func->op_array.filename) : CBOX_LITERAL(""));
	PUT_INT(context, "calledFromLine", caller != NULL ? caller->opline->lineno : 0);
}

void cbox_context_make(zval *context, zend_execute_data *frame, cbox_str name, bool is_hidden)
{
	array_init_size(context, 12);
	PUT_STR(context, "functionName", name);

	zval arguments = PUT_ARRAY(context, "functionArgs", ZEND_CALL_NUM_ARGS(frame));
	if (is_hidden) {
		push_callable(&arguments, frame);
		arguments = cbox_str_is(name, "call_user_func") ? arguments : cbox_push_array(&arguments, 0);
	}
	push_arguments(&arguments, frame);
	put_object(context, CBOX_KEY("this"),
		   !is_hidden && Z_TYPE(frame->This) == IS_OBJECT ? Z_OBJ(frame->This) : NULL);
	put_call_site(context, frame);
	/* Or else returning a variable would empty it before the leave callback has seen it. */
	ZEND_ADD_CALL_FLAG(frame, ZEND_USER_CODE(frame->func->type) ? ZEND_CALL_OBSERVED : 0);
}

static void copy_values(zval *to, HashTable *from)
{
	zend_string *key;
	zend_ulong index;
	zval *value;

	ZEND_HASH_FOREACH_KEY_VAL_IND(from, index, key, value)
	{
		ZVAL_DEREF(value);
		Z_TRY_ADDREF_P(value);
		if (key != NULL) {
			zend_hash_add_new(Z_ARRVAL_P(to), key, value);
		} else {
			zend_hash_index_add_new(Z_ARRVAL_P(to), index, value);
		}
	}
	ZEND_HASH_FOREACH_END();
}

static void put_locals(zval *context, zend_execute_data *frame)
{
	zval locals = PUT_ARRAY(context, "locals", 0);

	if (ZEND_USER_CODE(frame->func->type) && (ZEND_CALL_INFO(frame) & ZEND_CALL_HAS_SYMBOL_TABLE) != 0) {
		copy_values(&locals, frame->symbol_table);
		return;
	}
	for (int i = 0; ZEND_USER_CODE(frame->func->type) && i < frame->func->op_array.last_var; i++) {
		zval *value = ZEND_CALL_VAR_NUM(frame, i);

		ZVAL_DEREF(value);
		if (!Z_ISUNDEF_P(value)) {
			Z_TRY_ADDREF_P(value);
			cbox_put(&locals, frame->func->op_array.vars[i], value);
		}
	}
}

void cbox_context_end(zval *context, zend_execute_data *frame, zval *result, int64_t inclusive_ns, int64_t exclusive_ns)
{
	/* exit is an exception too, inside the engine. */
	const bool has_thrown =
		result == NULL && EG(exception) != NULL && instanceof_function(EG(exception)->ce, zend_ce_throwable);
	zval value;

	ZVAL_COPY_DEREF(&value, result != NULL && !Z_ISUNDEF_P(result) ? result : &EG(uninitialized_zval));
	cbox_put(context, CBOX_KEY("returnValue"), &value);
	put_locals(context, frame);
	PUT_BOOL(context, "exceptionThrown", has_thrown);
	put_object(context, CBOX_KEY("exception"), has_thrown ? EG(exception) : NULL);
	PUT_INT(context, "durationInclusive", inclusive_ns / CBOX_US);
	PUT_INT(context, "durationExclusive", MIN(exclusive_ns, inclusive_ns) / CBOX_US);
}

HashTable *cbox_context_arguments(const zval *context)
{
	return Z_ARRVAL_P(zend_hash_find(Z_ARRVAL_P(context), CBOX_KEY("functionArgs")));
}

void cbox_context_copy(zval *out, const zval *context, zend_long times_called)
{
	zval arguments;

	ZVAL_ARR(out, zend_array_dup(Z_ARRVAL_P(context)));
	PUT_INT(out, "timesCalled", times_called);
	array_init(&arguments);
	copy_values(&arguments, cbox_context_arguments(context));
	zend_hash_update(Z_ARRVAL_P(out), CBOX_KEY("functionArgs"), &arguments);
}
