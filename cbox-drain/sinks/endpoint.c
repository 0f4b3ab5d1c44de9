#include "sinks/endpoint.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "core/message.h"

#define PREFIX "OTEL_EXPORTER_OTLP_"
#define DEFAULT_TIMEOUT_MS 10000
#define SHORTEST_SECRET 6

const cbox_signal cbox_signal_logs = {"LOGS_", "/v1/logs", "rejectedLogRecords"};
const cbox_signal cbox_signal_metrics = {"METRICS_", "/v1/metrics", "rejectedDataPoints"};

typedef struct {
	char name[64];
	const char *value; /* NULL if it is unset or empty. */
	cbox_str trimmed;
	bool is_general;
} variable;

/* The signal's own form wins. */
static variable look_up(const cbox_signal *signal, const char *setting)
{
	variable found = {0};

	for (int is_general = 0; is_general < 2 && found.value == NULL; is_general++) {
		(void)snprintf(found.name, sizeof(found.name), PREFIX "%s%s", is_general ? "" : signal->infix, setting);
		const char *value = getenv(found.name);

		found.trimmed = cbox_str_trim(cbox_str_of(value));
		found.value = found.trimmed.size > 0 ? value : NULL;
		found.is_general = is_general;
	}
	return found;
}

static void append_path(CURLU *url, const char *suffix)
{
	const size_t suffix_size = strlen(suffix);
	cbox_text path = {0};
	char *given = NULL;

	curl_url_get(url, CURLUPART_PATH, &given, 0);
	cbox_text_puts(&path, given);
	while (path.size > 0 && path.bytes[path.size - 1] == '/') {
		path.size--;
	}
	if (path.size >= suffix_size && strncasecmp(path.bytes + path.size - suffix_size, suffix, suffix_size) == 0) {
		path.size -= suffix_size;
	}
	cbox_text_add(&path, (cbox_str){suffix, suffix_size + 1});
	curl_url_set(url, CURLUPART_PATH, path.bytes, 0);
	cbox_text_free(&path);
	curl_free(given);
}

static void set_url(cbox_endpoint *endpoint, const char *source, cbox_str text)
{
	char *terminated = cbox_need(strndup(text.bytes, text.size));
	char *scheme = NULL;
	char *host = NULL;
	char *port = NULL;

	endpoint->url = cbox_need(curl_url());
	const CURLUcode rc = curl_url_set(endpoint->url, CURLUPART_URL, terminated, 0);
	free(terminated);
	curl_url_get(endpoint->url, CURLUPART_SCHEME, &scheme, 0);
	if (rc != CURLUE_OK || scheme == NULL ||
	    (strcasecmp(scheme, "http") != 0 && strcasecmp(scheme, "https") != 0)) {
		cbox_usage_error("%s needs an http:// or https:// URL, such as http://localhost:4318", source);
	}
	curl_url_get(endpoint->url, CURLUPART_HOST, &host, 0);
	curl_url_get(endpoint->url, CURLUPART_PORT, &port, CURLU_DEFAULT_PORT);
	(void)snprintf(endpoint->name, sizeof(endpoint->name), "%s://%s:%s", scheme, (char *)cbox_need(host),
		       (char *)cbox_need(port));
	curl_free(scheme);
	curl_free(host);
	curl_free(port);
}

static void read_url(cbox_endpoint *endpoint, const char *flag, const cbox_signal *signal)
{
	if (!cbox_str_is_word(cbox_str_of(flag), "env")) {
		set_url(endpoint, "--endpoint", cbox_str_trim(cbox_str_of(flag)));
		append_path(endpoint->url, signal->path);
		return;
	}

	const variable url = look_up(signal, "ENDPOINT");
	const variable protocol = look_up(signal, "PROTOCOL");
	if (url.value == NULL) {
		cbox_usage_error("--endpoint env needs %s or " PREFIX "%sENDPOINT", url.name, signal->infix);
	}
	/* A receiver for http/protobuf takes JSON at the same address. */
	if (cbox_str_is_word(protocol.trimmed, "grpc")) {
		cbox_usage_error("%s is grpc, and cbox-drain speaks http/json: give --endpoint the receiver's HTTP URL",
				 protocol.name);
	}
	set_url(endpoint, url.name, url.trimmed);
	if (url.is_general) {
		append_path(endpoint->url, signal->path);
	}
}

static bool is_header_name(cbox_str name)
{
	for (size_t i = 0; i < name.size; i++) {
		if (!isalnum((unsigned char)name.bytes[i]) && strchr("!#$%&'*+-.^_`|~", name.bytes[i]) == NULL) {
			return false;
		}
	}
	return name.size > 0;
}

/* False unless `pair` is name=value, with no line break in the decoded value. */
static bool add_header(cbox_endpoint *endpoint, cbox_str pair)
{
	const char *equals = memchr(pair.bytes, '=', pair.size);
	if (equals == NULL) {
		return false;
	}

	const size_t name_size = (size_t)(equals - pair.bytes);
	const cbox_str name = cbox_str_trim((cbox_str){pair.bytes, name_size});
	const cbox_str encoded = cbox_str_trim((cbox_str){equals + 1, pair.size - name_size - 1});
	int size = 0;
	char *value =
		cbox_need(curl_easy_unescape(NULL, encoded.size > 0 ? encoded.bytes : "", (int)encoded.size, &size));
	const bool is_valid = is_header_name(name) && strcspn(value, "\r\n") == (size_t)size;

	/* How the body is encoded is ours to say. */
	if (is_valid && size > 0 && strncasecmp(name.bytes, "content-", strlen("content-")) != 0) {
		cbox_text line = {0};

		cbox_text_printf(&line, "%.*s: %s%c", (int)name.size, name.bytes, value, '\0');
		endpoint->headers = cbox_need(curl_slist_append(endpoint->headers, line.bytes));
		cbox_text_free(&line);
	}
	curl_free(value);
	return is_valid;
}

static void read_headers(cbox_endpoint *endpoint, variable list)
{
	unsigned number = 1;

	for (const char *at = list.value; at != NULL && *at != '\0'; number++) {
		const size_t size = strcspn(at, ",");
		const cbox_str pair = cbox_str_trim((cbox_str){at, size});

		if (pair.size > 0 && !add_header(endpoint, pair)) {
			cbox_usage_error("%s: entry %u is not name=value on one line", list.name, number);
		}
		at += size + (at[size] == ',');
	}
}

static long read_timeout(variable timeout)
{
	char *end;

	if (timeout.value == NULL) {
		return DEFAULT_TIMEOUT_MS;
	}
	const long ms = strtol(timeout.value, &end, 10);
	if (end != timeout.trimmed.bytes + timeout.trimmed.size || ms < 0 || ms > INT32_MAX) {
		cbox_usage_error("%s needs a whole number of milliseconds, not '%s'", timeout.name, timeout.value);
	}
	return ms;
}

static bool read_compression(variable compression)
{
	const bool is_gzip = compression.value == NULL || cbox_str_is_word(compression.trimmed, "gzip");

	if (!is_gzip && !cbox_str_is_word(compression.trimmed, "none")) {
		cbox_usage_error("%s needs gzip or none, not '%s'", compression.name, compression.value);
	}
	return is_gzip;
}

static const char *read_path(variable file)
{
	if (file.value != NULL && access(file.value, R_OK) < 0) {
		cbox_usage_error("%s: uid %u cannot read the file: %s", file.name, getuid(), strerror(errno));
	}
	return file.value;
}

void cbox_endpoint_read(cbox_endpoint *endpoint, const char *flag, const cbox_signal *signal)
{
	*endpoint = (cbox_endpoint){
		.timeout_ms = read_timeout(look_up(signal, "TIMEOUT")),
		.uses_gzip = read_compression(look_up(signal, "COMPRESSION")),
		.certificate = read_path(look_up(signal, "CERTIFICATE")),
		.client_certificate = read_path(look_up(signal, "CLIENT_CERTIFICATE")),
		.client_key = read_path(look_up(signal, "CLIENT_KEY")),
	};
	read_url(endpoint, flag, signal);
	read_headers(endpoint, look_up(signal, "HEADERS"));
}

static bool repeats(cbox_str text, const char *secret)
{
	return strlen(secret) >= SHORTEST_SECRET && cbox_str_find(text, secret) != NULL;
}

static bool repeats_part(cbox_str text, CURLU *url, CURLUPart part, unsigned flags)
{
	char *whole = NULL;
	bool is_found = false;

	curl_url_get(url, part, &whole, flags);
	for (char *rest = whole; rest != NULL && !is_found;) {
		is_found = repeats(text, strsep(&rest, part == CURLUPART_QUERY ? "&=" : ""));
	}
	curl_free(whole);
	return is_found;
}

bool cbox_endpoint_is_echoed(const cbox_endpoint *endpoint, cbox_str text)
{
	static const CURLUPart parts[] = {CURLUPART_USER, CURLUPART_PASSWORD, CURLUPART_QUERY};
	bool is_found = false;

	for (const struct curl_slist *header = endpoint->headers; header != NULL; header = header->next) {
		/* The last word, as in "Bearer <token>". */
		is_found |= repeats(text, strrchr(header->data, ' ') + 1);
	}
	for (size_t i = 0; i < CBOX_COUNT(parts); i++) {
		is_found |= repeats_part(text, endpoint->url, parts[i], 0) ||
			    repeats_part(text, endpoint->url, parts[i], CURLU_URLDECODE);
	}
	return is_found;
}

void cbox_endpoint_free(cbox_endpoint *endpoint)
{
	curl_url_cleanup(endpoint->url);
	curl_slist_free_all(endpoint->headers);
}
