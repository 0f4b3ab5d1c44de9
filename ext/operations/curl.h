/* cURL's transfers as operations. */
#ifndef CBOX_CURL_H
#define CBOX_CURL_H

#include "ext/operations/calls.h"

void cbox_curl_exec(cbox_invocation *call);

/*
 * A multi transfer spans many calls. It is counted once, with cURL's own time,
 * at the first sign that it is over. We only watch: its messages stay the program's.
 */
void cbox_curl_multi_init(cbox_invocation *call);
void cbox_curl_multi_add(cbox_invocation *call);
void cbox_curl_multi_exec(cbox_invocation *call);
void cbox_curl_multi_select(cbox_invocation *call);
void cbox_curl_multi_info_read(cbox_invocation *call);
void cbox_curl_multi_remove(cbox_invocation *call);
void cbox_curl_multi_close(cbox_invocation *call);

#endif
