#include "table.h"

#include "ext/globals.h"
#include "ext/operations/calls.h"
#include "ext/operations/curl.h"
#include "ext/operations/curl_info.h"
#include "ext/operations/transports.h"

typedef struct {
	const char *function;
	cbox_op op;
	cbox_timing timing;
} row;

/* A method's row covers its internal subclasses, such as Pdo\Mysql. Users' subclasses inherit the wrapper. */
static const row rows[] = {
	{"PDO::__construct", CBOX_OP_PDO_CONNECT, cbox_time_pdo},
#if PHP_VERSION_ID >= 80400
	{"PDO::connect", CBOX_OP_PDO_CONNECT, cbox_time_pdo},
#endif

	{"mysqli::__construct", CBOX_OP_MYSQLI_CONNECT, cbox_time_constructor},
	{"mysqli::connect", CBOX_OP_MYSQLI_CONNECT, cbox_time_connect},
	{"mysqli::real_connect", CBOX_OP_MYSQLI_CONNECT, cbox_time_connect},
	{"mysqli_connect", CBOX_OP_MYSQLI_CONNECT, cbox_time_connect},
	{"mysqli_real_connect", CBOX_OP_MYSQLI_CONNECT, cbox_time_connect},

	{"pg_connect", CBOX_OP_PGSQL_CONNECT, cbox_time_connect},
	{"pg_pconnect", CBOX_OP_PGSQL_CONNECT, cbox_time_connect},

	{"Redis::connect", CBOX_OP_REDIS_CONNECT, cbox_time_connect},
	{"Redis::open", CBOX_OP_REDIS_CONNECT, cbox_time_connect},
	{"Redis::pconnect", CBOX_OP_REDIS_PCONNECT, cbox_time_connect},
	{"Redis::popen", CBOX_OP_REDIS_PCONNECT, cbox_time_connect},
	{"RedisCluster::__construct", CBOX_OP_REDIS_CONNECT, cbox_time_constructor},

	{"curl_exec", CBOX_OP_CURL_EXEC, cbox_curl_exec},
	{"curl_multi_init", CBOX_OP_CURL_MULTI, cbox_curl_multi_init},
	{"curl_multi_add_handle", CBOX_OP_CURL_MULTI, cbox_curl_multi_add},
	{"curl_multi_exec", CBOX_OP_CURL_MULTI, cbox_curl_multi_exec},
	{"curl_multi_select", CBOX_OP_CURL_MULTI, cbox_curl_multi_select},
	{"curl_multi_info_read", CBOX_OP_CURL_MULTI, cbox_curl_multi_info_read},
	{"curl_multi_remove_handle", CBOX_OP_CURL_MULTI, cbox_curl_multi_remove},
	{"curl_multi_close", CBOX_OP_CURL_MULTI, cbox_curl_multi_close},

	{"stream_socket_client", CBOX_OP_STREAM_CONNECT, cbox_time_connect},
	{"fsockopen", CBOX_OP_STREAM_CONNECT, cbox_time_connect},
	{"pfsockopen", CBOX_OP_STREAM_CONNECT, cbox_time_connect},
	{"stream_socket_enable_crypto", CBOX_OP_STREAM_CRYPTO, cbox_time_crypto},
};

static bool installed[CBOX_COUNT(rows)];

static void dispatch(const cbox_wrapped *self, INTERNAL_FUNCTION_PARAMETERS)
{
	const row *entry = self->data;
	cbox_invocation call = {entry->op, self->original, execute_data, return_value};

	/* An FPM pool can turn off what php.ini turned on. */
	if (cbox_operation_is_on(entry->op)) {
		entry->timing(&call);
	} else {
		cbox_invocation_proceed(&call);
	}
}

void cbox_table_install(void)
{
	const bool *wanted = CBOX_G(settings).hooks;

	for (size_t i = 0; i < CBOX_COUNT(rows); i++) {
		installed[i] =
			wanted[cbox_operation_group(rows[i].op)] && cbox_wrap(rows[i].function, dispatch, &rows[i]);
	}
	if (wanted[CBOX_GROUP_CURL]) {
		cbox_curl_info_find();
	}
	if (wanted[CBOX_GROUP_PDO] || wanted[CBOX_GROUP_MYSQLI] || wanted[CBOX_GROUP_REDIS] ||
	    wanted[CBOX_GROUP_STREAMS]) {
		cbox_transports_wrap();
	}
}

void cbox_table_remove(void)
{
	cbox_transports_unwrap();
	memset(installed, 0, sizeof(installed));
}

bool cbox_table_row(size_t index, cbox_hook *out)
{
	if (index >= CBOX_COUNT(rows)) {
		return false;
	}
	*out = (cbox_hook){rows[index].function, cbox_operation_group(rows[index].op),
			   installed[index] && cbox_operation_is_on(rows[index].op)};
	return true;
}
