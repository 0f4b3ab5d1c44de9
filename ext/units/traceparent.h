/* The W3C traceparent request header. */
#ifndef CBOX_TRACEPARENT_H
#define CBOX_TRACEPARENT_H

#include "ext/units/unit.h"

/* Sets the ids and trace flags if the request has a valid header. */
void cbox_traceparent_read(cbox_context *context);

#endif
