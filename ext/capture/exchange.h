/* What the client sent and what it got, seen where PHP meets the web server. */
#ifndef CBOX_EXCHANGE_H
#define CBOX_EXCHANGE_H

#include <php.h>

#include <SAPI.h>

#include "spool/store.h"

#define CBOX_MAX_BODY (256 << 10)

typedef struct {
	zend_string *cookie; /* The header to add, or NULL. */
	uint32_t status;
	bool is_sending_headers; /* CGI and FPM write them as they write the body. */
	bool is_finished;	 /* Nothing more reaches the client. */
	cbox_buffer body;	 /* The response's start. */
	size_t body_kept;
	size_t body_size;
	const zend_string *form; /* The request's body in the snapshot, if it is a form. */
} cbox_exchange;

/* False if this SAPI serves no web requests. */
bool cbox_exchange_hook(void);
void cbox_exchange_unhook(void);

/* $_SERVER as it was when the request began, and one of its strings, which is empty if it is missing. */
HashTable *cbox_exchange_variables(void);
cbox_str cbox_exchange_variable(const char *name);
bool cbox_exchange_is_https(void);

/* Returns the name. */
cbox_str cbox_header_split(const sapi_header_struct *header, cbox_str *value);
cbox_str cbox_exchange_response_header(const char *wanted);

#endif
