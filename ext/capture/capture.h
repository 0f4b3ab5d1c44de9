/* A captured request, from its token to its record. */
#ifndef CBOX_CAPTURE_H
#define CBOX_CAPTURE_H

#include "ext/capture/aside.h"
#include "ext/capture/errors.h"
#include "ext/capture/exchange.h"
#include "ext/plugins/plugins.h"

typedef enum {
	CBOX_CAPTURE_OFF,
	CBOX_CAPTURE_RUNNING,
	CBOX_CAPTURE_STOPPED, /* The program has ended, but the response may not have been sent. */
} cbox_capture_stage;

/* All zeros unless this request is captured. */
typedef struct {
	cbox_capture_stage stage;
	pid_t pid;
	cbox_trace *trace;
	cbox_capture facts;
	zval details;
	HashTable learned; /* Secrets, as keys. */
	cbox_aside aside;
	cbox_errors errors;
	cbox_exchange exchange;
	cbox_plugins plugins;
} cbox_open_capture;

/* After the tracer's. */
void cbox_capture_startup(void);

/* NULL if a request with the token would be captured, or else why not. */
const char *cbox_capture_obstacle(void);

/* Returns true if this request is captured. */
bool cbox_capture_begin_request(void);

/* Before the tracer ends the request. */
void cbox_capture_stop(void);

/* Once the response has gone, and while the unit's operations are still there. */
void cbox_capture_end_request(void);

#endif
