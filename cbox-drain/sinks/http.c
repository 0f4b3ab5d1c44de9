/* --endpoint: OTLP/HTTP, with the retries that its specification allows. */
#define ZLIB_CONST
#include <inttypes.h>
#include <stdlib.h>
#include <zlib.h>

#include "core/json.h"
#include "core/message.h"
#include "core/stop.h"
#include "sinks/endpoint.h"

#define MAX_TRIES 4
#define FIRST_PAUSE_NS (300 * CBOX_MS)
#define MAX_PAUSES_NS (30 * CBOX_SECOND) /* Together, for one request. */
#define MAX_RETRY_AFTER_SECONDS 3600
#define MAX_RESPONSE_BYTES ((size_t)64 << 10)
#define MAX_QUOTE_BYTES 240

typedef struct {
	const cbox_signal *signal;
	cbox_endpoint endpoint;
	struct curl_slist *headers;
	CURL *curl;
	cbox_text packed;
	cbox_text response;
} client;

static size_t keep_response(char *bytes, size_t size, size_t count, void *context)
{
	cbox_text *response = context;
	const size_t kept = CBOX_MIN(size * count, MAX_RESPONSE_BYTES - response->size);

	/* Taking less than was offered ends the transfer. */
	cbox_text_add(response, (cbox_str){bytes, kept});
	return kept;
}

static cbox_str gzip(cbox_text *out, cbox_str bytes)
{
	z_stream stream = {.next_in = (const Bytef *)bytes.bytes, .avail_in = (uInt)bytes.size};

	if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY) != Z_OK) {
		cbox_need(NULL);
	}
	stream.avail_out = (uInt)deflateBound(&stream, bytes.size);
	out->size = 0;
	cbox_text_grow(out, stream.avail_out);
	stream.next_out = (Bytef *)out->bytes;
	/* With that much room, one call does it all. */
	deflate(&stream, Z_FINISH);
	out->size = stream.total_out;
	deflateEnd(&stream);
	return cbox_text_str(out);
}

/* The receiver's words, as far as they can go into a message. */
static cbox_str quote(const client *http, cbox_str words)
{
	if (cbox_endpoint_is_echoed(&http->endpoint, words)) {
		return CBOX_LITERAL("(its reason repeats a header or a part of the URL)");
	}
	words = cbox_str_cut(cbox_str_trim(words), MAX_QUOTE_BYTES);
	return words.size > 0 ? words : CBOX_LITERAL("(no reason given)");
}

static void report_partial_success(cbox_sink *sink, const client *http)
{
	json_t *response = json_loadb(cbox_text_str(&http->response).bytes, http->response.size, 0, NULL);
	const json_t *partial = json_object_get(response, "partialSuccess");
	const json_t *count = json_object_get(partial, http->signal->rejected_key);
	const cbox_str said = cbox_str_of(json_string_value(json_object_get(partial, "errorMessage")));
	const cbox_str reason = quote(http, said);

	sink->discarded =
		json_is_string(count) ? strtoll(json_string_value(count), NULL, 10) : json_integer_value(count);
	if (sink->discarded > 0) {
		cbox_note("%s took a request, but discarded %" PRId64 " of its items: %.*s", http->endpoint.name,
			  sink->discarded, (int)reason.size, reason.bytes);
	} else if (said.size > 0) {
		cbox_note("%s warns: %.*s", http->endpoint.name, (int)reason.size, reason.bytes);
	}
	json_decref(response);
}

static cbox_outcome judge_status(cbox_sink *sink, const client *http, long status)
{
	const char *name = http->endpoint.name;

	if (status / 100 == 2) {
		report_partial_success(sink, http);
		return CBOX_SEND_TAKEN;
	}
	if (status == 400 || status == 413) {
		const cbox_str reason = quote(http, cbox_text_str(&http->response));

		return cbox_sink_problem(sink, CBOX_SEND_REFUSED, "%s answered HTTP %ld: %.*s", name, status,
					 (int)reason.size, reason.bytes);
	}
	return cbox_sink_problem(sink, CBOX_SEND_UNAVAILABLE, "%s answered HTTP %ld%s", name, status,
				 status / 100 == 3		  ? " (redirects are not followed)"
				 : status == 401 || status == 403 ? " (check OTEL_EXPORTER_OTLP_HEADERS)"
				 : status == 404		  ? " (check the URL's path)"
								  : "");
}

/* A time-out is not among these: the receiver may still be working on the request. */
static bool is_lost_connection(CURLcode rc)
{
	return rc == CURLE_COULDNT_RESOLVE_HOST || rc == CURLE_COULDNT_CONNECT || rc == CURLE_SEND_ERROR ||
	       rc == CURLE_RECV_ERROR || rc == CURLE_GOT_NOTHING || rc == CURLE_SSL_CONNECT_ERROR ||
	       rc == CURLE_HTTP2 || rc == CURLE_HTTP2_STREAM;
}

static cbox_outcome post(cbox_sink *sink, client *http, bool *may_retry)
{
	curl_off_t seconds = 0;
	long status = 0;

	http->response.size = 0;
	const CURLcode rc = curl_easy_perform(http->curl);
	curl_easy_getinfo(http->curl, CURLINFO_RESPONSE_CODE, &status);
	curl_easy_getinfo(http->curl, CURLINFO_RETRY_AFTER, &seconds);
	sink->pause_ns = CBOX_MIN(CBOX_MAX(seconds, 0), MAX_RETRY_AFTER_SECONDS) * CBOX_SECOND;

	/* A final status is the answer, whatever became of the body after it. */
	if (status >= 200) {
		*may_retry = status == 429 || (status >= 502 && status <= 504);
		return judge_status(sink, http, status);
	}
	*may_retry = is_lost_connection(rc);
	return cbox_sink_problem(sink, CBOX_SEND_UNAVAILABLE, "cannot send to %s: %s", http->endpoint.name,
				 curl_easy_strerror(rc));
}

static cbox_outcome send_line(cbox_sink *sink, cbox_str line)
{
	client *http = sink->state;
	const cbox_str body = http->endpoint.uses_gzip ? gzip(&http->packed, line) : line;
	int64_t paused_ns = 0;

	curl_easy_setopt(http->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)body.size);
	curl_easy_setopt(http->curl, CURLOPT_POSTFIELDS, body.bytes);
	for (unsigned tries = 1;; tries++) {
		bool may_retry;
		const cbox_outcome outcome = post(sink, http, &may_retry);
		const int64_t pause_ns = sink->pause_ns + cbox_back_off_ns(tries, FIRST_PAUSE_NS, MAX_PAUSES_NS);

		paused_ns += pause_ns;
		if (!may_retry || tries == MAX_TRIES || paused_ns > MAX_PAUSES_NS || !cbox_pause(pause_ns)) {
			return outcome;
		}
	}
}

static void close_client(cbox_sink *sink)
{
	client *http = sink->state;

	curl_easy_cleanup(http->curl);
	curl_slist_free_all(http->headers);
	cbox_endpoint_free(&http->endpoint);
	cbox_text_free(&http->packed);
	cbox_text_free(&http->response);
	free(http);
}

static void add_header(client *http, const char *line)
{
	http->headers = cbox_need(curl_slist_append(http->headers, line));
}

static void configure(client *http)
{
	const cbox_endpoint *endpoint = &http->endpoint;
	CURL *curl = http->curl;

	add_header(http, "Content-Type: application/json");
	add_header(http, "Expect:");
	if (endpoint->uses_gzip) {
		add_header(http, "Content-Encoding: gzip");
	}
	for (const struct curl_slist *header = endpoint->headers; header != NULL; header = header->next) {
		add_header(http, header->data);
	}

	curl_easy_setopt(curl, CURLOPT_CURLU, endpoint->url);
	curl_easy_setopt(curl, CURLOPT_HTTPHEADER, http->headers);
	curl_easy_setopt(curl, CURLOPT_USERAGENT, "cbox-drain/" CBOX_VERSION);
	curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, endpoint->timeout_ms);
	curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(curl, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_response);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, &http->response);
	curl_easy_setopt(curl, CURLOPT_SSLCERT, endpoint->client_certificate);
	curl_easy_setopt(curl, CURLOPT_SSLKEY, endpoint->client_key);
	if (endpoint->certificate != NULL) {
		curl_easy_setopt(curl, CURLOPT_CAINFO, endpoint->certificate);
		curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
	}
}

cbox_sink cbox_sink_http(const char *flag, const cbox_signal *signal)
{
	client *http = cbox_allocate(1, sizeof(*http));

	http->signal = signal;
	http->curl = cbox_need(curl_easy_init());
	cbox_endpoint_read(&http->endpoint, flag, signal);
	configure(http);
	return (cbox_sink){.send = send_line, .close = close_client, .state = http};
}
