#include "exchange.h"

#include "ext/capture/snapshot.h"
#include "ext/globals.h"
#include "ext/hooks/wrap.h"

static __typeof__(sapi_module.ub_write) next_write;
static __typeof__(sapi_module.send_headers) next_send_headers;

static size_t on_write(const char *bytes, size_t size)
{
	cbox_exchange *exchange = &CBOX_G(capture).exchange;

	if (EXPECTED(CBOX_G(capture).stage == CBOX_CAPTURE_OFF) || exchange->is_sending_headers) {
		return next_write(bytes, size);
	}
	if (CBOX_G(capture).plugins.shield != NULL) {
		cbox_errors_add("Output", (cbox_str){bytes, size}, zend_get_executed_filename_ex(),
				zend_get_executed_lineno());
		return size;
	}

	if (exchange->is_finished) {
		return next_write(bytes, size);
	}

	/* One byte more shows whether the limit falls inside a character. */
	const size_t taken = MIN(size, CBOX_MAX_BODY + 1 - exchange->body_kept);
	if (taken > 0 && exchange->body_kept == exchange->body_size &&
	    cbox_buffer_reserve(&exchange->body, exchange->body_kept + taken) == 0) {
		memcpy((char *)exchange->body.bytes + exchange->body_kept, bytes, taken);
		exchange->body_kept += taken;
	}
	exchange->body_size += size;
	return next_write(bytes, size);
}

static void change_header(sapi_header_op_enum operation, const char *line)
{
	sapi_header_op(operation, &(sapi_header_line){.line = line, .line_len = strlen(line)});
}

cbox_str cbox_header_split(const sapi_header_struct *header, cbox_str *value)
{
	const size_t size = strcspn(header->header, ":");

	*value = cbox_str_trim(cbox_str_of(header->header + size + (header->header[size] != '\0')));
	return (cbox_str){header->header, size};
}

cbox_str cbox_exchange_response_header(const char *wanted)
{
	cbox_str value;

	for (const zend_llist_element *item = SG(sapi_headers).headers.tail; item != NULL; item = item->prev) {
		if (cbox_str_is(cbox_header_split((const sapi_header_struct *)item->data, &value), wanted)) {
			return value;
		}
	}
	return CBOX_LITERAL("");
}

/* No cache may keep a response that sets the token, or answer the next request in PHP's place. */
static int on_send_headers(sapi_headers_struct *headers)
{
	static const char *const overrides[] = {"CDN-Cache-Control", "Surrogate-Control", "X-Accel-Expires"};
	cbox_exchange *exchange = &CBOX_G(capture).exchange;

	if (EXPECTED(CBOX_G(capture).stage == CBOX_CAPTURE_OFF)) {
		return next_send_headers(headers);
	}

	const long cgi_status = ZEND_STRTOL(cbox_exchange_response_header("Status").bytes, NULL, 10);

	exchange->status = (uint32_t)(cgi_status > 0 ? cgi_status : headers->http_response_code);
	SG(headers_sent) = false;
	change_header(SAPI_HEADER_REPLACE, "Cache-Control: private, no-store");
	for (size_t i = 0; i < CBOX_COUNT(overrides); i++) {
		change_header(SAPI_HEADER_DELETE, overrides[i]);
	}
	if (exchange->cookie != NULL) {
		change_header(SAPI_HEADER_ADD, ZSTR_VAL(exchange->cookie));
	}
	SG(headers_sent) = true;
	exchange->is_sending_headers = true;

	const int result = next_send_headers(headers);
	exchange->is_sending_headers = false;
	return result;
}

static void after_finishing(const cbox_wrapped *self, INTERNAL_FUNCTION_PARAMETERS)
{
	self->original(INTERNAL_FUNCTION_PARAM_PASSTHRU);
	CBOX_G(capture).exchange.is_finished = CBOX_G(capture).stage != CBOX_CAPTURE_OFF;
}

bool cbox_exchange_hook(void)
{
	if (cbox_sapi_is_command_line() || sapi_module.send_headers == NULL) {
		return false;
	}
	cbox_wrap("fastcgi_finish_request", after_finishing, NULL);
	next_write = sapi_module.ub_write;
	next_send_headers = sapi_module.send_headers;
	sapi_module.ub_write = on_write;
	sapi_module.send_headers = on_send_headers;
	return true;
}

void cbox_exchange_unhook(void)
{
	if (sapi_module.ub_write == on_write) {
		sapi_module.ub_write = next_write;
	}
	if (sapi_module.send_headers == on_send_headers) {
		sapi_module.send_headers = next_send_headers;
	}
}

HashTable *cbox_exchange_variables(void)
{
	zend_is_auto_global(ZSTR_KNOWN(ZEND_STR_AUTOGLOBAL_SERVER));

	const zval *server = &PG(http_globals)[TRACK_VARS_SERVER];
	return Z_TYPE_P(server) == IS_ARRAY ? Z_ARRVAL_P(server) : (HashTable *)&zend_empty_array;
}

cbox_str cbox_exchange_variable(const char *name)
{
	const zval *value = zend_hash_str_find(cbox_exchange_variables(), name, strlen(name));

	return value != NULL && Z_TYPE_P(value) == IS_STRING ? cbox_str_from(Z_STR_P(value)) : CBOX_LITERAL("");
}

bool cbox_exchange_is_https(void)
{
	const cbox_str https = cbox_exchange_variable("HTTPS");

	return (https.size > 0 && !cbox_str_is(https, "off")) ||
	       cbox_str_is(cbox_exchange_variable("REQUEST_SCHEME"), "https") ||
	       cbox_str_is(cbox_str_cut(cbox_exchange_variable("HTTP_X_FORWARDED_PROTO"), 5), "https");
}
