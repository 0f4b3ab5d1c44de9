/* What cURL itself reports about a handle's last transfer. */
#ifndef CBOX_CURL_INFO_H
#define CBOX_CURL_INFO_H

#include <php.h>

#include "spool/format.h"

/* Looks up the cURL extension's parts. Only at start-up. */
void cbox_curl_info_find(void);

/* False also for a look-alike, such as the handles that Swoole passes to its own cURL functions. */
bool cbox_curl_is_handle(const zend_object *object);

/* 0 if it is not known. */
int64_t cbox_curl_total_ns(zend_object *handle);

/* Adds the phases of the connections that it made. False if there were none: it reused one, or it failed. */
bool cbox_curl_add_phases(zend_object *handle, cbox_operation *totals);

/*
 * For a transfer that made none, and took `total_ns`: adds the phases that its error implies.
 * A multi transfer has its error only once the program has read its message, and `can_queue`.
 */
void cbox_curl_add_failure(zend_object *handle, cbox_operation *totals, int64_t total_ns, bool can_queue);

#endif
