/* An event's attributes, as a flat object, kept within what Loki accepts. */
#ifndef CBOX_DRAIN_ATTRIBUTES_H
#define CBOX_DRAIN_ATTRIBUTES_H

#include "core/json.h"

/* Loki drops a record with over 64 KB or 128 entries. The rest is for the resource, the scope and the ids. */
#define CBOX_ATTRIBUTES_BYTES 58000
#define CBOX_ATTRIBUTES_COUNT 108

typedef enum {
	CBOX_EVENT_STACKS = 1 << 0, /* With a profile's call tree. */
	CBOX_EVENT_NESTED = 1 << 1, /* Lists stay arrays. In OTLP they are strings that hold JSON. */
} cbox_event_flag;

typedef struct {
	json_t *values;
	size_t bytes; /* Of keys and values so far. */
	unsigned flags;
} cbox_attributes;

/* Takes `value`, a scalar. Small ones go in first: only lists and stacks look at the room that is left. */
void cbox_attributes_set(cbox_attributes *attributes, const char *key, json_t *value);

/* Leaves out an empty text, which stands for unknown. */
void cbox_attributes_set_text(cbox_attributes *attributes, const char *key, cbox_str bytes);

/*
 * Takes the array `list`, and leaves it out if it is empty. Drops items from
 * its end until its JSON fits `limit`, and then sets cbox.truncated.
 */
void cbox_attributes_set_list(cbox_attributes *attributes, const char *key, json_t *list, size_t limit);

/* The bytes that one or two more values may take. */
size_t cbox_attributes_room(const cbox_attributes *attributes);

/* {function, file, line}, with no file and line for an internal function or a marker. */
json_t *cbox_json_frame(const cbox_tree *tree, uint32_t frame);

#endif
