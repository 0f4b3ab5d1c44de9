/* The pieces of OTLP JSON that logs and metrics share. */
#ifndef CBOX_DRAIN_ENCODING_H
#define CBOX_DRAIN_ENCODING_H

#include "core/json.h"

#define CBOX_OTLP_SCOPE "\"scope\":{\"name\":\"cbox-drain\",\"version\":\"" CBOX_VERSION "\"}"

/* OTLP has 64-bit integers as strings. */
void cbox_otlp_add_count(cbox_text *out, uint64_t count);

/* Adds `key` (with its quotes and colon), the time and a comma, unless the time is 0. */
void cbox_otlp_add_time(cbox_text *out, const char *key, uint64_t time_ns);

/* Adds "attributes":[…]. Takes `attributes`, a flat object that is not empty. */
void cbox_otlp_add_attributes(cbox_text *out, json_t *attributes);

/* Adds {"resource":{…}, and leaves that object open. */
void cbox_otlp_open_resource(cbox_text *out, const cbox_stamp *stamp);

#endif
