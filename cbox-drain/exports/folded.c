/* Folded stacks: "outer;inner nanoseconds" for each call path that has time of its own. */
#include <stdio.h>
#include <stdlib.h>

#include "exports/formats.h"
#include "views/view.h"

void cbox_export_folded(const cbox_merge *merge)
{
	const cbox_tree *tree = &merge->tree;
	size_t *path_sizes = cbox_allocate(tree->node_count, sizeof(*path_sizes)); /* By depth. */
	cbox_text path = {0};
	cbox_text out = {0};

	for (uint32_t i = 1; i < tree->node_count && !ferror(stdout); i++) {
		const uint32_t node = merge->outline.order[i];
		const uint32_t depth = merge->outline.depths[node];
		const uint64_t own_ns = cbox_merged_ns(cbox_merged_costs(merge, node));

		path.size = path_sizes[depth - 1];
		cbox_text_puts(&path, depth > 1 ? ";" : "");
		/* The format has no escapes, so a semicolon is spelled as unprintable bytes are. */
		cbox_text_add_replacing(&path, cbox_frame_name(tree, tree->nodes[node].frame), ';', "\\x3b");
		path_sizes[depth] = path.size;
		if (own_ns > 0) {
			cbox_text_add(&out, cbox_text_str(&path));
			cbox_text_puts(&out, " ");
			cbox_text_add_number(&out, own_ns, 10);
			cbox_text_puts(&out, "\n");
			cbox_view_print_if_full(&out);
		}
	}
	cbox_view_print(&out);
	cbox_text_free(&out);
	cbox_text_free(&path);
	free(path_sizes);
}
