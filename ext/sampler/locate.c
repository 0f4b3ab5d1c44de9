#include "locate.h"

/* Between a tick and its answer the stack grows by a call or two at most. */
#define NEARBY_FRAMES 8

static bool is_internal(const zend_execute_data *frame)
{
	return frame->func != NULL && frame->func->type == ZEND_INTERNAL_FUNCTION;
}

/* Calls made one after another get the same address, so the function has to match too. */
static bool is_tick_frame(const zend_execute_data *frame, const cbox_tick *tick)
{
	return frame == tick->frame && (tick->function == NULL || tick->function == frame->func);
}

/* The interrupt is checked on entry, when the function has not run yet. */
static bool is_at_entry(const zend_execute_data *frame)
{
	if (frame->func == NULL || !ZEND_USER_CODE(frame->func->type)) {
		return false;
	}

	const zend_op_array *code = &frame->func->op_array;
	return frame->prev_execute_data != NULL &&
	       (uintptr_t)frame->opline - (uintptr_t)code->opcodes <=
		       MIN(ZEND_CALL_NUM_ARGS(frame), code->num_args) * sizeof(zend_op);
}

/*
 * For a pointer from a frame that is gone, which can be anything by now. True
 * if it is a function of this type that nothing frees before the request ends.
 */
static bool is_lasting_function(const zend_function *function, uint8_t type)
{
	const cbox_peek peek = cbox_peek_probing_sigsafe;
	char buffer[CBOX_MAX_FILE + 1];
	zend_function head;
	cbox_call call;
	cbox_str text;

	return peek(&head, function, offsetof(zend_function, common.function_name)) && head.type == type &&
	       !(head.common.fn_flags & (ZEND_ACC_CALL_VIA_TRAMPOLINE | ZEND_ACC_CLOSURE)) &&
	       cbox_call_describe_sigsafe(function, peek, &call) && call.name != NULL &&
	       cbox_call_name_sigsafe(&call, peek, buffer, &text) && cbox_call_file_sigsafe(&call, peek, buffer, &text);
}

#if PHP_VERSION_ID >= 80400

/* The interrupt is checked before an internal call's frame is popped. */
static const zend_execute_data *find_returned_call(const zend_execute_data *now, const cbox_tick *tick)
{
	/* A frame above it that is not yet freed is a callback's: the call is still going on. */
	const bool after_callback =
		(uintptr_t)tick->frame > (uintptr_t)now && (uintptr_t)tick->frame < (uintptr_t)EG(vm_stack_top);

	return is_internal(now) && !after_callback ? now : NULL;
}

#else

static bool follows_a_call(const zend_execute_data *frame)
{
	if (frame->func == NULL || !ZEND_USER_CODE(frame->func->type)) {
		return false;
	}

	const zend_op_array *code = &frame->func->op_array;
	if (frame->opline <= code->opcodes || frame->opline >= code->opcodes + code->last) {
		return false;
	}
	const uint8_t previous = frame->opline[-1].opcode;
	return previous == ZEND_DO_ICALL || previous == ZEND_DO_FCALL || previous == ZEND_DO_FCALL_BY_NAME;
}

/* The interrupt is checked after an internal call's frame is popped, but that still stands above the top. */
static const zend_execute_data *find_returned_call(const zend_execute_data *now, const cbox_tick *tick)
{
	const zend_execute_data *popped = (const zend_execute_data *)EG(vm_stack_top);

	(void)tick;
	if (!follows_a_call(now) || EG(vm_stack_end) - EG(vm_stack_top) < ZEND_CALL_FRAME_SLOT ||
	    popped->prev_execute_data != now || (ZEND_CALL_INFO(popped) & (ZEND_CALL_CODE | ZEND_CALL_CLOSURE))) {
		return NULL;
	}
	return is_lasting_function(popped->func, ZEND_INTERNAL_FUNCTION) ? popped : NULL;
}

#endif

/* PHP checks for no interrupt on return, so a function without a branch is always gone by the answer. */
static void name_returned_function(cbox_site *site, const cbox_tick *tick)
{
	const zend_execute_data *frame = site->frame;

	for (int i = 0; tick->function != NULL && i < NEARBY_FRAMES && frame != NULL; i++) {
		if (frame == tick->caller && is_lasting_function(tick->function, ZEND_USER_FUNCTION)) {
			*site = (cbox_site){frame, tick->function};
			return;
		}
		frame = frame->prev_execute_data;
	}
}

cbox_location cbox_locate(const zend_execute_data *now, const cbox_tick *tick)
{
	cbox_location found = {{NULL, NULL}, false, {NULL, NULL}};

	if (now == NULL) {
		return found;
	}

	const zend_execute_data *returned = find_returned_call(now, tick);
	if (returned != NULL) {
		now = returned->prev_execute_data;
		found.wait = (cbox_site){now, returned->func};
		if (is_tick_frame(returned, tick)) {
			return (cbox_location){found.wait, true, found.wait};
		}
	}

	const zend_execute_data *frame = now;
	for (int i = 0; i < NEARBY_FRAMES && frame != NULL && !is_tick_frame(frame, tick); i++) {
		frame = frame->prev_execute_data;
	}
	if (frame != NULL && is_tick_frame(frame, tick)) {
		found.in_call = is_internal(frame);
		found.tick.frame = frame;
	} else {
		/* The tick's frame has returned, so its caller is the nearest one left. */
		found.tick.frame = returned == NULL && is_at_entry(now) ? now->prev_execute_data : now;
		name_returned_function(&found.tick, tick);
	}

	if (returned == NULL || found.in_call) {
		found.wait = found.tick;
	}
	return found;
}
