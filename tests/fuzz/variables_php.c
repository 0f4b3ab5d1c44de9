#include "variables_php.h"

#include <curl/curl.h>
#include <regex.h>

#include "ext/globals.h"

#include <SAPI.h>

#include "ext/process/stamp.h"
#include "ext/units/traceparent.h"
#include "fuzz.h"

ZEND_DECLARE_MODULE_GLOBALS(cbox_telemetry)

static regex_t traceparent;

/* There is no slot here to copy the stamp to. */
void cbox_journal_stamp(void)
{
}

void start_php(void)
{
	setenv("USE_ZEND_ALLOC", "0", true);
	start_memory_manager();
	sapi_module.name = "fpm-fcgi";
	require(regcomp(&traceparent, "^[0-9a-f]{2}-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}(-|$)",
			REG_EXTENDED | REG_ICASE | REG_NOSUB) == 0);
}

/* The W3C's grammar, said a second way. */
void require_traceparent(void)
{
	const cbox_str trimmed = cbox_str_trim(cbox_str_of(getenv("HTTP_TRACEPARENT")));
	char *header = cbox_need(strndup(trimmed.bytes, trimmed.size));
	const bool is_valid = regexec(&traceparent, header, 0, NULL, 0) == 0 && strncasecmp(header, "ff", 2) != 0 &&
			      (strncmp(header, "00", 2) != 0 || trimmed.size == 55) && strspn(header + 3, "0") < 32 &&
			      strspn(header + 36, "0") < 16;
	cbox_context context = {0};
	char hex[2 * sizeof(context.trace_id) + 1];

	cbox_traceparent_read(&context);
	require(cbox_id_is_set(context.trace_id, sizeof(context.trace_id)) == is_valid);
	require(cbox_id_is_set(context.span_id, sizeof(context.span_id)) == is_valid);
	require(context.trace_flags == (is_valid ? strtol(header + 53, NULL, 16) : 0));
	if (is_valid) {
		cbox_hex_encode(hex, context.trace_id, sizeof(context.trace_id));
		require(strncasecmp(hex, header + 3, 32) == 0);
		cbox_hex_encode(hex, context.span_id, sizeof(context.span_id));
		require(strncasecmp(hex, header + 36, 16) == 0);
	}
	free(header);
}

void require_stamp(const char *any_text)
{
	const cbox_str name = cbox_str_trim(cbox_str_of(getenv("OTEL_SERVICE_NAME")));
	const cbox_stamp *stamp = &CBOX_G(stamp);
	cbox_text list = {0};

	cbox_stamp_begin_request();
	require(name.size == 0 ||
		cbox_str_equals(CBOX_TEXT_GET(stamp->service), cbox_str_cut(name, sizeof(stamp->service.bytes))));

	/* Any text arrives if it is encoded, whatever stands before it in the list. */
	cbox_text_puts(&list, "OTEL_RESOURCE_ATTRIBUTES=");
	cbox_text_add(&list, cbox_str_of(getenv("OTEL_RESOURCE_ATTRIBUTES")));
	cbox_text_puts(&list, ", service.version = ");
	char *encoded = cbox_need(curl_easy_escape(NULL, any_text, 0));
	cbox_text_add(&list, (cbox_str){encoded, strlen(encoded) + 1});
	char **const outer = environ;
	environ = (char *[]){list.bytes, NULL};
	cbox_stamp_begin_request();
	environ = outer;
	require(cbox_str_equals(CBOX_TEXT_GET(stamp->service_version),
				cbox_str_cut(cbox_str_of(any_text), sizeof(stamp->service_version.bytes))));
	curl_free(encoded);
	cbox_text_free(&list);
}
