/* What a trace calls things. Unlike a profile's, its names are unique without their files. */
#ifndef CBOX_NAMES_H
#define CBOX_NAMES_H

#include "ext/stack/walk.h"

/* The texts point into its own buffers. */
typedef struct {
	cbox_str name;
	cbox_str file;
	uint32_t line;
	char name_buffer[CBOX_MAX_FILE + CBOX_MAX_NAME];
	char file_buffer[CBOX_MAX_FILE + 1];
} cbox_function_name;

/* "func", "Class::method" or "{closure}FILE:LINE" */
void cbox_name_function(cbox_function_name *out, const zend_function *function);

/* For the top level of a file: "include(FILE)" and its like, or "eval". */
void cbox_name_code(cbox_function_name *out, const zend_execute_data *frame);

/* "KIND(SUBJECT)", or KIND alone if the subject is NULL. */
void cbox_name_marker(cbox_function_name *out, const char *kind, const cbox_str *subject);

/*
 * A key stands for a function while it is cheap to make. A declared function's
 * name and class last until the request ends, and every copy of it shares them.
 */
static zend_always_inline uint64_t cbox_function_key(const zend_function *function)
{
	return (uintptr_t)function->common.function_name +
	       (uintptr_t)function->common.scope * UINT64_C(0x9e3779b97f4a7c15);
}

/* A closure's file can be freed and its memory reused, so its name's hash counts too. The observer computed that. */
static zend_always_inline uint64_t cbox_closure_key(const zend_function *function)
{
	const zend_string *file = function->op_array.filename;

	return (uintptr_t)file + (ZSTR_H(file) ^ function->op_array.line_start) * UINT64_C(0xc2b2ae3d27d4eb4f);
}

static inline bool cbox_is_closure(const zend_function *function)
{
	return (function->common.fn_flags & (ZEND_ACC_CLOSURE | ZEND_ACC_FAKE_CLOSURE)) == ZEND_ACC_CLOSURE;
}

#endif
