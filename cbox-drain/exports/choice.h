/* What export and diff take from the command line. */
#ifndef CBOX_DRAIN_CHOICE_H
#define CBOX_DRAIN_CHOICE_H

#include "core/catalog.h"
#include "core/options.h"
#include "exports/merge.h"

/* Exits on a usage error. */
cbox_clock cbox_choose_clock(const cbox_options *options);

/* Adds a profile or trace that has a tree. False after cbox_fail(). */
CBOX_MUST_CHECK bool cbox_choose(cbox_merge *merge, const cbox_record *record);

/* The same for any record, which the user named as `id`. */
CBOX_MUST_CHECK bool cbox_choose_named(cbox_merge *merge, const cbox_record *record, const char *id);

#endif
