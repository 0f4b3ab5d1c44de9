#include "tracer.h"

#include "ext/globals.h"

#include <ext/standard/php_versioning.h>
#include <php_ini.h>

#include "ext/tracer/observer.h"
#include "spool/history.h"

#define VARIABLE "CBOX_TRACE"

static struct {
	const char *obstacle;
	bool has_variable;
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

static bool is_version_in(const char *first, const char *end)
{
	const char *version = zend_get_module_version("standard");

	return php_version_compare(version, first) >= 0 && php_version_compare(version, end) < 0;
}

/* From php.ini itself, since opcache may start after us. */
static bool is_configured(const char *name, bool by_default)
{
	const zval *value = cfg_get_entry(name, strlen(name));

	if (value == NULL || Z_TYPE_P(value) != IS_STRING) {
		return by_default;
	}
	return zend_ini_parse_bool(Z_STR_P(value)) || zend_string_equals_literal_ci(Z_STR_P(value), "tracing") ||
	       zend_string_equals_literal_ci(Z_STR_P(value), "function");
}

/*
 * With an observer registered, code from the JIT of PHP 8.4 crashes on an interrupt, and at a call with many targets
 * if any extension has a slot in the run-time cache. 8.5.4 still does both, and 8.5.9 neither.
 */
static bool jit_would_crash(void)
{
	return is_version_in("8.4", "8.5.9") && is_configured("opcache.jit", false) &&
	       is_configured("opcache.jit_buffer_size", true) && is_configured("opcache.enable", true) &&
	       (!cbox_sapi_is_command_line() || is_configured("opcache.enable_cli", false));
}

static bool is_wanted(void)
{
	return tracer.has_variable || CBOX_G(settings).tracer || CBOX_G(settings).capture;
}

static const char *find_obstacle(bool is_persistent)
{
	if (!is_wanted()) {
		return "the tracer is off: set cbox_telemetry.tracer.enabled=1 in php.ini";
	}
	if (!is_persistent) {
		return "the tracer cannot be loaded by dl()";
	}
	/* Before the releases of March 2025, the engine itself can crash under an observer. */
	if (is_version_in("8.2", "8.2.28") || is_version_in("8.3", "8.3.19") || is_version_in("8.4", "8.4.5")) {
		return "the tracer needs at least PHP 8.2.28, 8.3.19 or 8.4.5";
	}
	return jit_would_crash() ? "this PHP's JIT can crash with the tracer: set opcache.jit=off, or use PHP 8.5.9"
				 : NULL;
}

/* Whoever set the variable is waiting for a trace. The program's own output and error handler stay out of it. */
static void complain(const char *why)
{
	(void)fprintf(stderr, "cbox_telemetry: " VARIABLE " made no trace: %s\n", why);
}

void cbox_tracer_startup(bool is_persistent)
{
	tracer.has_variable = take_variable();
	tracer.obstacle = find_obstacle(is_persistent);
	if (tracer.obstacle == NULL) {
		cbox_observer_register();
	}
	tracer.traced_pid = tracer.has_variable && cbox_tracer_obstacle() == NULL ? getpid() : 0;
	if (tracer.has_variable && tracer.traced_pid == 0) {
		complain(cbox_tracer_obstacle());
	}
}

bool cbox_tracer_is_registered(void)
{
	return tracer.obstacle == NULL;
}

const char *cbox_tracer_obstacle(void)
{
	if (!CBOX_G(settings).enabled) {
		return "cbox_telemetry.enabled is off";
	}
	return tracer.obstacle != NULL || is_wanted() ? tracer.obstacle
						      : "this pool turns cbox_telemetry.tracer.enabled off";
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
}

void cbox_tracer_shutdown(void)
{
	cbox_observer_shutdown();
	cbox_trace_free_spare();
}
