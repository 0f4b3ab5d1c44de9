/* All of the extension's state, but for what the kernel and the engine keep per process: signals and hooks. */
#ifndef CBOX_GLOBALS_H
#define CBOX_GLOBALS_H

#include <php.h>

#include "ext/crash/witness.h"
#include "ext/operations/operation.h"
#include "ext/operations/transports.h"
#include "ext/process/journal.h"
#include "ext/process/sink.h"
#include "ext/sampler/sampler.h"
#include "ext/sampler/ticker.h"
#include "ext/settings.h"
#include "ext/tracer/tracer.h"
#include "ext/units/slow.h"
#include "ext/units/totals.h"
#include "ext/units/unit.h"

ZEND_BEGIN_MODULE_GLOBALS(cbox_telemetry)
cbox_tracer tracer;
cbox_settings settings;
cbox_open_unit unit;
cbox_ticker ticker;
cbox_sampler sampler;
cbox_operations operations;
cbox_streams streams;
cbox_witness witness;
cbox_totals totals;
cbox_journal journal;
cbox_stamp stamp;
cbox_slow slow;
cbox_sink sink;
ZEND_END_MODULE_GLOBALS(cbox_telemetry)

ZEND_EXTERN_MODULE_GLOBALS(cbox_telemetry)
#define CBOX_G(field) ZEND_MODULE_GLOBALS_ACCESSOR(cbox_telemetry, field)

#ifdef ZTS
ZEND_TSRMLS_CACHE_EXTERN()
#define CBOX_THREADED true
#else
#define CBOX_THREADED false
#endif

#endif
