/* From an HTTP request to its answer, with no socket. docs/inspector.md lists the routes. */
#ifndef CBOX_DRAIN_ROUTER_H
#define CBOX_DRAIN_ROUTER_H

#include "inspector/api.h"

#define CBOX_SECRET_HEADER "X-Inspector-Key"

/* Anyone's bytes. A missing header is empty. */
typedef struct {
	cbox_str method;
	cbox_str path; /* Decoded, and without the query. */
	cbox_str host;
	cbox_str secret;
} cbox_request;

typedef struct {
	unsigned status;
	const char *type;
	cbox_text body; /* The caller frees this. */
} cbox_reply;

/* What fails goes into the reply, and neither to stderr nor into the exit status. */
cbox_reply cbox_inspector_answer(cbox_inspector *inspector, const cbox_request *request);

#endif
