#include "status.h"

#include "ext/globals.h"

#include <SAPI.h>
#include <ext/standard/info.h>
#include <zend_smart_str.h>

#include "ext/bindings/arrays.h"
#include "ext/operations/table.h"
#include "ext/process/process.h"

static void put_profiler(zval *status)
{
	char state[CBOX_STATE_SIZE];

	PUT_BOOL(status, "profiler_enabled", cbox_process_profiler_state(state));
	PUT_TEXT(status, "profiler_status", state);
	PUT_TEXT(status, "timer_backend", "ticker-thread");
	PUT_BOOL(status, "timer_cpu_time", true);
	PUT_INT(status, "timer_signal", CBOX_TICK_SIGNAL);
}

static void put_unit(zval *status)
{
	const cbox_open_unit *unit = &CBOX_G(unit);
	const cbox_sampler *sampler = &CBOX_G(sampler);
	const bool is_open = unit->handle != 0;
	const char *profile = unit->why_unprofiled != NULL ? unit->why_unprofiled : "sampling";

	PUT_BOOL(status, "auto", CBOX_G(settings).automatic);
	PUT_INT(status, "unit_handle", unit->handle);
	PUT_BOOL(status, "unit_automatic", is_open && (unit->facts.flags & CBOX_UNIT_AUTOMATIC));
	PUT_TEXT(status, "unit_profile", is_open ? profile : "no unit is open");
	PUT_BOOL(status, "profiler_running", sampler->running);
	PUT_INT(status, "profiler_samples", is_open ? sampler->totals.sample_count : 0);
	PUT_INT(status, "profiler_dropped", is_open ? sampler->totals.dropped : 0);
	PUT_INT(status, "arena_peak_bytes", sampler->paths.peak_text_bytes);
	PUT_INT(status, "breadcrumbs_written", CBOX_G(journal).crumbs_written);
}

static void put_spool(zval *status)
{
	const cbox_sink *sink = &CBOX_G(sink);
	const cbox_claim *claim = &CBOX_G(journal).claim;
	zend_string *key = CBOX_KEY("spool_status");

	PUT_TEXT(status, "crash_recorder", cbox_process_recorder_state());
	PUT_TEXT(status, "crash_path", claim->slot != NULL ? claim->mapping.path : NULL);
	PUT_TEXT(status, "spool_path", sink->path);
	if (sink->problem[0] != '\0') {
		zval text;

		ZVAL_STR(&text, zend_strpprintf(0, "unavailable: %s", sink->problem));
		cbox_put(status, key, &text);
	} else {
		cbox_put_text(status, key, sink->path[0] != '\0' ? "ready" : "not opened");
	}
	PUT_INT(status, "spool_dropped", sink->lost);
}

static void put_limits(zval *status)
{
	const cbox_settings *settings = &CBOX_G(settings);
	zval limits = PUT_ARRAY(status, "limits", 8);

	PUT_INT(&limits, "period_us", settings->period_us);
	PUT_INT(&limits, "ramp_ms", settings->ramp_ms);
	PUT_INT(&limits, "slow_ms", settings->slow_ms);
	PUT_INT(&limits, "auto_max_ms", settings->auto_max_ms);
	PUT_INT(&limits, "max_depth", settings->max_depth);
	PUT_INT(&limits, "max_frames", settings->max_frames);
	PUT_INT(&limits, "max_nodes", settings->max_nodes);
	PUT_INT(&limits, "breadcrumbs", settings->crumbs);
}

static void put_hooks(zval *status)
{
	zend_string *groups[CBOX_GROUP_END] = {
		[CBOX_GROUP_PDO] = CBOX_KEY("pdo"),	[CBOX_GROUP_MYSQLI] = CBOX_KEY("mysqli"),
		[CBOX_GROUP_PGSQL] = CBOX_KEY("pgsql"), [CBOX_GROUP_REDIS] = CBOX_KEY("redis"),
		[CBOX_GROUP_CURL] = CBOX_KEY("curl"),	[CBOX_GROUP_STREAMS] = CBOX_KEY("streams"),
	};
	uint32_t installed[CBOX_GROUP_END] = {0};
	uint32_t missing[CBOX_GROUP_END] = {0};
	zval functions = PUT_ARRAY(status, "hooks_installed", 32);
	zval details = PUT_ARRAY(status, "hook_detail", CBOX_GROUP_END);
	smart_str requested = {0};
	cbox_hook hook;

	for (size_t i = 0; cbox_table_row(i, &hook); i++) {
		(hook.is_installed ? installed : missing)[hook.group]++;
		if (hook.is_installed) {
			add_next_index_string(&functions, hook.function);
		}
	}

	for (cbox_group group = 0; group < CBOX_GROUP_END; group++) {
		const bool is_requested = CBOX_G(settings).enabled && CBOX_G(settings).hooks[group];
		zval detail = cbox_put_array(&details, groups[group], 4);

		PUT_BOOL(&detail, "requested", is_requested);
		PUT_BOOL(&detail, "active", installed[group] > 0);
		PUT_INT(&detail, "installed", installed[group]);
		PUT_INT(&detail, "unavailable", is_requested ? missing[group] : 0);
		if (is_requested) {
			smart_str_appends(&requested, requested.s != NULL ? "," : "");
			smart_str_append(&requested, groups[group]);
		}
	}

	smart_str_0(&requested);
	PUT_TEXT(status, "hooks", requested.s != NULL ? ZSTR_VAL(requested.s) : "none");
	PUT_BOOL(status, "hooks_armed", requested.s != NULL);
	smart_str_free(&requested);
}

static void build_status(zval *status)
{
	cbox_process_catch_up();

	array_init_size(status, 64);
	PUT_TEXT(status, "version", CBOX_VERSION);
	PUT_BOOL(status, "enabled", CBOX_G(settings).enabled);
	PUT_TEXT(status, "sapi", sapi_module.name);
	PUT_INT(status, "php_api", ZEND_MODULE_API_NO);
	PUT_BOOL(status, "thread_safe", CBOX_THREADED);
	PUT_BOOL(status, "debug", ZEND_DEBUG);
	put_profiler(status);
	PUT_TEXT(status, "capture_status", cbox_capture_obstacle() != NULL ? cbox_capture_obstacle() : "ready");
	PUT_TEXT(status, "tracer_status", cbox_tracer_obstacle() != NULL ? cbox_tracer_obstacle() : "ready");
	put_unit(status);
	put_spool(status);
	put_limits(status);
	put_hooks(status);
}

PHP_FUNCTION(cbox_telemetry_status)
{
	ZEND_PARSE_PARAMETERS_NONE();
	build_status(return_value);
}

PHP_FUNCTION(cbox_telemetry_version)
{
	ZEND_PARSE_PARAMETERS_NONE();
	RETURN_STRING(CBOX_VERSION);
}

static void print_row(const zend_string *key, zval *value)
{
	if (Z_TYPE_P(value) == IS_TRUE || Z_TYPE_P(value) == IS_FALSE) {
		php_info_print_table_row(2, ZSTR_VAL(key), Z_TYPE_P(value) == IS_TRUE ? "yes" : "no");
	} else if (Z_TYPE_P(value) != IS_ARRAY) {
		zend_string *text = zval_get_string(value);

		php_info_print_table_row(2, ZSTR_VAL(key), ZSTR_VAL(text));
		zend_string_release(text);
	}
}

void cbox_status_print(void)
{
	const zend_string *key;
	zval *value;
	zval status;

	build_status(&status);
	php_info_print_table_start();
	php_info_print_table_row(2, "cbox_telemetry support", CBOX_G(settings).enabled ? "enabled" : "disabled");
	ZEND_HASH_MAP_FOREACH_STR_KEY_VAL(Z_ARRVAL(status), key, value)
	{
		print_row(key, value);
	}
	ZEND_HASH_FOREACH_END();
	php_info_print_table_end();
	zval_ptr_dtor(&status);
}
