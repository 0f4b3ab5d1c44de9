/*
 * Walks PHP's stack from the inside out, and names what is on it. It changes
 * nothing and reads only through a cbox_peek, so it is as safe as that is.
 */
#ifndef CBOX_WALK_H
#define CBOX_WALK_H

#include <php.h>

#include "ext/stack/peek.h"
#include "spool/slot.h"

#define CBOX_MAX_NAME 320
#define CBOX_MAX_FILE 1024

/* A place in the program: `frame`, or a function that it called and that has no usable frame. */
typedef struct {
	const zend_execute_data *frame;
	const zend_function *leaf;
} cbox_site;

typedef struct {
	zend_string *name;  /* NULL for the top level of a file. */
	zend_string *scope; /* The class's name, or NULL. */
	zend_string *file;  /* NULL for an internal function. */
	uint32_t first_line;
	const zend_op *opline; /* The executing one, or NULL if that is not known. */
} cbox_call;

typedef struct {
	cbox_peek peek;
	cbox_site next;
	uint32_t flags; /* CBOX_STACK_*: why the walk ended early. */

	const zend_execute_data *milestone;
	uint32_t steps;

	/* The generators that wait in `yield from`, outermost first. The innermost are kept. */
	uint32_t delegators_left;
	uint32_t delegators_seen;
	const zend_execute_data *delegators[CBOX_STACK_FRAMES];
} cbox_walk;

void cbox_walk_start_sigsafe(cbox_walk *walk, cbox_site site, cbox_peek peek);

/* False at the end. */
bool cbox_walk_next_sigsafe(cbox_walk *walk, cbox_call *out);

/* False if this is no function, or one without a name. */
bool cbox_call_describe_sigsafe(const zend_function *function, cbox_peek peek, cbox_call *out);

/* These fill `buffer` and point `out` at it. They return false if the engine's strings are not sound. */
bool cbox_call_name_sigsafe(const cbox_call *call, cbox_peek peek, char buffer[CBOX_MAX_NAME + 1], cbox_str *out);
bool cbox_call_file_sigsafe(const cbox_call *call, cbox_peek peek, char buffer[CBOX_MAX_FILE + 1], cbox_str *out);

#endif
