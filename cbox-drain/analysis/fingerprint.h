/* What groups the crashes, or the kills, that have one cause. */
#ifndef CBOX_DRAIN_FINGERPRINT_H
#define CBOX_DRAIN_FINGERPRINT_H

#include "spool/record.h"

typedef struct {
	char hex[17];
} cbox_fingerprint;

/*
 * For a record with a death section. It depends on the record alone, and not
 * on its process, host, load addresses, directories or line numbers. People
 * group and mute by it, so what goes into it must not change.
 */
cbox_fingerprint cbox_fingerprint_of(const cbox_record *record);

#endif
