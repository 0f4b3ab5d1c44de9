/* The INI settings. Numbers are within their ranges by the time they are here. */
#ifndef CBOX_SETTINGS_H
#define CBOX_SETTINGS_H

#include <php.h>

#define CBOX_MIN_PERIOD_US 100
#define CBOX_MAX_PERIOD_US 100000
#define CBOX_MAX_DEPTH 256

typedef enum {
	CBOX_GROUP_PDO,
	CBOX_GROUP_MYSQLI,
	CBOX_GROUP_PGSQL,
	CBOX_GROUP_REDIS,
	CBOX_GROUP_CURL,
	CBOX_GROUP_STREAMS,
	CBOX_GROUP_END
} cbox_group;

typedef struct {
	bool enabled;
	bool automatic;
	bool profiler;
	bool crash;
	bool metrics;
	bool tracer;
	bool capture;
	bool mask;
	bool allow_fallback_backend;
	bool hooks[CBOX_GROUP_END];
	zend_long auto_max_ms;
	zend_long period_us;
	zend_long ramp_ms;
	zend_long slow_ms;
	zend_long max_depth;
	zend_long max_frames;
	zend_long max_nodes;
	zend_long tracer_max_nodes;
	zend_long crumbs;
	zend_long max_records;
	zend_long max_bytes;
	char *dir;
	char *plugin_dir;
	char *service;
	char *service_version;
	char *environment;
} cbox_settings;

zend_result cbox_settings_register(int type, int module_number);

bool cbox_sapi_is_command_line(void);

static inline zend_long cbox_clamp(zend_long value, zend_long min, zend_long max)
{
	return MAX(min, MIN(value, max));
}

#endif
