/* Splits a connect through PHP's streams into DNS, TCP and TLS time. mysqlnd and phpredis connect this way too. */
#ifndef CBOX_TRANSPORTS_H
#define CBOX_TRANSPORTS_H

#include <php.h>

#include "ext/operations/resolver.h"

typedef struct {
	/* The one stream that has our operations in place of its own, or NULL. */
	php_stream *watched;
	const php_stream_ops *own_ops;
	php_stream_ops our_ops;

	cbox_lookups lookups;
	int64_t crypto_ns; /* A running total. */
} cbox_streams;

/* Only at start-up and shutdown. */
void cbox_transports_wrap(void);
void cbox_transports_unwrap(void);

/* Gives the watched stream its own operations back. */
void cbox_transports_let_go(void);

#endif
