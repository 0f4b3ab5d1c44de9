/* Keeps CBOX_G(stamp): whose records these are. */
#ifndef CBOX_STAMP_H
#define CBOX_STAMP_H

#include "spool/base.h"

/* Takes the names from the settings or the OTEL_* variables, and so ends what annotate() set. */
void cbox_stamp_begin_request(void);

/* Sets those that are not empty. */
void cbox_stamp_name(cbox_str service, cbox_str version, cbox_str environment);

/* Takes the pid, uid and host anew. */
void cbox_stamp_identify(void);

/* A variable as this request sees it, or an empty string. It lasts until the request ends. */
cbox_str cbox_request_variable(const char *name);

#endif
