#include "paths.h"

#include "ext/settings.h"

void cbox_paths_free(cbox_paths *paths)
{
	cbox_builder_destroy(paths->builder);
	free(paths->cache);
	paths->builder = NULL;
	paths->cache = NULL;
}

bool cbox_paths_reset(cbox_paths *paths, uint32_t max_frames, uint32_t max_nodes, uint32_t max_depth)
{
	if (paths->builder == NULL || paths->max_frames != max_frames || paths->max_nodes != max_nodes ||
	    paths->epoch == UINT32_MAX) {
		cbox_paths_free(paths);
		paths->builder = cbox_builder_create(max_frames, max_nodes, CBOX_PROFILE_WIDTH);
		paths->cache = calloc(CBOX_FRAME_CACHE_SIZE, sizeof(*paths->cache));
		paths->max_frames = max_frames;
		paths->max_nodes = max_nodes;
		paths->epoch = 0;
		if (paths->builder == NULL || paths->cache == NULL) {
			cbox_paths_free(paths);
			return false;
		}
	} else {
		cbox_builder_reset(paths->builder);
	}

	paths->epoch++;
	paths->max_depth = max_depth;
	paths->frame_capacity_hits = 0;
	paths->node_capacity_hits = 0;
	return true;
}

static uint32_t add_frame(cbox_paths *paths, cbox_str name, cbox_str file, uint32_t line)
{
	const uint32_t frame = cbox_builder_frame(paths->builder, name, file, line);

	paths->frame_capacity_hits += frame == CBOX_TREE_FULL;
	paths->peak_text_bytes = MAX(paths->peak_text_bytes, cbox_builder_tree(paths->builder).text_size);
	return frame;
}

static uint32_t add_child(cbox_paths *paths, uint32_t parent, uint32_t frame)
{
	if (frame == CBOX_TREE_FULL) {
		return CBOX_TREE_FULL;
	}

	const uint32_t node = cbox_builder_child(paths->builder, parent, frame);
	paths->node_capacity_hits += node == CBOX_TREE_FULL;
	return node;
}

static uint64_t mix(uint64_t key, uint64_t word)
{
	key = (key ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	return key ^ key >> 32;
}

/* An address alone would not do: the strings of eval'd code and included files are freed and their memory reused. */
static uint64_t mix_string(uint64_t key, const zend_string *string)
{
	if (string == NULL) {
		return mix(key, 0);
	}
	return mix(mix(key, (uintptr_t)string),
		   ZSTR_H(string) != 0 ? ZSTR_H(string) : zend_hash_func(ZSTR_VAL(string), ZSTR_LEN(string)));
}

static uint32_t frame_of(cbox_paths *paths, const cbox_call *call)
{
	const uint64_t key =
		mix_string(mix_string(mix_string(mix(1, call->first_line), call->name), call->scope), call->file);
	cbox_cached_frame *cached = &paths->cache[key % CBOX_FRAME_CACHE_SIZE];
	char name_buffer[CBOX_MAX_NAME + 1];
	char file_buffer[CBOX_MAX_FILE + 1];
	cbox_str name;
	cbox_str file;

	if (cached->key == key && cached->epoch == paths->epoch) {
		return cached->frame;
	}
	if (!cbox_call_name_sigsafe(call, cbox_peek_direct, name_buffer, &name) ||
	    !cbox_call_file_sigsafe(call, cbox_peek_direct, file_buffer, &file)) {
		return CBOX_TREE_FULL;
	}

	const uint32_t frame = add_frame(paths, name, file, call->first_line);
	if (frame != CBOX_TREE_FULL) {
		*cached = (cbox_cached_frame){key, paths->epoch, frame};
	}
	return frame;
}

uint32_t cbox_paths_marker(cbox_paths *paths, cbox_str name)
{
	return add_child(paths, 0, add_frame(paths, name, CBOX_LITERAL(""), 0));
}

/* Returns the innermost node that there is room for, which is the root if there is none. */
static uint32_t descend(cbox_paths *paths, cbox_site site, bool *is_whole)
{
	uint32_t frames[CBOX_MAX_DEPTH];
	uint32_t depth = 0;
	uint32_t node = 0;
	uint32_t next = 0;
	cbox_walk walk;
	cbox_call call;
	bool more;

	cbox_walk_start_sigsafe(&walk, site, cbox_peek_direct);
	while ((more = cbox_walk_next_sigsafe(&walk, &call)) && depth < paths->max_depth) {
		frames[depth++] = frame_of(paths, &call);
	}

	if (more || walk.flags != 0) {
		next = cbox_paths_marker(paths, CBOX_LITERAL("<truncated>"));
	} else if (depth == 0) {
		next = cbox_paths_marker(paths, CBOX_LITERAL("<engine>"));
	}
	while (next != CBOX_TREE_FULL && depth > 0) {
		node = next;
		next = add_child(paths, node, frames[--depth]);
	}
	*is_whole = next != CBOX_TREE_FULL;
	return *is_whole ? next : node;
}

uint32_t cbox_paths_node(cbox_paths *paths, cbox_site site)
{
	bool is_whole;
	const uint32_t node = descend(paths, site, &is_whole);

	return is_whole ? node : CBOX_TREE_FULL;
}

uint32_t cbox_paths_nearest(cbox_paths *paths, cbox_site site)
{
	bool is_whole;
	const uint32_t node = descend(paths, site, &is_whole);

	return node != 0 ? node : CBOX_TREE_FULL;
}
