#include "settings.h"

#include <SAPI.h>
#include <php_ini.h>

#include "ext/globals.h"

#ifndef CBOX_PLUGIN_DIR
#define CBOX_PLUGIN_DIR ""
#endif

#define DAY_MS 86400000

typedef struct {
	zend_long min;
	zend_long max;
} range;

static ZEND_INI_MH(update_clamped)
{
	const range *allowed = mh_arg3;
	zend_long *value = (zend_long *)ZEND_INI_GET_ADDR();
	const zend_result result = OnUpdateLong(entry, new_value, mh_arg1, mh_arg2, NULL, stage);

	*value = cbox_clamp(*value, allowed->min, allowed->max);
	return result;
}

static ZEND_INI_MH(update_power_of_two)
{
	zend_long *value = (zend_long *)ZEND_INI_GET_ADDR();
	const zend_result result = update_clamped(entry, new_value, mh_arg1, mh_arg2, mh_arg3, stage);

	while ((*value & (*value - 1)) != 0) {
		*value += *value & -*value;
	}
	return result;
}

bool cbox_sapi_is_command_line(void)
{
	return strcmp(sapi_module.name, "cli") == 0 || strcmp(sapi_module.name, "phpdbg") == 0;
}

/* In these, one PHP request is one web request. In a worker server it is the worker's whole life. */
static bool is_web_sapi(void)
{
	static const char *const names[] = {"fpm-fcgi", "cgi-fcgi", "apache2handler", "cli-server", "litespeed"};

	for (size_t i = 0; i < CBOX_COUNT(names); i++) {
		if (strcmp(sapi_module.name, names[i]) == 0) {
			return true;
		}
	}
	return false;
}

static ZEND_INI_MH(update_auto)
{
	if (zend_string_equals_literal_ci(new_value, "web")) {
		*(bool *)ZEND_INI_GET_ADDR() = is_web_sapi();
		return SUCCESS;
	}
	return OnUpdateBool(entry, new_value, mh_arg1, mh_arg2, mh_arg3, stage);
}

#ifdef ZTS
#define GLOBALS &cbox_telemetry_globals_id
#else
#define GLOBALS &cbox_telemetry_globals
#endif

#define SETTING(name, value, where, update, field, argument, displayer) \
	ZEND_INI_ENTRY3_EX("cbox_telemetry." name, value, where, update, \
			   (void *)offsetof(zend_cbox_telemetry_globals, settings.field), GLOBALS, argument, \
			   displayer)
#define RANGE(min, max) (&(range){min, max})
#define FLAG(name, value, field) \
	SETTING(name, value, PHP_INI_SYSTEM, OnUpdateBool, field, NULL, zend_ini_boolean_displayer_cb)
#define NUMBER(name, value, where, field, min, max) \
	SETTING(name, value, where, update_clamped, field, RANGE(min, max), NULL)
#define TEXT(name, where, field) SETTING(name, "", where, OnUpdateString, field, NULL, NULL)
#define PER_APPLICATION (PHP_INI_SYSTEM | PHP_INI_PERDIR)

/* NOLINTBEGIN(performance-no-int-to-ptr): PHP passes a field's offset as a pointer. */
/* clang-format off */
PHP_INI_BEGIN()
	FLAG("enabled", "1", enabled)
	SETTING("auto", "web", PHP_INI_SYSTEM, update_auto, automatic, NULL, NULL)
	NUMBER("auto_max_ms", "60000", PHP_INI_SYSTEM, auto_max_ms, 1000, 3600000)
	TEXT("service", PER_APPLICATION, service)
	TEXT("service_version", PER_APPLICATION, service_version)
	TEXT("environment", PER_APPLICATION, environment)
	FLAG("profiler.enabled", "1", profiler)
	FLAG("profiler.allow_fallback_backend", "0", allow_fallback_backend)
	NUMBER("profiler.period_us", "1000", PHP_INI_ALL, period_us, CBOX_MIN_PERIOD_US, CBOX_MAX_PERIOD_US)
	NUMBER("profiler.ramp_ms", "100", PHP_INI_ALL, ramp_ms, 0, DAY_MS)
	NUMBER("profiler.slow_ms", "500", PHP_INI_ALL, slow_ms, -1, DAY_MS)
	NUMBER("profiler.max_depth", "256", PHP_INI_ALL, max_depth, 1, CBOX_MAX_DEPTH)
	NUMBER("profiler.max_frames", "4096", PHP_INI_SYSTEM, max_frames, 64, 65536)
	NUMBER("profiler.max_nodes", "65536", PHP_INI_SYSTEM, max_nodes, 256, 262144)
	FLAG("hooks.pdo", "1", hooks[CBOX_GROUP_PDO])
	FLAG("hooks.mysqli", "1", hooks[CBOX_GROUP_MYSQLI])
	FLAG("hooks.pgsql", "1", hooks[CBOX_GROUP_PGSQL])
	FLAG("hooks.redis", "1", hooks[CBOX_GROUP_REDIS])
	FLAG("hooks.curl", "1", hooks[CBOX_GROUP_CURL])
	FLAG("hooks.streams", "1", hooks[CBOX_GROUP_STREAMS])
	FLAG("tracer.enabled", "0", tracer)
	NUMBER("tracer.max_nodes", "1000000", PHP_INI_ALL, tracer_max_nodes, 256, 2000000)
	FLAG("capture.enabled", "0", capture)
	FLAG("capture.mask", "1", mask)
	SETTING("capture.plugin_dir", CBOX_PLUGIN_DIR, PHP_INI_SYSTEM, OnUpdateString, plugin_dir, NULL, NULL)
	FLAG("metrics.enabled", "1", metrics)
	FLAG("crash.enabled", "1", crash)
	TEXT("crash.dir", PHP_INI_SYSTEM, dir)
	SETTING("breadcrumbs.size", "256", PHP_INI_SYSTEM, update_power_of_two, crumbs, RANGE(16, CBOX_MAX_CRUMBS), NULL)
	NUMBER("spool.max_records", ZEND_TOSTR(CBOX_DEFAULT_MAX_RECORDS), PHP_INI_SYSTEM, max_records, 1, 100000000)
	NUMBER("spool.max_bytes", "128M", PHP_INI_SYSTEM, max_bytes, 1, ZEND_LONG_MAX - 1)
PHP_INI_END()
/* clang-format on */
/* NOLINTEND(performance-no-int-to-ptr) */

zend_result cbox_settings_register(int type, int module_number)
{
	return REGISTER_INI_ENTRIES();
}
