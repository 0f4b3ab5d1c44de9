#include "inspector/router.h"

#include <stdlib.h>

#include "core/message.h"
#include "spool/tracking.h"

#define TEXT "text/plain; charset=utf-8"
#define JSON "application/json"
#define SCRIPT "text/javascript; charset=utf-8"
#define STYLE "text/css; charset=utf-8"

/* The build makes a C string of each. */
#define ASSETS(X) \
	X("/", index_html, "text/html; charset=utf-8") \
	X("/icon.svg", icon_svg, "image/svg+xml") \
	X("/page.css", page_css, STYLE) \
	X("/flame.css", flame_css, STYLE) \
	X("/flame.js", flame_js, SCRIPT) \
	X("/api.js", api_js, SCRIPT) \
	X("/calls.js", calls_js, SCRIPT) \
	X("/compare.js", compare_js, SCRIPT) \
	X("/dom.js", dom_js, SCRIPT) \
	X("/format.js", format_js, SCRIPT) \
	X("/grid.js", grid_js, SCRIPT) \
	X("/list.js", list_js, SCRIPT) \
	X("/main.js", main_js, SCRIPT) \
	X("/record.js", record_js, SCRIPT) \
	X("/tracking.js", tracking_js, SCRIPT) \
	X("/values.js", values_js, SCRIPT)
#define DECLARE(path, name, type) extern const unsigned char cbox_##name[];
#define DESCRIBE(path, name, type) {path, cbox_##name, type},

ASSETS(DECLARE)

static const struct {
	const char *path;
	const unsigned char *text;
	const char *type;
} assets[] = {ASSETS(DESCRIBE)};

/* In a pattern, '@' is an id or its first digits, '*' is ids with commas between them, and '#' is a number. */
static const struct {
	const char *method;
	const char *pattern;
	cbox_api_call *call;
	const char *type;
} routes[] = {
	{"GET", "/api/updates/#", cbox_api_updates, JSON},
	{"POST", "/api/tracking", cbox_api_start, TEXT},
	{"DELETE", "/api/tracking", cbox_api_stop, TEXT},
	{"DELETE", "/api/live/*", cbox_api_dismiss, TEXT},
	{"GET", "/api/records/@", cbox_api_record, JSON},
	{"GET", "/api/records/@/details", cbox_api_details, TEXT},
	{"GET", "/api/records/@/functions", cbox_api_functions, JSON},
	{"GET", "/api/records/@/calls", cbox_api_calls, JSON},
	{"GET", "/api/records/@/flame/#", cbox_api_flame, TEXT},
	{"GET", "/api/diff/@/@", cbox_api_diff, JSON},
};

static bool take_byte(cbox_str *rest, char byte)
{
	if (rest->size == 0 || rest->bytes[0] != byte) {
		return false;
	}
	*rest = (cbox_str){rest->bytes + 1, rest->size - 1};
	return true;
}

/* Takes 1 to `size` - 1 of the `allowed` bytes, and terminates them in `out`. */
static bool take_word(cbox_str *rest, const char *allowed, char *out, size_t size)
{
	size_t taken = 0;

	while (taken + 1 < size && taken < rest->size && rest->bytes[taken] != '\0' &&
	       strchr(allowed, rest->bytes[taken]) != NULL) {
		out[taken] = rest->bytes[taken];
		taken++;
	}
	out[taken] = '\0';
	*rest = (cbox_str){rest->bytes + taken, rest->size - taken};
	return taken > 0;
}

static bool take_number(cbox_str *rest, uint64_t *out)
{
	char digits[16];
	const bool is_taken = take_word(rest, "0123456789", digits, sizeof(digits));

	*out = strtoull(digits, NULL, 10);
	return is_taken;
}

static bool take_id(cbox_str *rest, cbox_api_arguments *arguments)
{
	return arguments->id_count < CBOX_COUNT(arguments->ids) &&
	       take_word(rest, "0123456789abcdefABCDEF", arguments->ids[arguments->id_count++],
			 sizeof(*arguments->ids));
}

static bool take_part(cbox_str *rest, char part, cbox_api_arguments *arguments)
{
	switch (part) {
	case '#':
		return take_number(rest, &arguments->number);
	case '@':
		return take_id(rest, arguments);
	case '*':
		while (take_id(rest, arguments)) {
			if (!take_byte(rest, ',')) {
				return true;
			}
		}
		return false;
	default:
		return take_byte(rest, part);
	}
}

static bool matches(cbox_str path, const char *pattern, cbox_api_arguments *arguments)
{
	arguments->id_count = 0;
	while (*pattern != '\0' && take_part(&path, *pattern, arguments)) {
		pattern++;
	}
	return *pattern == '\0' && path.size == 0;
}

/* A site whose name leads to 127.0.0.1 still sends that name. Any port will do, since a tunnel has its own. */
static bool is_loopback(cbox_str host)
{
	static const char *const names[] = {"127.0.0.1", "localhost", "[::1]"};

	for (size_t i = 0; i < CBOX_COUNT(names); i++) {
		const size_t size = CBOX_MIN(strlen(names[i]), host.size);
		cbox_str rest = {host.bytes + size, host.size - size};
		uint64_t port;

		if (cbox_str_is_word((cbox_str){host.bytes, size}, names[i]) &&
		    (!take_byte(&rest, ':') || take_number(&rest, &port)) && rest.size == 0) {
			return true;
		}
	}
	return false;
}

static cbox_reply reply_with(unsigned status, const char *type, const char *text)
{
	cbox_reply reply = {.status = status, .type = type};

	cbox_text_puts(&reply.body, text);
	return reply;
}

static cbox_reply call_api(cbox_inspector *inspector, const cbox_request *request)
{
	cbox_api_arguments arguments;

	for (size_t i = 0; i < CBOX_COUNT(routes); i++) {
		if (!cbox_str_equals(request->method, cbox_str_of(routes[i].method)) ||
		    !matches(request->path, routes[i].pattern, &arguments)) {
			continue;
		}

		cbox_reply reply = {.status = 200, .type = routes[i].type};
		cbox_text failures = {0};

		cbox_divert_failures(&failures);
		routes[i].call(inspector, &arguments, &reply.body);
		cbox_divert_failures(NULL);
		if (failures.size == 0) {
			return reply;
		}
		cbox_text_free(&reply.body);
		return (cbox_reply){422, TEXT, failures};
	}
	return reply_with(404, TEXT, "there is no such call\n");
}

cbox_reply cbox_inspector_answer(cbox_inspector *inspector, const cbox_request *request)
{
	const bool is_reading = cbox_str_equals(request->method, CBOX_LITERAL("GET")) ||
				cbox_str_equals(request->method, CBOX_LITERAL("HEAD"));

	if (!is_loopback(request->host)) {
		return reply_with(403, TEXT, "the Host must be 127.0.0.1 or localhost\n");
	}
	if (cbox_str_starts_with(request->path, CBOX_LITERAL("/api/"))) {
		return cbox_secret_matches(inspector->secret, request->secret)
			       ? call_api(inspector, request)
			       : reply_with(403, TEXT,
					    "this needs the key in the address that cbox-drain inspect printed\n");
	}
	for (size_t i = 0; i < CBOX_COUNT(assets) && is_reading; i++) {
		if (cbox_str_equals(request->path, cbox_str_of(assets[i].path))) {
			return reply_with(200, assets[i].type, (const char *)assets[i].text);
		}
	}
	return reply_with(404, TEXT, "there is no such page\n");
}
