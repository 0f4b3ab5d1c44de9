/* The $context that a plugin's callbacks get. */
#ifndef CBOX_PLUGIN_CONTEXT_H
#define CBOX_PLUGIN_CONTEXT_H

#include <php.h>

#include "spool/base.h"

/* "call_user_func" or "call_user_func_array" if the compiler turned a call of that into this frame, or else NULL. */
const zend_string *cbox_context_hidden_caller(const zend_execute_data *frame);

/* As the call begins. With `is_hidden` it describes the hidden caller. */
void cbox_context_make(zval *context, zend_execute_data *frame, cbox_str name, bool is_hidden);

/* Adds how it ended. `result` is NULL if it did not return. */
void cbox_context_end(zval *context, zend_execute_data *frame, zval *result, int64_t inclusive_ns,
		      int64_t exclusive_ns);

HashTable *cbox_context_arguments(const zval *context);

/* A copy for one callback, through which that can change none of the program's variables. */
void cbox_context_copy(zval *out, const zval *context, zend_long times_called);

#endif
