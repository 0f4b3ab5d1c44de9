/* A record as an event. docs/events.md lists every attribute. */
#ifndef CBOX_DRAIN_EVENT_H
#define CBOX_DRAIN_EVENT_H

#include "otlp/attributes.h"

#define CBOX_UNKNOWN_SERVICE "unknown_service:php"

typedef struct {
	const char *name;
	int severity;
	const char *severity_text;
} cbox_event_type;

const cbox_event_type *cbox_event_type_of(const cbox_record *record);

/* Flat objects, which the caller releases. `flags` is a set of cbox_event_flag. */
json_t *cbox_event_attributes(const cbox_record *record, unsigned flags);
json_t *cbox_event_resource(const cbox_stamp *stamp);

/* True if the two give the same resource. */
bool cbox_event_same_resource(const cbox_stamp *a, const cbox_stamp *b);

/* The parts of cbox_event_attributes(), in death.c, profile.c and call_tree.c. */
void cbox_event_add_death(cbox_attributes *attributes, const cbox_record *record);
void cbox_event_add_profile(cbox_attributes *attributes, const cbox_record *record, bool with_cpu);
void cbox_event_add_call_tree(cbox_attributes *attributes, const cbox_tree *tree);

#endif
