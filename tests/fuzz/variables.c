/*
 * What comes from headers, the environment and the command line: traceparent, the OTEL_* variables of the extension
 * and of the CLI, and times. An input is lines of NAME=value.
 */
#include <sanitizer/lsan_interface.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "core/moment.h"
#include "fuzz.h"
#include "sinks/endpoint.h"
#include "variables_php.h"

#define SECRET "hunter2hunter2"

/* Those that name a file are left out. */
static const char *const names[] = {
	"HTTP_TRACEPARENT",
	"OTEL_SERVICE_NAME",
	"OTEL_RESOURCE_ATTRIBUTES",
	"OTEL_EXPORTER_OTLP_ENDPOINT",
	"OTEL_EXPORTER_OTLP_LOGS_ENDPOINT",
	"OTEL_EXPORTER_OTLP_HEADERS",
	"OTEL_EXPORTER_OTLP_PROTOCOL",
	"OTEL_EXPORTER_OTLP_TIMEOUT",
	"OTEL_EXPORTER_OTLP_COMPRESSION",
	"SINCE",
};

static jmp_buf refusal;
static char message[4096];

/* The real one exits. */
CBOX_PRINTF(1) _Noreturn void __wrap_cbox_usage_error(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	(void)vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	longjmp(refusal, 1);
}

/* Nothing is sent: this only reads the settings. */
static void require_endpoint(void)
{
	static cbox_endpoint endpoint;

	/* A refusal ends the real program, so it frees nothing. */
	__lsan_disable();
	if (setjmp(refusal) == 0) {
		cbox_endpoint_read(&endpoint, "env", &cbox_signal_logs);
		require(endpoint.timeout_ms >= 0);
		require(strncmp(endpoint.name, "http://", 7) == 0 || strncmp(endpoint.name, "https://", 8) == 0);
		require(strpbrk(strstr(endpoint.name, "//") + 2, "/@?#") == NULL);
		for (const struct curl_slist *header = endpoint.headers; header != NULL; header = header->next) {
			require(strpbrk(header->data, "\r\n") == NULL && strncasecmp(header->data, "content-", 8) != 0);
			require(strcspn(header->data, " :") > 0 && header->data[strcspn(header->data, " :")] == ':');
		}
		(void)cbox_endpoint_is_echoed(&endpoint, CBOX_LITERAL(SECRET));
	} else {
		/* It names the variable, and repeats no URL or header. */
		require(strstr(message, "OTEL_EXPORTER_OTLP_") != NULL);
		require(strstr(message, SECRET) == NULL || strstr(message, "TIMEOUT") != NULL ||
			strstr(message, "COMPRESSION") != NULL);
	}
	__lsan_enable();
	cbox_endpoint_free(&endpoint);
	endpoint = (cbox_endpoint){0};
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	(void)argc, (void)argv;
	start_php();
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *lines[CBOX_COUNT(names) + 1] = {0};
	char **const outer = environ;
	cbox_str input = {(const char *)data, size};
	cbox_moment moment;
	size_t count = 0;

	/* An environment of its own, since setenv() keeps every value for ever. */
	while (input.size > 0 && count < CBOX_COUNT(names)) {
		const cbox_str line = take_until(&input, '\n');
		cbox_str value = line;
		const cbox_str name = take_until(&value, '=');

		for (size_t i = 0; i < CBOX_COUNT(names); i++) {
			if (cbox_str_equals(name, cbox_str_of(names[i]))) {
				lines[count++] = cbox_need(strndup(line.bytes, line.size));
			}
		}
	}
	environ = lines;

	require_traceparent();
	require_endpoint();
	const char *since = getenv("SINCE") != NULL ? getenv("SINCE") : "";
	require(!cbox_moment_parse(since, &moment) || moment.start_ns < moment.end_ns);
	require_stamp(since);

	environ = outer;
	for (size_t i = 0; i < CBOX_COUNT(lines); i++) {
		free(lines[i]);
	}
	return 0;
}
