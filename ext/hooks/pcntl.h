/*
 * pcntl runs the handlers of queued signals at every VM interrupt, whoever raised it. A program that has not asked for
 * asynchronous signals counts on them running only in pcntl_signal_dispatch(), so our ticks must not set them off.
 */
#ifndef CBOX_PCNTL_H
#define CBOX_PCNTL_H

#include <php.h>

/* Calls the other extensions' interrupt hooks, with such a program's signals left in their queue. */
void cbox_pcntl_hold_during(void (*hooks)(zend_execute_data *frame), zend_execute_data *frame);

#endif
