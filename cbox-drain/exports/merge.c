#include "exports/merge.h"

#include <stdlib.h>

#include "analysis/stack.h"
#include "core/release.h"
#include "views/format.h"

/* Reserved, not used. What does not fit is booked on the node TRUNCATED, so totals hold. */
#define MAX_FRAMES (UINT32_C(1) << 19)
#define MAX_NODES (UINT32_C(1) << 23)
#define TRUNCATED 1
#define TRUNCATED_FRAME 0

static unsigned width_of(const cbox_merge *merge)
{
	return merge->is_traced ? CBOX_MERGED_TRACE_WIDTH : CBOX_MERGED_WIDTH;
}

static cbox_builder *create_builder(uint32_t max_nodes, unsigned width)
{
	cbox_builder *builder = cbox_need(cbox_builder_create(MAX_FRAMES, max_nodes, width));

	cbox_builder_child(builder, 0, cbox_builder_frame(builder, CBOX_LITERAL("<truncated>"), CBOX_LITERAL(""), 0));
	return builder;
}

/* Returns the child, or CBOX_TREE_FULL, which `parent` and `frame` may be too. */
static uint32_t book(cbox_builder *builder, uint32_t parent, uint32_t frame, const uint64_t *row, unsigned width)
{
	const bool has_place = parent != CBOX_TREE_FULL && frame != CBOX_TREE_FULL;
	const uint32_t node = has_place ? cbox_builder_child(builder, parent, frame) : CBOX_TREE_FULL;
	uint64_t *costs = cbox_builder_costs(builder, node != CBOX_TREE_FULL ? node : TRUNCATED);

	for (unsigned column = 0; column < width; column++) {
		costs[column] += row[column];
	}
	return node;
}

void cbox_merge_start(cbox_merge *merge, cbox_clock clock, uint32_t max_depth)
{
	*merge = (cbox_merge){
		.clock = clock,
		.max_depth = max_depth,
		.builder = create_builder(MAX_NODES, CBOX_MERGED_WIDTH),
		.first_ns = UINT64_MAX,
	};
}

/* False if the CPU time overflows. */
static bool read_costs(cbox_clock clock, const cbox_record *record, uint32_t node, uint64_t *row)
{
	if (cbox_kind_is_traced(record->kind)) {
		row[CBOX_MERGED_WAIT] = 0;
		for (unsigned column = 0; column < CBOX_TRACE_WIDTH; column++) {
			row[CBOX_MERGED_TRACE(column)] = cbox_node_cost(&record->tree, node, column);
		}
		return true;
	}

	const uint64_t ticks = clock & CBOX_CLOCK_CPU ? cbox_node_cost(&record->tree, node, CBOX_COST_TICKS) : 0;

	row[CBOX_MERGED_WAIT] = clock & CBOX_CLOCK_WAIT ? cbox_node_cost(&record->tree, node, CBOX_COST_WAIT_NS) : 0;
	return !__builtin_mul_overflow(ticks, record->profile->period_ns, &row[CBOX_MERGED_CPU]);
}

static bool add_to_total(cbox_merge *merge, const cbox_record *record)
{
	int64_t total = (int64_t)merge->total_ns;

	for (uint32_t node = 1; node < record->tree.node_count; node++) {
		uint64_t row[CBOX_MERGED_TRACE_WIDTH] = {0};

		if (!read_costs(merge->clock, record, node, row) ||
		    __builtin_add_overflow(total, row[CBOX_MERGED_CPU], &total) ||
		    __builtin_add_overflow(total, row[CBOX_MERGED_WAIT], &total)) {
			return false;
		}
	}
	merge->total_ns = (uint64_t)total;
	return true;
}

static void add_facts(cbox_merge *merge, const cbox_record *record)
{
	const cbox_profile *profile = record->profile;

	if (merge->count++ == 0) {
		cbox_text_add(&merge->name, cbox_record_unit_name(record));
	} else if (!cbox_str_equals(cbox_text_str(&merge->name), cbox_record_unit_name(record))) {
		merge->name.size = 0;
	}
	merge->first_ns = CBOX_MIN(merge->first_ns, record->time_ns);
	merge->last_ns = CBOX_MAX(merge->last_ns, record->time_ns);
	merge->duration_ns += record->unit->duration_ns;
	if (merge->is_traced) {
		return;
	}
	merge->ticks.period_ns = CBOX_MAX(merge->ticks.period_ns, profile->period_ns);
	merge->ticks.sample_count += profile->sample_count;
	merge->ticks.dropped += profile->dropped;
	merge->ticks.timer_overruns += profile->timer_overruns;
	merge->ticks.deferred_samples += profile->deferred_samples;
}

bool cbox_merge_add(cbox_merge *merge, const cbox_record *record)
{
	const cbox_tree *tree = &record->tree;

	if (!add_to_total(merge, record)) {
		return false;
	}
	if (merge->count == 0 && cbox_kind_is_traced(record->kind)) {
		merge->is_traced = true;
		cbox_builder_destroy(merge->builder);
		merge->builder = create_builder(MAX_NODES, width_of(merge));
	}
	add_facts(merge, record);

	uint32_t *frames = cbox_allocate(tree->frame_count, sizeof(*frames));
	uint32_t *nodes = cbox_allocate(tree->node_count, sizeof(*nodes));
	uint32_t *depths = cbox_allocate(tree->node_count, sizeof(*depths));
	for (uint32_t i = 0; i < tree->frame_count; i++) {
		frames[i] = cbox_builder_frame(merge->builder, cbox_frame_name(tree, i), cbox_frame_file(tree, i),
					       tree->frames[i].line);
	}
	for (uint32_t i = 1; i < tree->node_count; i++) {
		uint64_t row[CBOX_MERGED_TRACE_WIDTH] = {0};
		const cbox_node at = tree->nodes[i];

		(void)read_costs(merge->clock, record, i, row);
		depths[i] = depths[at.parent] + 1;
		if (depths[i] <= merge->max_depth) {
			nodes[i] = book(merge->builder, nodes[at.parent], frames[at.frame], row, width_of(merge));
		} else {
			nodes[i] = nodes[at.parent];
			book(merge->builder, nodes[i], TRUNCATED_FRAME, row, width_of(merge));
		}
	}
	free(depths);
	free(nodes);
	free(frames);
	return true;
}

/* PHP gives all closures, scripts and anonymous classes one name each. Their place tells them apart. */
static void add_label(cbox_text *out, const cbox_tree *tree, uint32_t frame, bool is_traced)
{
	const cbox_str name = cbox_frame_name(tree, frame);
	const cbox_str file = cbox_str_basename(cbox_frame_file(tree, frame));
	const bool is_script = cbox_str_equals(name, CBOX_LITERAL("{main}"));

	cbox_text_add_cut(out, cbox_format_name, name.size > 0 ? name : CBOX_LITERAL("?"), CBOX_NAME_BYTES);
	/* A trace has one {main}, and the names of its closures have their places in them. */
	if (file.size > 0 &&
	    ((!is_traced && (is_script || cbox_str_find(name, "{closure}"))) || cbox_str_find(name, "@anonymous"))) {
		cbox_text_puts(out, " (");
		cbox_text_add_cut(out, cbox_text_add_printable, file, CBOX_NAME_BYTES);
		if (!is_script) {
			cbox_text_printf(out, ":%u", tree->frames[frame].line);
		}
		cbox_text_puts(out, ")");
	}
}

/* Returns, for each frame of `raw`, its frame in `clean`. */
static uint32_t *relabel_frames(const cbox_tree *raw, cbox_builder *clean, bool is_traced)
{
	cbox_builder *keys = cbox_need(cbox_builder_create(MAX_FRAMES, 1, 1));
	uint32_t *by_key = cbox_allocate(raw->frame_count, sizeof(*by_key));
	uint32_t *frames = cbox_allocate(raw->frame_count, sizeof(*frames));
	uint32_t key_count = 0;
	cbox_text label = {0};
	cbox_text file = {0};
	cbox_text place = {0};

	for (uint32_t i = 0; i < raw->frame_count; i++) {
		label.size = file.size = place.size = 0;
		add_label(&label, raw, i, is_traced);
		cbox_text_add_cut(&file, cbox_text_add_printable, cbox_frame_file(raw, i), CBOX_FILE_BYTES);
		cbox_release_add_path_without(&place, cbox_text_str(&file));

		const uint32_t key = cbox_builder_frame(keys, cbox_text_str(&label), cbox_text_str(&place), 0);
		if (key == key_count) {
			by_key[key_count++] = cbox_builder_frame(clean, cbox_text_str(&label), cbox_text_str(&file),
								 raw->frames[i].line);
		}
		frames[i] = key != CBOX_TREE_FULL ? by_key[key] : CBOX_TREE_FULL;
	}
	cbox_text_free(&place);
	cbox_text_free(&file);
	cbox_text_free(&label);
	free(by_key);
	cbox_builder_destroy(keys);
	return frames;
}

static void add_title(cbox_merge *merge)
{
	cbox_text_add_printable(&merge->title, cbox_text_str(&merge->name));
	if (merge->name.size == 0 || merge->count > 1) {
		cbox_text_printf(&merge->title, "%s%zu %s%s", merge->name.size > 0 ? ", " : "", merge->count,
				 merge->is_traced ? "trace" : "profile", merge->count > 1 ? "s" : "");
	}
}

/* Names are made printable here, once for each function, and not once for each profile that has it. */
void cbox_merge_finish(cbox_merge *merge)
{
	const cbox_tree raw = cbox_builder_tree(merge->builder);
	cbox_builder *clean = create_builder(raw.node_count, width_of(merge));
	uint32_t *frames = relabel_frames(&raw, clean, merge->is_traced);
	uint32_t *nodes = cbox_allocate(raw.node_count, sizeof(*nodes));

	for (uint32_t i = 1; i < raw.node_count; i++) {
		nodes[i] = book(clean, nodes[raw.nodes[i].parent], frames[raw.nodes[i].frame],
				&raw.costs[(size_t)i * width_of(merge)], width_of(merge));
	}
	free(nodes);
	free(frames);
	cbox_builder_destroy(merge->builder);

	merge->builder = clean;
	merge->tree = cbox_builder_tree(clean);
	cbox_need(cbox_outline_make(&merge->tree, &merge->outline) < 0 ? NULL : merge);
	add_title(merge);
}

void cbox_merge_free(cbox_merge *merge)
{
	cbox_outline_free(&merge->outline);
	cbox_text_free(&merge->title);
	cbox_text_free(&merge->name);
	cbox_builder_destroy(merge->builder);
}
