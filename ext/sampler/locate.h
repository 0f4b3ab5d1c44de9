/* Works out where a tick fell, from where the VM stands when it answers. */
#ifndef CBOX_LOCATE_H
#define CBOX_LOCATE_H

#include "ext/sampler/ticker.h"
#include "ext/stack/walk.h"

typedef struct {
	cbox_site tick;
	/* The tick fell inside an internal call, so all the time since then is that call's. */
	bool in_call;
	/* Where any waiting since the tick was: the same, or the internal call that came next. */
	cbox_site wait;
} cbox_location;

cbox_location cbox_locate(const zend_execute_data *now, const cbox_tick *tick);

#endif
