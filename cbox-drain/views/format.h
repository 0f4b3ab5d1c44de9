/* Quantities and field names, as people read them. */
#ifndef CBOX_DRAIN_FORMAT_H
#define CBOX_DRAIN_FORMAT_H

#include "core/text.h"

#define CBOX_PLURAL(count) ((count) == 1 ? "" : "s")

typedef struct {
	char text[40];
} cbox_phrase;

/* "0.042 ms", "180 ms", "1.25 s" */
cbox_phrase cbox_format_duration(uint64_t ns);

/* "120 B", "-1.5 KiB", "12.0 MiB" */
cbox_phrase cbox_format_bytes(int64_t bytes);

/* In UTC, to the second, by a strftime() pattern. */
#define CBOX_TIME_PLAIN "%Y-%m-%d %H:%M:%S"
#define CBOX_TIME_ISO "%Y-%m-%dT%H:%M:%SZ"
cbox_phrase cbox_format_time(uint64_t time_ns, const char *pattern) __attribute__((format(strftime, 2, 0)));

/* 0 to 100. */
double cbox_format_percent(uint64_t part, uint64_t whole);

/* As cbox_text_add_printable(), but without the path and counter that PHP hides in the name of an anonymous class. */
void cbox_format_name(cbox_text *out, cbox_str name);

/* Starts a line of "name  value". */
void cbox_format_field(cbox_text *out, const char *name);

#endif
