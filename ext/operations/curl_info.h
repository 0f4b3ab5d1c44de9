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

/* Adds the phases that are known. A reused connection has none. */
void cbox_curl_add_phases(zend_object *handle, cbox_operation *totals);

#endif
