/* The state of one of PHP's threads. What a process has once (signals, hooks, the ticker) is static in its own file. */
#ifndef CBOX_GLOBALS_H
#define CBOX_GLOBALS_H

#include <php.h>

#include "ext/capture/capture.h"
#include "ext/crash/incident.h"
#include "ext/crash/witness.h"
#include "ext/operations/operation.h"
#include "ext/operations/transports.h"
#include "ext/process/journal.h"
#include "ext/process/process.h"
#include "ext/process/sink.h"
#include "ext/process/threads.h"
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
cbox_member member;
cbox_checks checks;
cbox_incident incident;
stack_t signal_stack; /* If it is ours. */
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
cbox_open_capture capture;
ZEND_END_MODULE_GLOBALS(cbox_telemetry)

ZEND_EXTERN_MODULE_GLOBALS(cbox_telemetry)
#define CBOX_G(field) ZEND_MODULE_GLOBALS_ACCESSOR(cbox_telemetry, field)
#define CBOX_THIS_THREAD ZEND_MODULE_GLOBALS_BULK(cbox_telemetry)

#ifdef ZTS
ZEND_TSRMLS_CACHE_EXTERN()
#define CBOX_THREADED true
#else
#define CBOX_THREADED false
#endif

#endif
