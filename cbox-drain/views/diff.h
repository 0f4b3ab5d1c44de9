/* What changed, by function, from one trace or profile to another. */
#ifndef CBOX_DRAIN_DIFF_VIEW_H
#define CBOX_DRAIN_DIFF_VIEW_H

#include "core/catalog.h"
#include "core/options.h"

/* Compares the two ids of `options`, minding --clock, --max and --json. Adds nothing after cbox_fail(). */
void cbox_view_diff(cbox_text *out, cbox_catalog *catalog, const cbox_options *options);

#endif
