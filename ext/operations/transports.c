#include "transports.h"

#include "ext/globals.h"

static struct {
	const char *name;
	php_stream_transport_factory original;
} transports[] = {
	{"tcp", NULL},	   {"ssl", NULL},     {"tls", NULL},	 {"sslv3", NULL},
	{"tlsv1.0", NULL}, {"tlsv1.1", NULL}, {"tlsv1.2", NULL}, {"tlsv1.3", NULL},
};

typedef struct {
	cbox_op op;
	int (*original)(php_stream *stream, int option, int value, void *parameters);
	php_stream *stream;
	int option;
	int value;
	void *parameters;
	int result;
} request;

void cbox_transports_let_go(void)
{
	cbox_streams *streams = &CBOX_G(streams);

	if (streams->watched != NULL && streams->watched->ops == &streams->our_ops) {
		streams->watched->ops = streams->own_ops;
	}
	streams->watched = NULL;
}

static void pass_on(request *asked)
{
	asked->result = asked->original(asked->stream, asked->option, asked->value, asked->parameters);
}

static bool is_in_wrapped_call(void)
{
	return cbox_operation_current() != CBOX_OP_END;
}

/*
 * The operation that a connect belongs to, or CBOX_OP_END. Outside a wrapped call
 * it is one of its own: phpredis connects lazily, and so does fopen("https://…").
 */
static cbox_op current_op(void)
{
	const zend_execute_data *frame = EG(current_execute_data);
	const zend_function *function = frame != NULL ? frame->func : NULL;
	const zend_module_entry *module = function != NULL && function->type == ZEND_INTERNAL_FUNCTION
						  ? function->internal_function.module
						  : NULL;
	cbox_op op = CBOX_OP_STREAM_CONNECT;

	if (is_in_wrapped_call()) {
		return cbox_operation_current();
	}
	if (module != NULL && strcmp(module->name, "redis") == 0) {
		op = CBOX_OP_REDIS_CONNECT;
	} else if (module != NULL && (strcmp(module->name, "PDO") == 0 || strcmp(module->name, "mysqli") == 0)) {
		return CBOX_OP_END; /* Their group is off. */
	}
	return cbox_operation_is_on(op) ? op : CBOX_OP_END;
}

/* DNS and TLS are measured where they happen, so a dead first address counts as TCP. */
static void measure_connect(void *argument)
{
	request *asked = argument;
	const php_stream_xport_param *parameters = asked->parameters;
	const zend_long unit = CBOX_G(unit).handle;
	const cbox_lookups before = cbox_resolver_read();
	const int64_t crypto_before_ns = CBOX_G(streams).crypto_ns;
	const int64_t began_ns = cbox_clock_ns(CLOCK_MONOTONIC);

	pass_on(asked);

	const int64_t all_ns = cbox_clock_ns(CLOCK_MONOTONIC) - began_ns;
	const cbox_lookups after = cbox_resolver_read();
	const int64_t crypto_ns = CBOX_G(streams).crypto_ns - crypto_before_ns;

	/* This may be an error handler's connect, inside another. Its phases are not that one's too. */
	CBOX_G(streams).lookups = before;
	CBOX_G(streams).crypto_ns = crypto_before_ns;
	if (after.calls == before.calls || unit != CBOX_G(unit).handle) {
		return;
	}

	cbox_operation *totals = cbox_operation_totals(asked->op);
	const int64_t dns_ns = after.ns - before.ns;

	cbox_operation_add_phase(totals, CBOX_PHASE_DNS, dns_ns);
	/* An asynchronous connect returns before TCP is done. */
	if (after.failures == before.failures && parameters->op == STREAM_XPORT_OP_CONNECT) {
		cbox_operation_add_phase(totals, CBOX_PHASE_TCP, all_ns - dns_ns - crypto_ns);
	}
}

static void measure_crypto(request *asked)
{
	const zend_long unit = CBOX_G(unit).handle;
	const int64_t began_ns = cbox_clock_ns(CLOCK_MONOTONIC);

	pass_on(asked);

	const int64_t crypto_ns = cbox_clock_ns(CLOCK_MONOTONIC) - began_ns;
	CBOX_G(streams).crypto_ns += crypto_ns;
	if (unit == CBOX_G(unit).handle) {
		cbox_operation_add_phase(cbox_operation_totals(asked->op), CBOX_PHASE_TLS, crypto_ns);
	}
}

static bool is_connect(int option, const php_stream_xport_param *parameters)
{
	return option == PHP_STREAM_OPTION_XPORT_API &&
	       (parameters->op == STREAM_XPORT_OP_CONNECT || parameters->op == STREAM_XPORT_OP_CONNECT_ASYNC);
}

static int watch_option(php_stream *stream, int option, int value, void *parameters)
{
	request asked = {current_op(), CBOX_G(streams).own_ops->set_option, stream, option, value, parameters, 0};

	if (asked.op != CBOX_OP_END && option == PHP_STREAM_OPTION_CRYPTO_API) {
		measure_crypto(&asked);
	} else if (asked.op == CBOX_OP_END || !is_connect(option, parameters)) {
		pass_on(&asked);
	} else if (is_in_wrapped_call()) {
		/* The stream stays watched until that call ends: mysqlnd starts TLS later. */
		measure_connect(&asked);
	} else {
		cbox_operation_run(asked.op, measure_connect, &asked);
		cbox_transports_let_go();
	}
	return asked.result;
}

static int watch_close(php_stream *stream, int close_handle)
{
	const php_stream_ops *own_ops = CBOX_G(streams).own_ops;

	cbox_transports_let_go();
	return own_ops->close(stream, close_handle);
}

static void watch(php_stream *stream)
{
	cbox_streams *streams = &CBOX_G(streams);

	cbox_transports_let_go();
	streams->watched = stream;
	streams->own_ops = stream->ops;
	streams->our_ops = *stream->ops;
	streams->our_ops.set_option = watch_option;
	streams->our_ops.close = watch_close;
	stream->ops = &streams->our_ops;
}

static php_stream *make_stream(const char *protocol, size_t protocol_size, const char *target, size_t target_size,
			       const char *persistent_id, int options, int flags, struct timeval *timeout,
			       php_stream_context *context STREAMS_DC)
{
	size_t i = CBOX_COUNT(transports) - 1;

	/* Someone who registered our factory under another name gets what it stood for: TCP. */
	while (i > 0 && (transports[i].original == NULL ||
			 !cbox_str_equals((cbox_str){protocol, protocol_size}, cbox_str_of(transports[i].name)))) {
		i--;
	}

	php_stream *stream = transports[i].original(protocol, protocol_size, target, target_size, persistent_id,
						    options, flags, timeout, context STREAMS_REL_CC);
	if (stream != NULL && stream->ops->set_option != NULL && !(flags & STREAM_XPORT_SERVER) &&
	    (flags & (STREAM_XPORT_CONNECT | STREAM_XPORT_CONNECT_ASYNC)) && current_op() != CBOX_OP_END) {
		watch(stream);
	}
	return stream;
}

static zval *find_factory(const char *name)
{
	return zend_hash_str_find(php_stream_xport_get_hash(), name, strlen(name));
}

void cbox_transports_wrap(void)
{
	for (size_t i = 0; i < CBOX_COUNT(transports); i++) {
		zval *factory = find_factory(transports[i].name);

		if (factory != NULL) {
			transports[i].original = (php_stream_transport_factory)Z_PTR_P(factory);
			Z_PTR_P(factory) = (void *)make_stream;
		}
	}
}

void cbox_transports_unwrap(void)
{
	cbox_transports_let_go();
	cbox_resolver_restore();
	for (size_t i = 0; i < CBOX_COUNT(transports); i++) {
		zval *factory = find_factory(transports[i].name);

		if (factory != NULL && Z_PTR_P(factory) == (void *)make_stream) {
			Z_PTR_P(factory) = (void *)transports[i].original;
		}
	}
}
