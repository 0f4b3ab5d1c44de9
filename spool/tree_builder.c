#include "tree_builder.h"

#include <sys/mman.h>

#define FIRST_BUCKETS 256
#define LISTED_CHILDREN 6
#define TEXT_PER_FRAME 1024
#define MAX_TEXT (UINT32_C(64) << 20)

/*
 * An open-addressed index of the items 0, 1, 2… in some array. It starts small
 * and doubles in place, so that a small tree touches and clears little of it.
 */
typedef struct {
	uint32_t *buckets; /* An item plus one, or 0. */
	uint32_t *hashes;  /* By item. */
	uint32_t mask;
	uint32_t count;
	uint32_t limit;
} index_t;

typedef struct {
	uint32_t offset;
	uint32_t size;
} span_t;

/* Of a node. 0 is none. */
typedef struct {
	uint32_t first_child;
	uint32_t next_sibling;
} links_t;

struct cbox_builder {
	size_t mapped;
	unsigned width;
	uint32_t text_size;
	uint32_t text_limit;
	index_t span_index;
	index_t frame_index;
	index_t node_index; /* Of the children that their parent's list has no room for. Its limit is that of all nodes.
			     */
	uint32_t *indexed_nodes; /* By item. */
	uint32_t node_count;
	span_t last_file;
	links_t *links;
	char *text;
	span_t *spans;
	cbox_frame *frames;
	cbox_node *nodes;
	uint64_t *costs;
};

static uint32_t hash_words(uint64_t a, uint64_t b)
{
	const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
	const uint64_t mixed = a * odd;

	return (uint32_t)(((mixed ^ (mixed >> 29) ^ b) * odd) >> 32);
}

static uint32_t hash_text(cbox_str text)
{
	uint32_t hash = (uint32_t)text.size;
	uint64_t word = 0;

	if (text.size < sizeof(word)) {
		for (size_t at = 0; at < text.size; at++) {
			word = word << 8 | (unsigned char)text.bytes[at];
		}
		return hash_words(word, hash);
	}
	/* Whole words are plain loads, so the last one overlaps the one before. */
	for (size_t at = 0; at < text.size; at += sizeof(word)) {
		memcpy(&word, text.bytes + CBOX_MIN(at, text.size - sizeof(word)), sizeof(word));
		hash = hash_words(word, hash);
	}
	return hash;
}

/* Returns each item with this hash in turn, then CBOX_TREE_FULL. *probe starts at 0. */
static uint32_t index_next(const index_t *index, uint32_t hash, uint32_t *probe)
{
	for (;;) {
		const uint32_t bucket = index->buckets[(hash + (*probe)++) & index->mask];

		if (bucket == 0) {
			return CBOX_TREE_FULL;
		}
		if (index->hashes[bucket - 1] == hash) {
			return bucket - 1;
		}
	}
}

static void index_place(index_t *index, uint32_t item)
{
	uint32_t at = index->hashes[item];

	while (index->buckets[at & index->mask] != 0) {
		at++;
	}
	index->buckets[at & index->mask] = item + 1;
}

static void index_wipe(index_t *index)
{
	memset(index->buckets, 0, ((size_t)index->mask + 1) * sizeof(*index->buckets));
}

/* Returns the new item, or CBOX_TREE_FULL. */
static uint32_t index_add(index_t *index, uint32_t hash)
{
	if (index->count == index->limit) {
		return CBOX_TREE_FULL;
	}
	if (index->count > index->mask / 2) {
		index_wipe(index);
		index->mask = index->mask * 2 + 1;
		for (uint32_t item = 0; item < index->count; item++) {
			index_place(index, item);
		}
	}
	index->hashes[index->count] = hash;
	index_place(index, index->count);
	return index->count++;
}

static void index_reset(index_t *index)
{
	if (index->count > 0) {
		index_wipe(index);
	}
	/* The next tree is likely to be as large, and growing means placing every item again. */
	if (index->count <= index->mask / 8) {
		index->mask = FIRST_BUCKETS - 1;
	}
	index->count = 0;
}

/* Hands out the next part of the mapping. With no mapping yet, it only adds up the sizes. */
static void *carve(char *map, size_t *used, size_t size)
{
	void *part = map != NULL ? map + *used : NULL;

	*used += (size + 63) & ~(size_t)63;
	return part;
}

static void carve_index(index_t *index, char *map, size_t *used)
{
	index->buckets = carve(map, used, CBOX_MAX((size_t)index->limit * 4, FIRST_BUCKETS) * sizeof(uint32_t));
	index->hashes = carve(map, used, index->limit * sizeof(uint32_t));
}

static void lay_out(cbox_builder *builder, char *map)
{
	const size_t nodes = builder->node_index.limit;
	size_t used = 0;

	carve(map, &used, sizeof(*builder));
	builder->nodes = carve(map, &used, nodes * sizeof(cbox_node));
	builder->links = carve(map, &used, nodes * sizeof(links_t));
	builder->indexed_nodes = carve(map, &used, nodes * sizeof(uint32_t));
	builder->costs = carve(map, &used, nodes * builder->width * sizeof(uint64_t));
	builder->frames = carve(map, &used, builder->frame_index.limit * sizeof(cbox_frame));
	builder->spans = carve(map, &used, builder->span_index.limit * sizeof(span_t));
	builder->text = carve(map, &used, builder->text_limit);
	carve_index(&builder->span_index, map, &used);
	carve_index(&builder->frame_index, map, &used);
	carve_index(&builder->node_index, map, &used);
	builder->mapped = used;
}

cbox_builder *cbox_builder_create(uint32_t max_frames, uint32_t max_nodes, unsigned width)
{
	const uint64_t text_limit = (uint64_t)max_frames * TEXT_PER_FRAME + 2 * (uint64_t)UINT16_MAX;
	cbox_builder plan = {
		.width = width,
		.text_limit = (uint32_t)CBOX_MIN(text_limit, MAX_TEXT),
		.span_index = {.limit = 2 * max_frames, .mask = FIRST_BUCKETS - 1},
		.frame_index = {.limit = max_frames, .mask = FIRST_BUCKETS - 1},
		.node_index = {.limit = CBOX_MAX(max_nodes, 1), .mask = FIRST_BUCKETS - 1},
		.node_count = 1,
	};

	lay_out(&plan, NULL);
	void *map = mmap(NULL, plan.mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (map == MAP_FAILED) {
		return NULL;
	}
	/* One huge page would make all of it resident. */
	madvise(map, plan.mapped, MADV_NOHUGEPAGE);

	lay_out(&plan, map);
	return memcpy(map, &plan, sizeof(plan));
}

void cbox_builder_destroy(cbox_builder *builder)
{
	if (builder != NULL) {
		munmap(builder, builder->mapped);
	}
}

void cbox_builder_reset(cbox_builder *builder)
{
	memset(builder->costs, 0, (size_t)builder->node_count * builder->width * sizeof(uint64_t));
	index_reset(&builder->span_index);
	index_reset(&builder->frame_index);
	index_reset(&builder->node_index);
	builder->text_size = 0;
	builder->last_file = (span_t){0};
	builder->links[0] = (links_t){0};
	builder->node_count = 1;
}

/* Returns the offset of the one copy of `text`, or CBOX_TREE_FULL. */
static uint32_t intern(cbox_builder *builder, cbox_str text)
{
	const uint32_t hash = hash_text(text);
	uint32_t probe = 0;
	uint32_t item;

	if (text.size == 0) {
		return 0;
	}
	while ((item = index_next(&builder->span_index, hash, &probe)) != CBOX_TREE_FULL) {
		const span_t span = builder->spans[item];

		if (cbox_str_equals(text, (cbox_str){builder->text + span.offset, span.size})) {
			return span.offset;
		}
	}

	if (builder->frame_index.count == builder->frame_index.limit ||
	    text.size > builder->text_limit - builder->text_size ||
	    (item = index_add(&builder->span_index, hash)) == CBOX_TREE_FULL) {
		return CBOX_TREE_FULL;
	}
	builder->spans[item] = (span_t){builder->text_size, (uint32_t)text.size};
	memcpy(builder->text + builder->text_size, text.bytes, text.size);
	builder->text_size += (uint32_t)text.size;
	return builder->spans[item].offset;
}

/* A function is often in the same file as the one before. */
static uint32_t intern_file(cbox_builder *builder, cbox_str file)
{
	if (cbox_str_equals(file, (cbox_str){builder->text + builder->last_file.offset, builder->last_file.size})) {
		return builder->last_file.offset;
	}

	const uint32_t offset = intern(builder, file);
	if (offset != CBOX_TREE_FULL && file.size > 0) {
		builder->last_file = (span_t){offset, (uint32_t)file.size};
	}
	return offset;
}

uint32_t cbox_builder_frame(cbox_builder *builder, cbox_str name, cbox_str file, uint32_t line)
{
	const uint32_t name_offset = intern(builder, name);
	const uint32_t file_offset = intern_file(builder, file);
	const cbox_frame frame = {name_offset, file_offset, (uint16_t)name.size, (uint16_t)file.size, line};
	const uint32_t hash = hash_words((uint64_t)name_offset << 32 | file_offset, line);
	uint32_t probe = 0;
	uint32_t item;

	if (name_offset == CBOX_TREE_FULL || file_offset == CBOX_TREE_FULL) {
		return CBOX_TREE_FULL;
	}
	while ((item = index_next(&builder->frame_index, hash, &probe)) != CBOX_TREE_FULL) {
		if (memcmp(&builder->frames[item], &frame, sizeof(frame)) == 0) {
			return item;
		}
	}

	item = index_add(&builder->frame_index, hash);
	if (item != CBOX_TREE_FULL) {
		builder->frames[item] = frame;
	}
	return item;
}

static uint32_t add_node(cbox_builder *builder, uint32_t parent, uint32_t frame)
{
	builder->nodes[builder->node_count] = (cbox_node){parent, frame};
	builder->links[builder->node_count] = (links_t){0};
	return builder->node_count++;
}

static uint32_t indexed_child(cbox_builder *builder, uint32_t parent, uint32_t frame)
{
	const uint32_t hash = hash_words(parent, frame);
	uint32_t probe = 0;
	uint32_t item;

	while ((item = index_next(&builder->node_index, hash, &probe)) != CBOX_TREE_FULL) {
		const cbox_node *node = &builder->nodes[builder->indexed_nodes[item]];

		if (node->parent == parent && node->frame == frame) {
			return builder->indexed_nodes[item];
		}
	}
	if (builder->node_count == builder->node_index.limit) {
		return CBOX_TREE_FULL;
	}
	return builder->indexed_nodes[index_add(&builder->node_index, hash)] = add_node(builder, parent, frame);
}

/* Most nodes have few children, which lie near them in memory, as no bucket of an index does. */
uint32_t cbox_builder_child(cbox_builder *builder, uint32_t parent, uint32_t frame)
{
	uint32_t *link = &builder->links[parent].first_child;

	for (unsigned listed = 0; listed < LISTED_CHILDREN; listed++) {
		if (*link == 0) {
			return builder->node_count < builder->node_index.limit
				       ? *link = add_node(builder, parent, frame)
				       : CBOX_TREE_FULL;
		}
		if (builder->nodes[*link].frame == frame) {
			return *link;
		}
		link = &builder->links[*link].next_sibling;
	}
	return indexed_child(builder, parent, frame);
}

uint64_t *cbox_builder_costs(cbox_builder *builder, uint32_t node)
{
	return &builder->costs[(size_t)node * builder->width];
}

cbox_tree cbox_builder_tree(const cbox_builder *builder)
{
	const uint32_t node_count = builder->node_count;

	return (cbox_tree){
		.text = builder->text,
		.frames = builder->frames,
		.nodes = builder->nodes,
		.costs = builder->costs,
		.text_size = builder->text_size,
		.frame_count = builder->frame_index.count,
		.node_count = node_count,
		.cost_count = node_count * builder->width,
	};
}
