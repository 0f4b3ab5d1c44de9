#include "capture.h"

#include <sys/resource.h>

#include <ext/json/php_json.h>
#include <zend_smart_str.h>

#include "ext/attempt.h"
#include "ext/bindings/arrays.h"
#include "ext/capture/messages.h"
#include "ext/capture/scrub.h"
#include "ext/capture/snapshot.h"
#include "ext/capture/token.h"
#include "ext/globals.h"
#include "spool/history.h"
#include "spool/packing.h"

#define JSON_STYLE (PHP_JSON_UNESCAPED_SLASHES | PHP_JSON_UNESCAPED_UNICODE | PHP_JSON_INVALID_UTF8_SUBSTITUTE)
#define JSON_DEPTH 64

static const char *startup_obstacle;

void cbox_capture_startup(void)
{
	if (!CBOX_G(settings).capture) {
		startup_obstacle = "capture is off: set cbox_telemetry.capture.enabled=1 in php.ini";
	} else if (!cbox_exchange_hook()) {
		startup_obstacle = "only web requests are captured";
	} else if (cbox_tracer_is_registered()) {
		cbox_errors_startup();
		cbox_watch_startup();
	}
}

const char *cbox_capture_obstacle(void)
{
	if (startup_obstacle != NULL) {
		return startup_obstacle;
	}
	return CBOX_G(settings).capture ? cbox_tracer_obstacle() : "cbox_telemetry.capture.enabled is off in this pool";
}

static uint64_t to_ns(struct timeval time)
{
	return (uint64_t)(time.tv_sec * CBOX_SECOND + time.tv_usec * CBOX_US);
}

/* The first call notes the clocks, and the second what has passed. */
static void time_cpu(cbox_capture *facts)
{
	struct rusage usage = {0};

	getrusage(RUSAGE_THREAD, &usage);
	facts->user_cpu_ns = to_ns(usage.ru_utime) - facts->user_cpu_ns;
	facts->system_cpu_ns = to_ns(usage.ru_stime) - facts->system_cpu_ns;
}

bool cbox_capture_begin_request(void)
{
	cbox_open_capture *capture = &CBOX_G(capture);
	cbox_tracking session;

	if (cbox_capture_obstacle() != NULL || !cbox_token_admits(&session, &capture->exchange.cookie)) {
		return false;
	}
	capture->stage = CBOX_CAPTURE_RUNNING;
	capture->pid = getpid();
	zend_hash_init(&capture->learned, 0, NULL, NULL, false);
	cbox_scrub_learn_text(CBOX_TEXT_GET(session.token));
	cbox_exchange_variables();
	cbox_errors_begin();
	time_cpu(&capture->facts);
	capture->trace = cbox_tracer_start();
	cbox_plugins_begin();
	return true;
}

static void gather(void *argument)
{
	cbox_open_capture *capture = argument;
	zval part;

	cbox_plugins_end(&part);
	cbox_put(&capture->details, CBOX_KEY("tabs"), &part);
	cbox_messages_put_request(&capture->details);
}

void cbox_capture_stop(void)
{
	cbox_open_capture *capture = &CBOX_G(capture);
	zval errors;

	if (capture->stage != CBOX_CAPTURE_RUNNING) {
		return;
	}
	cbox_aside_abandon();
	if (capture->trace != NULL) {
		cbox_tracer_stop(capture->trace);
	}
	time_cpu(&capture->facts);
	capture->facts.peak_bytes = zend_memory_peak_usage(false);

	cbox_aside_begin();
	cbox_snapshot_array(&capture->details);
	cbox_attempt(gather, capture);
	capture->stage = CBOX_CAPTURE_STOPPED;
	cbox_errors_end(&errors);
	cbox_put(&capture->details, CBOX_KEY("errors"), &errors);
	cbox_aside_end();
}

/* A cut URL must not end in the start of a secret, so this comes after scrubbing. */
static void set_facts(cbox_open_capture *capture)
{
	const zval *url = zend_hash_find(Z_ARRVAL(capture->details), CBOX_KEY("url"));
	cbox_capture *facts = &capture->facts;

	facts->flags = CBOX_G(settings).mask ? CBOX_CAPTURE_MASKED : 0;
	facts->status = capture->exchange.status != 0 ? capture->exchange.status : 200;
	facts->error_count = capture->errors.count;
	CBOX_TEXT_SET(facts->method, cbox_str_of(SG(request_info).request_method));
	CBOX_TEXT_SET(facts->url, url != NULL ? cbox_str_from(Z_STR_P(url)) : CBOX_LITERAL(""));
}

#define ERASE(secrets, field) cbox_secrets_erase(secrets, (field).bytes, CBOX_TEXT_GET(field).size)

typedef struct {
	cbox_open_capture *capture;
	cbox_secrets secrets;
	cbox_buffer packed;
	bool is_spooled;
} spooling;

static void spool_capture(void *argument)
{
	spooling *job = argument;
	cbox_open_capture *capture = job->capture;
	cbox_stamp stamp = CBOX_G(stamp);
	cbox_unit unit = CBOX_G(unit).facts;
	smart_str json = {0};

	cbox_messages_put_response(&capture->details);
	cbox_scrub_snapshot(&capture->details, capture->exchange.form, &job->secrets);
	set_facts(capture);
	ERASE(&job->secrets, unit.name);
	ERASE(&job->secrets, stamp.script);
	cbox_secrets_erase(&job->secrets, (char *)capture->trace->tree.text, capture->trace->tree.text_size);
	php_json_encode_ex(&json, &capture->details, JSON_STYLE, JSON_DEPTH);
	unit.duration_ns = (uint64_t)capture->trace->duration_ns;

	cbox_record record = {
		.kind = CBOX_KIND_CAPTURE,
		.time_ns = (uint64_t)cbox_clock_ns(CLOCK_REALTIME),
		.stamp = &stamp,
		.unit = &unit,
		.trace = &capture->trace->totals,
		.capture = &capture->facts,
		.details = ZSTR_VAL(json.s),
		.details_size = (uint32_t)ZSTR_LEN(json.s),
		.tree = capture->trace->tree,
		.operations = CBOX_G(operations).totals,
		.operation_count = CBOX_G(operations).count,
	};
	cbox_id_generate(record.id);
	cbox_record_pack(&record, &job->packed);
	job->is_spooled = cbox_sink_add(&record, cbox_history_add) == 0;
	smart_str_free(&json);
}

void cbox_capture_end_request(void)
{
	cbox_open_capture *capture = &CBOX_G(capture);

	if (EXPECTED(capture->stage == CBOX_CAPTURE_OFF)) {
		return;
	}

	spooling job = {.capture = capture};
	if (capture->pid == getpid()) {
		/* Without RSHUTDOWN, the request never got as far as the program. */
		if (capture->stage == CBOX_CAPTURE_STOPPED && capture->trace != NULL) {
			cbox_aside_begin();
			cbox_attempt(spool_capture, &job);
			cbox_aside_abandon();
		}
		if (!job.is_spooled) {
			cbox_sink_count_loss(CBOX_KIND_CAPTURE);
		}
	}
	cbox_secrets_free(&job.secrets);
	free(job.packed.bytes);
	cbox_trace_free(capture->trace);
	free(capture->exchange.body.bytes);
	if (capture->exchange.cookie != NULL) {
		zend_string_release(capture->exchange.cookie);
	}
	zval_ptr_dtor_nogc(&capture->details);
	zend_hash_destroy(&capture->learned);
	*capture = (cbox_open_capture){0};
}
