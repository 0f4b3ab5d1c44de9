/* The module: what happens when PHP starts and stops, and around each request. */
#include "php_cbox_telemetry.h"

#include <php_main.h>

#include "ext/bindings/status.h"
#include "ext/bindings/web3tracer.h"
#include "ext/bindings/zray.h"
#include "ext/crash/handler.h"
#include "ext/globals.h"
#include "ext/hooks/engine.h"
#include "ext/process/process.h"
#include "ext/process/stamp.h"

#include "cbox_telemetry_arginfo.h"

#if PHP_VERSION_ID < 80200
#error "cbox_telemetry needs PHP 8.2 or later"
#endif

ZEND_DECLARE_MODULE_GLOBALS(cbox_telemetry)

static PHP_GINIT_FUNCTION(cbox_telemetry)
{
#ifdef ZTS
	ZEND_TSRMLS_CACHE_UPDATE();
#endif
	memset(cbox_telemetry_globals, 0, sizeof(*cbox_telemetry_globals));
}

/* As a thread ends, or for each that is left when PHP does: CBOX_G() may be another thread's here. */
static PHP_GSHUTDOWN_FUNCTION(cbox_telemetry)
{
	cbox_process_leave(cbox_telemetry_globals);
}

static PHP_MINIT_FUNCTION(cbox_telemetry)
{
	if (cbox_settings_register(type, module_number) != SUCCESS) {
		return FAILURE;
	}
	/* Even when disabled here: an FPM pool may enable us, and the engine's hooks must be in before the JIT starts.
	 */
	cbox_engine_hook(type == MODULE_PERSISTENT);
	cbox_process_startup();
	cbox_tracer_startup(type == MODULE_PERSISTENT);
	cbox_capture_startup();
	register_cbox_telemetry_symbols(module_number);
	cbox_zray_startup(register_class_ZRayPlugin(), register_class_ZRayExtension());
	return SUCCESS;
}

static PHP_MSHUTDOWN_FUNCTION(cbox_telemetry)
{
	cbox_unit_end_request();
	cbox_process_shutdown();
	cbox_tracer_shutdown();
	cbox_engine_unhook();
	cbox_exchange_unhook();
	UNREGISTER_INI_ENTRIES();
	return SUCCESS;
}

static PHP_RINIT_FUNCTION(cbox_telemetry)
{
#ifdef ZTS
	ZEND_TSRMLS_CACHE_UPDATE();
#endif
	(void)type;
	(void)module_number;

	/* opcache.preload runs a request during start-up, in a master that must own no slot and no thread. */
	if (CBOX_G(settings).enabled && !php_during_module_startup()) {
		cbox_stamp_begin_request();
		cbox_process_begin_request();
		/* A capture takes its name and operations from the unit. */
		if (cbox_capture_begin_request() || CBOX_G(settings).automatic) {
			cbox_unit_begin_automatic();
		}
		cbox_tracer_begin_request();
	}
	return SUCCESS;
}

static PHP_RSHUTDOWN_FUNCTION(cbox_telemetry)
{
	(void)type;
	(void)module_number;
	cbox_unit_keep_settings();
	cbox_capture_stop();
	cbox_tracer_end_request();
	return SUCCESS;
}

/* Later than RSHUTDOWN, so that writing the session and freeing objects, where PHP often crashes, are in the unit. */
static ZEND_MODULE_POST_ZEND_DEACTIVATE_D(cbox_telemetry)
{
	cbox_tracer_end_request(); /* A session handler can start a trace as late as this. */
	cbox_capture_end_request();
	cbox_unit_end_request();
	cbox_crash_note_alive();
	return SUCCESS;
}

static PHP_MINFO_FUNCTION(cbox_telemetry)
{
	cbox_status_print();
	DISPLAY_INI_ENTRIES();
}

zend_module_entry cbox_telemetry_module_entry = {
	STANDARD_MODULE_HEADER,
	"cbox_telemetry",
	ext_functions,
	PHP_MINIT(cbox_telemetry),
	PHP_MSHUTDOWN(cbox_telemetry),
	PHP_RINIT(cbox_telemetry),
	PHP_RSHUTDOWN(cbox_telemetry),
	PHP_MINFO(cbox_telemetry),
	CBOX_VERSION,
	PHP_MODULE_GLOBALS(cbox_telemetry),
	PHP_GINIT(cbox_telemetry),
	PHP_GSHUTDOWN(cbox_telemetry),
	ZEND_MODULE_POST_ZEND_DEACTIVATE_N(cbox_telemetry),
	STANDARD_MODULE_PROPERTIES_EX,
};

#ifdef COMPILE_DL_CBOX_TELEMETRY
#ifdef ZTS
ZEND_TSRMLS_CACHE_DEFINE()
#endif
ZEND_GET_MODULE(cbox_telemetry)
#endif
