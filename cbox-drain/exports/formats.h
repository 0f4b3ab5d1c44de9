/* The export formats. Each writes a finished merge to stdout, and all count the same nanoseconds. */
#ifndef CBOX_DRAIN_FORMATS_H
#define CBOX_DRAIN_FORMATS_H

#include "exports/merge.h"

void cbox_export_folded(const cbox_merge *merge);
void cbox_export_pprof(const cbox_merge *merge);
void cbox_export_callgrind(const cbox_merge *merge);
void cbox_export_svg(const cbox_merge *merge);

#endif
