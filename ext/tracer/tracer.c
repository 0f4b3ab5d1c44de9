#include "tracer.h"

#include "ext/globals.h"

#include <ext/standard/php_versioning.h>

#include "ext/tracer/observer.h"
#include "spool/history.h"

#define VARIABLE "CBOX_TRACE"
/* Before this, the engine itself can crash under an observer. */
#define OLDEST_VERSION "8.2.28"

static struct {
	const char *obstacle;
	pid_t traced_pid; /* Whose requests CBOX_TRACE is about, or 0. A child's are its own business. */
} tracer;

static bool take_variable(void)
{
	const char *value = getenv(VARIABLE);

	if (value == NULL) {
		return false;
	}

	zend_string *text = zend_string_init(value, strlen(value), true);
	const bool is_on = zend_ini_parse_bool(text);
	zend_string_release(text);
	unsetenv(VARIABLE);
	return is_on;
}

static const char *find_obstacle(bool is_wanted, bool is_persistent)
{
	if (!is_wanted) {
		return "the tracer is off: set cbox_telemetry.tracer.enabled=1 in php.ini";
	}
	if (!is_persistent) {
		return "the tracer cannot be loaded by dl()";
	}
	if (CBOX_THREADED) {
		return "thread-safe PHP is not supported";
	}
	if (php_version_compare(zend_get_module_version("standard"), OLDEST_VERSION) < 0) {
		return "the tracer needs PHP " OLDEST_VERSION " or later";
	}
	return NULL;
}

/* Whoever set the variable is waiting for a trace. The program's own output and error handler stay out of it. */
static void complain(const char *why)
{
	(void)fprintf(stderr, "cbox_telemetry: " VARIABLE " made no trace: %s\n", why);
}

void cbox_tracer_startup(bool is_persistent)
{
	const bool whole_run = take_variable();

	tracer.obstacle =
		find_obstacle(whole_run || CBOX_G(settings).tracer || CBOX_G(settings).capture, is_persistent);
	if (tracer.obstacle == NULL) {
		cbox_observer_register();
	}
	tracer.traced_pid = whole_run && cbox_tracer_obstacle() == NULL ? getpid() : 0;
	if (whole_run && tracer.traced_pid == 0) {
		complain(cbox_tracer_obstacle());
	}
}

const char *cbox_tracer_obstacle(void)
{
	return CBOX_G(settings).enabled ? tracer.obstacle : "cbox_telemetry.enabled is off";
}

cbox_trace *cbox_tracer_start(void)
{
	cbox_trace *trace =
		cbox_trace_start((uint32_t)CBOX_G(settings).tracer_max_nodes, CBOX_TEXT_GET(CBOX_G(stamp).script));

	if (trace != NULL) {
		cbox_observer_attach(trace);
	}
	return trace;
}

void cbox_tracer_stop(cbox_trace *trace)
{
	cbox_observer_detach(trace);
	cbox_trace_stop(trace);
}

void cbox_tracer_begin_request(void)
{
	if (tracer.traced_pid != 0 && tracer.traced_pid == getpid() &&
	    (CBOX_G(tracer).whole_run = cbox_tracer_start()) == NULL) {
		complain(strerror(ENOMEM));
	}
}

static void spool_trace(const cbox_trace *trace)
{
	const cbox_unit unit = {
		.type = cbox_sapi_is_command_line() ? CBOX_UNIT_COMMAND : CBOX_UNIT_HTTP,
		.duration_ns = (uint64_t)trace->duration_ns,
	};
	cbox_record record = {
		.kind = CBOX_KIND_TRACE,
		.time_ns = (uint64_t)cbox_clock_ns(CLOCK_REALTIME),
		.stamp = &CBOX_G(stamp),
		.unit = &unit,
		.trace = &trace->totals,
		.tree = trace->tree,
	};

	cbox_id_generate(record.id);
	if (cbox_sink_add(&record, cbox_history_add) < 0) {
		complain(CBOX_G(sink).problem);
	}
}

void cbox_tracer_end_request(void)
{
	cbox_tracer *state = &CBOX_G(tracer);

	if (state->whole_run != NULL && tracer.traced_pid == getpid()) {
		cbox_tracer_stop(state->whole_run);
		spool_trace(state->whole_run);
	}
	cbox_trace_free(state->whole_run);
	cbox_trace_free(state->requested);
	*state = (cbox_tracer){0};
	cbox_observer_end_request();
}
