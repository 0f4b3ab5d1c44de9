/* Wakes plugins, and calls their callbacks around the functions that they trace. */
#ifndef CBOX_PLUGIN_CALLS_H
#define CBOX_PLUGIN_CALLS_H

#include <php.h>

void cbox_calls_enter(zend_execute_data *frame);
void cbox_calls_leave(zend_execute_data *frame, zval *result);

/* For calls that never ended: what their enter callbacks stored is kept. */
void cbox_calls_abandon(void);

#endif
