#include "names.h"

static void append(cbox_function_name *out, cbox_str text)
{
	text = cbox_str_cut(text, MIN(sizeof(out->name_buffer) - out->name.size, CBOX_MAX_FILE));
	memcpy(out->name_buffer + out->name.size, text.bytes, text.size);
	out->name.size += text.size;
}

void cbox_name_marker(cbox_function_name *out, const char *kind, const cbox_str *subject)
{
	out->name = (cbox_str){out->name_buffer, 0};
	out->file = CBOX_LITERAL("");
	out->line = 0;
	append(out, cbox_str_of(kind));
	if (subject != NULL) {
		append(out, CBOX_LITERAL("("));
		append(out, *subject);
		append(out, CBOX_LITERAL(")"));
	}
}

static cbox_call describe(cbox_function_name *out, const zend_function *function)
{
	cbox_call call = {0};

	cbox_name_marker(out, "", NULL);
	cbox_call_describe_sigsafe(function, cbox_peek_direct, &call);
	cbox_call_file_sigsafe(&call, cbox_peek_direct, out->file_buffer, &out->file);
	out->line = call.first_line;
	return call;
}

void cbox_name_function(cbox_function_name *out, const zend_function *function)
{
	const cbox_call call = describe(out, function);
	char line[16];

	if (cbox_is_closure(function)) {
		(void)snprintf(line, sizeof(line), ":%u", out->line);
		append(out, CBOX_LITERAL("{closure}"));
		append(out, out->file);
		append(out, cbox_str_of(line));
	} else {
		cbox_call_name_sigsafe(&call, cbox_peek_direct, out->name_buffer, &out->name);
	}
}

/* Code can also be run by an internal function, such as spl_autoload(). */
static const char *inclusion_kind(const zend_execute_data *caller)
{
	const bool by_statement = caller->func != NULL && ZEND_USER_CODE(caller->func->type) &&
				  caller->opline->opcode == ZEND_INCLUDE_OR_EVAL;

	switch (by_statement ? caller->opline->extended_value : ZEND_INCLUDE) {
	case ZEND_INCLUDE_ONCE:
		return "include_once";
	case ZEND_REQUIRE:
		return "require";
	case ZEND_REQUIRE_ONCE:
		return "require_once";
	default:
		return "include";
	}
}

void cbox_name_code(cbox_function_name *out, const zend_execute_data *frame)
{
	if (frame->func->type == ZEND_EVAL_CODE) {
		cbox_name_marker(out, "eval", NULL);
		return;
	}

	describe(out, frame->func);

	const cbox_str file = out->file;
	cbox_name_marker(out, inclusion_kind(frame->prev_execute_data), &file);
	out->file = file;
	out->line = 1;
}
