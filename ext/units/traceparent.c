#include "traceparent.h"

#include <SAPI.h>

#include "ext/process/stamp.h"

#define VARIABLE "HTTP_TRACEPARENT"

/* Reads `size` bytes as hex, and the dash after them unless the text ends there. */
static bool take_field(cbox_str *text, uint8_t *out, size_t size)
{
	const size_t digits = 2 * size;

	if (text->size < digits || !cbox_hex_decode(out, size, (cbox_str){text->bytes, digits}) ||
	    (text->size > digits && text->bytes[digits] != '-')) {
		return false;
	}
	const size_t taken = MIN(digits + 1, text->size);
	*text = (cbox_str){text->bytes + taken, text->size - taken};
	return true;
}

/* version-trace-span-flags. Only a later version may have more fields. */
static void parse(cbox_str header, cbox_context *context)
{
	cbox_context found = *context;
	cbox_str text = cbox_str_trim(header);
	const size_t size = text.size;
	uint8_t version;

	if (take_field(&text, &version, 1) && take_field(&text, found.trace_id, sizeof(found.trace_id)) &&
	    take_field(&text, found.span_id, sizeof(found.span_id)) && take_field(&text, &found.trace_flags, 1) &&
	    version != 0xff && (version != 0 || size == 55) && cbox_id_is_set(found.trace_id, sizeof(found.trace_id)) &&
	    cbox_id_is_set(found.span_id, sizeof(found.span_id))) {
		*context = found;
	}
}

/* The built-in server gives headers out only as $_SERVER. A copy of our own leaves the program's to be made lazily. */
static void parse_from_server_variables(cbox_context *context)
{
	zval variables;

	array_init(&variables);
	sapi_module.register_server_variables(&variables);

	const zval *header = zend_hash_str_find(Z_ARRVAL(variables), ZEND_STRL(VARIABLE));
	if (header != NULL && Z_TYPE_P(header) == IS_STRING) {
		parse((cbox_str){Z_STRVAL_P(header), Z_STRLEN_P(header)}, context);
	}
	zval_ptr_dtor(&variables);
}

void cbox_traceparent_read(cbox_context *context)
{
	if (strcmp(sapi_module.name, "cli-server") == 0) {
		parse_from_server_variables(context);
	} else {
		parse(cbox_request_variable(VARIABLE), context);
	}
}
