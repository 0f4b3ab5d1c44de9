#include "walk.h"

#include <zend_generators.h>

#include "ext/stack/source.h"

#define MAX_STEPS 4096

/* Reads one field of a struct in the engine's memory. */
#define PEEK_FIELD(peek, to, type, from, field) \
	(peek)(&(to), (const char *)(from) + offsetof(type, field), sizeof(void *))

void cbox_walk_start_sigsafe(cbox_walk *walk, cbox_site site, cbox_peek peek)
{
	memset(walk, 0, offsetof(cbox_walk, delegators));
	walk->peek = peek;
	walk->next = site;
}

static bool stop(cbox_walk *walk, uint32_t flag)
{
	walk->flags |= flag;
	walk->next = (cbox_site){NULL, NULL};
	walk->delegators_left = 0;
	return false;
}

typedef enum { UNSOUND, NAMELESS, NAMED } reading;

static reading read_function(const zend_function *from, const zend_op *opline, cbox_peek peek, cbox_call *out)
{
	zend_function function;

	if (!peek(&function, from, sizeof(function.common))) {
		return UNSOUND;
	}
	*out = (cbox_call){.name = function.common.function_name};

	if (function.type == ZEND_USER_FUNCTION || function.type == ZEND_EVAL_CODE) {
		if (!peek(&function, from, sizeof(function.op_array))) {
			return UNSOUND;
		}
		out->file = function.op_array.filename;
		out->first_line = out->name != NULL ? function.op_array.line_start : 1;

		/* The JIT does not always store the opline, and an exception points it outside the function. */
		const uintptr_t offset = (uintptr_t)opline - (uintptr_t)function.op_array.opcodes;
		if (offset < function.op_array.last * sizeof(zend_op) && offset % sizeof(zend_op) == 0) {
			out->opline = opline;
		}
	} else if (function.type != ZEND_INTERNAL_FUNCTION) {
		return UNSOUND;
	} else if (out->name == NULL) {
		return NAMELESS; /* The bottom of a fiber, or a stand-in for a missing constructor. */
	}

	if (out->name != NULL && function.common.scope != NULL &&
	    !PEEK_FIELD(peek, out->scope, zend_class_entry, function.common.scope, name)) {
		return UNSOUND;
	}
	return NAMED;
}

bool cbox_call_describe_sigsafe(const zend_function *function, cbox_peek peek, cbox_call *out)
{
	return read_function(function, NULL, peek, out) == NAMED;
}

/*
 * Under `yield from`, one placeholder frame stands for all the waiting
 * generators. The engine expands it by relinking their frames; we only read.
 */
static bool list_delegators(cbox_walk *walk, const zend_generator *generator)
{
	walk->delegators_seen = 0;
	for (;;) {
		const zend_generator *parent;
		const zend_execute_data *frame;

		if (!PEEK_FIELD(walk->peek, parent, zend_generator, generator, node.parent) ||
		    !PEEK_FIELD(walk->peek, frame, zend_generator, generator, execute_data)) {
			return stop(walk, CBOX_STACK_PARTIAL);
		}
		if (parent == NULL) {
			break; /* The running one, whose frame came before the placeholder. */
		}
		if (walk->delegators_seen == MAX_STEPS) {
			return stop(walk, CBOX_STACK_TRUNCATED);
		}
		walk->delegators[walk->delegators_seen++ % CBOX_STACK_FRAMES] = frame;
		generator = parent;
	}
	walk->delegators_left = walk->delegators_seen;
	return true;
}

static bool next_delegator(cbox_walk *walk, zend_execute_data *out)
{
	if (walk->delegators_seen - walk->delegators_left == CBOX_STACK_FRAMES) {
		return stop(walk, CBOX_STACK_TRUNCATED);
	}

	const zend_execute_data *frame = walk->delegators[--walk->delegators_left % CBOX_STACK_FRAMES];
	if (frame == NULL) {
		out->func = NULL;
		return true;
	}
	return walk->peek(out, frame, sizeof(*out)) || stop(walk, CBOX_STACK_PARTIAL);
}

static bool next_frame(cbox_walk *walk, zend_execute_data *out)
{
	const zend_execute_data *frame = walk->next.frame;

	if (frame == NULL) {
		return false;
	}
	if (frame == walk->milestone || !walk->peek(out, frame, sizeof(*out))) {
		return stop(walk, CBOX_STACK_PARTIAL);
	}
	if (++walk->steps > MAX_STEPS) {
		return stop(walk, CBOX_STACK_TRUNCATED);
	}
	/* Moving the milestone at each power of two finds any cycle (Brent). */
	if ((walk->steps & (walk->steps - 1)) == 0) {
		walk->milestone = frame;
	}
	walk->next.frame = out->prev_execute_data;

	if (out->func == NULL && Z_TYPE(out->This) == IS_OBJECT &&
	    (uintptr_t)frame - (uintptr_t)Z_OBJ(out->This) == offsetof(zend_generator, execute_fake)) {
		return list_delegators(walk, (const zend_generator *)Z_OBJ(out->This));
	}
	return true;
}

bool cbox_walk_next_sigsafe(cbox_walk *walk, cbox_call *out)
{
	const zend_function *leaf = walk->next.leaf;
	zend_execute_data frame;

	walk->next.leaf = NULL;
	if (leaf != NULL && cbox_call_describe_sigsafe(leaf, walk->peek, out)) {
		return true;
	}

	while (walk->delegators_left > 0 ? next_delegator(walk, &frame) : next_frame(walk, &frame)) {
		const reading found =
			frame.func != NULL ? read_function(frame.func, frame.opline, walk->peek, out) : NAMELESS;

		if (found != NAMELESS) {
			return found == NAMED || stop(walk, CBOX_STACK_PARTIAL);
		}
	}
	return false;
}

/* Texts are collected one byte past their limit, which is what cutting between characters needs. */
typedef struct {
	char *bytes;
	size_t size;
	size_t limit;
} collector;

static bool collect(collector *text, cbox_peek peek, const char *from, size_t size)
{
	const size_t at = text->size;

	text->size += CBOX_MIN(size, text->limit + 1 - at);
	return peek(text->bytes + at, from, text->size - at);
}

static bool collect_string(collector *text, cbox_peek peek, const zend_string *from)
{
	const size_t at = text->size;
	zend_string head;

	if (!peek(&head, from, offsetof(zend_string, val)) || GC_TYPE(&head) != IS_STRING ||
	    !collect(text, peek, (const char *)from + offsetof(zend_string, val), ZSTR_LEN(&head))) {
		return false;
	}

	const cbox_str whole = {text->bytes + at, text->size - at};
	const cbox_str kept = cbox_source_conceal_sigsafe(whole);
	text->size = at + kept.size;
	return kept.size == whole.size || whole.bytes[0] != '{' || collect(text, cbox_peek_direct, "}", 1);
}

bool cbox_call_name_sigsafe(const cbox_call *call, cbox_peek peek, char buffer[CBOX_MAX_NAME + 1], cbox_str *out)
{
	collector text = {buffer, 0, CBOX_MAX_NAME};

	if (call->name == NULL) {
		*out = CBOX_LITERAL("{main}");
		return true;
	}
	if ((call->scope != NULL &&
	     !(collect_string(&text, peek, call->scope) && collect(&text, cbox_peek_direct, "::", 2))) ||
	    !collect_string(&text, peek, call->name)) {
		return false;
	}
	*out = cbox_str_cut((cbox_str){buffer, text.size}, text.limit);
	return true;
}

bool cbox_call_file_sigsafe(const cbox_call *call, cbox_peek peek, char buffer[CBOX_MAX_FILE + 1], cbox_str *out)
{
	collector text = {buffer, 0, CBOX_MAX_FILE};

	if (call->file != NULL && !collect_string(&text, peek, call->file)) {
		return false;
	}
	*out = cbox_str_cut((cbox_str){buffer, text.size}, text.limit);
	return true;
}
