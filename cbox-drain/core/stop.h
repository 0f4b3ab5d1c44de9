/* SIGTERM and SIGINT as a request to stop, for what runs until then. */
#ifndef CBOX_DRAIN_STOP_H
#define CBOX_DRAIN_STOP_H

#include "spool/base.h"

/* From now on they only cut pauses short. A second SIGINT ends the process at once. */
void cbox_stop_catch(void);

/* True once for each request. */
bool cbox_stop_take(void);

/* Sleeps. Returns false, and at once, while a request has not been taken. */
bool cbox_pause(int64_t ns);

/* Before try `failures` + 1: `first_ns`, doubled each time up to `longest_ns`, less a random part of up to half. */
int64_t cbox_back_off_ns(unsigned failures, int64_t first_ns, int64_t longest_ns);

#endif
