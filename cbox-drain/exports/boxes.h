/* The boxes of a flame graph, as the SVG elements that flame.js and flame.css expect. */
#ifndef CBOX_DRAIN_BOXES_H
#define CBOX_DRAIN_BOXES_H

#include "exports/merge.h"

#define CBOX_BOX_HEIGHT 20
#define CBOX_LABEL_BYTES 160

typedef struct {
	cbox_text svg; /* The caller frees this. */
	unsigned height;
	size_t left_out;
} cbox_boxes;

/* The `most` widest nodes of a finished merge, and as many below the node `zoomed`. */
cbox_boxes cbox_boxes_draw(const cbox_merge *merge, uint32_t zoomed, size_t most);

/* For text that is printable already. */
void cbox_boxes_add_escaped(cbox_text *out, cbox_str text);

/* ": 1 ms CPU, 2 ms waiting", if the merge tells them apart. */
void cbox_boxes_add_parts(cbox_text *out, const cbox_merge *merge, const uint64_t *totals);

#endif
