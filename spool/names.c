/* The public names of the format's enums. */
#include "record.h"

#include <signal.h>
#include <strings.h>

#define NAME_OR(names, value, otherwise) \
	((value) < CBOX_COUNT(names) && (names)[value] != NULL ? (names)[value] : (otherwise))

static const char *const kinds[] = {
	[CBOX_KIND_CRASH] = "crash",	 [CBOX_KIND_KILLED] = "killed", [CBOX_KIND_PROFILE] = "profile",
	[CBOX_KIND_DROPPED] = "dropped", [CBOX_KIND_TRACE] = "trace",	[CBOX_KIND_CAPTURE] = "capture",
};

const char *cbox_kind_name(unsigned kind)
{
	return NAME_OR(kinds, kind, "unknown");
}

cbox_kind cbox_kind_parse(const char *name)
{
	for (unsigned kind = CBOX_KIND_ANY + 1; kind < CBOX_KIND_END; kind++) {
		if (strcasecmp(name, kinds[kind]) == 0) {
			return (cbox_kind)kind;
		}
	}
	return CBOX_KIND_ANY;
}

const char *cbox_unit_type_name(unsigned type)
{
	static const char *const names[] = {
		[CBOX_UNIT_NONE] = "none",	 [CBOX_UNIT_HTTP] = "http",	    [CBOX_UNIT_QUEUE] = "queue",
		[CBOX_UNIT_COMMAND] = "command", [CBOX_UNIT_SCHEDULE] = "schedule",
	};

	return NAME_OR(names, type, "other");
}

const char *cbox_crumb_type_name(unsigned type)
{
	static const char *const names[] = {
		[CBOX_CRUMB_UNIT_BEGIN] = "unit.begin",
		[CBOX_CRUMB_UNIT_END] = "unit.end",
		[CBOX_CRUMB_OP_BEGIN] = "op.begin",
		[CBOX_CRUMB_OP_END] = "op.end",
		[CBOX_CRUMB_USER] = "user",
	};

	return NAME_OR(names, type, "unknown");
}

const char *cbox_phase_name(unsigned phase)
{
	static const char *const names[] = {
		[CBOX_PHASE_DNS] = "dns", [CBOX_PHASE_TCP] = "tcp", [CBOX_PHASE_TLS] = "tls"};

	return NAME_OR(names, phase, "unknown");
}

const char *cbox_driver_name(unsigned driver)
{
	static const char *const names[] = {
		[CBOX_DRIVER_MYSQL] = "mysql", [CBOX_DRIVER_PGSQL] = "pgsql",	    [CBOX_DRIVER_SQLITE] = "sqlite",
		[CBOX_DRIVER_ODBC] = "odbc",   [CBOX_DRIVER_FIREBIRD] = "firebird", [CBOX_DRIVER_DBLIB] = "dblib",
		[CBOX_DRIVER_OCI] = "oci",     [CBOX_DRIVER_SQLSRV] = "sqlsrv",
	};

	return NAME_OR(names, driver, "other");
}

/* With their sizes, since a wrapped call copies its name three times. */
cbox_str cbox_op_name(unsigned op)
{
#define SIZED(name) \
	{ \
		name, sizeof(name) - 1 \
	}
	static const cbox_str names[CBOX_OP_END] = {
		[CBOX_OP_PDO_CONNECT] = SIZED("pdo.connect"),	    [CBOX_OP_MYSQLI_CONNECT] = SIZED("mysqli.connect"),
		[CBOX_OP_PGSQL_CONNECT] = SIZED("pgsql.connect"),   [CBOX_OP_REDIS_CONNECT] = SIZED("redis.connect"),
		[CBOX_OP_REDIS_PCONNECT] = SIZED("redis.pconnect"), [CBOX_OP_CURL_EXEC] = SIZED("curl.exec"),
		[CBOX_OP_CURL_MULTI] = SIZED("curl.multi"),	    [CBOX_OP_STREAM_CONNECT] = SIZED("stream.connect"),
		[CBOX_OP_STREAM_CRYPTO] = SIZED("stream.crypto"),
	};

	return op < CBOX_OP_END ? names[op] : CBOX_LITERAL("unknown");
}

const char *cbox_signal_name(int signal)
{
	static const char *const names[] = {
		[SIGSEGV] = "SIGSEGV", [SIGBUS] = "SIGBUS",   [SIGILL] = "SIGILL",
		[SIGFPE] = "SIGFPE",   [SIGABRT] = "SIGABRT",
	};

	return NAME_OR(names, (unsigned)signal, "unknown");
}
