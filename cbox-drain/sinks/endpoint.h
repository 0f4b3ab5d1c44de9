/* An OTLP/HTTP receiver, from --endpoint and the OTEL_EXPORTER_OTLP_* variables. */
#ifndef CBOX_DRAIN_ENDPOINT_H
#define CBOX_DRAIN_ENDPOINT_H

#include <curl/curl.h>

#include "sinks/sink.h"

typedef struct {
	CURLU *url;
	char name[300]; /* Scheme, host and port: the rest of a URL can hold secrets. */
	struct curl_slist *headers;
	long timeout_ms;
	bool uses_gzip;
	const char *certificate; /* Each may be NULL. */
	const char *client_certificate;
	const char *client_key;
} cbox_endpoint;

/* `flag` is a URL or "env". Exits on a usage error, whose message repeats no URL or header. */
void cbox_endpoint_read(cbox_endpoint *endpoint, const char *flag, const cbox_signal *signal);

/* True if `text` repeats the value of one of the user's headers, or the URL's user, password or query. */
bool cbox_endpoint_is_echoed(const cbox_endpoint *endpoint, cbox_str text);

void cbox_endpoint_free(cbox_endpoint *endpoint);

#endif
