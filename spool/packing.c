#include "packing.h"

#include <errno.h>

#define NUMBERS_PER_NODE (2 + CBOX_TRACE_WIDTH)
#define MAX_NUMBER_BYTES 10
#define NODE_BYTES (sizeof(cbox_node) + CBOX_TRACE_WIDTH * sizeof(uint64_t))
#define MORE 0x80

static uint8_t *put(uint8_t *at, uint64_t number)
{
	for (; number >= MORE; number >>= 7) {
		*at++ = (uint8_t)(number | MORE);
	}
	*at = (uint8_t)number;
	return at + 1;
}

void cbox_record_pack(cbox_record *record, cbox_buffer *buffer)
{
	cbox_tree *tree = &record->tree;

	if (cbox_buffer_reserve(buffer, (size_t)tree->node_count * NUMBERS_PER_NODE * MAX_NUMBER_BYTES) < 0) {
		return;
	}

	uint8_t *at = buffer->bytes;
	const uint64_t *cost = tree->costs;
	for (uint32_t node = 0; node < tree->node_count; node++) {
		at = put(put(at, node - tree->nodes[node].parent), tree->nodes[node].frame);
		for (unsigned column = 0; column < CBOX_TRACE_WIDTH; column++) {
			at = put(at, *cost++);
		}
	}
	record->packed = buffer->bytes;
	record->packed_size = (uint32_t)(at - record->packed);
	tree->node_count = tree->cost_count = 0;
}

static uint64_t take(const uint8_t **at)
{
	uint64_t number = 0;
	unsigned shift = 0;

	do {
		number |= shift < 64 ? (uint64_t)(**at & ~MORE) << shift : 0;
		shift += 7;
	} while ((*(*at)++ & MORE) != 0);
	return number;
}

/* 0 if there is not a whole number of them, or more than a record could hold in full. */
static size_t count_nodes(const cbox_record *record)
{
	size_t numbers = 0;

	for (uint32_t i = 0; i < record->packed_size; i++) {
		numbers += record->packed[i] < MORE;
	}
	return numbers % NUMBERS_PER_NODE == 0 && record->packed[record->packed_size - 1] < MORE &&
			       numbers / NUMBERS_PER_NODE <= CBOX_RECORD_MAX_BYTES / NODE_BYTES
		       ? numbers / NUMBERS_PER_NODE
		       : 0;
}

static void spread(cbox_record *record, uint32_t count, cbox_node *nodes)
{
	uint64_t *cost = (uint64_t *)(nodes + count);
	const uint8_t *at = record->packed;

	record->tree.nodes = nodes;
	record->tree.costs = cost;
	record->tree.node_count = count;
	record->tree.cost_count = count * CBOX_TRACE_WIDTH;
	for (uint32_t node = 0; node < count; node++) {
		nodes[node].parent = node - (uint32_t)take(&at);
		nodes[node].frame = (uint32_t)take(&at);
		for (unsigned column = 0; column < CBOX_TRACE_WIDTH; column++) {
			*cost++ = take(&at);
		}
	}
	record->packed = NULL;
	record->packed_size = 0;
}

int cbox_record_unpack(cbox_buffer *buffer, size_t size, cbox_record *out, const char **problem)
{
	int rc = cbox_record_decode(buffer->bytes, size, out, problem);

	if (rc < 0 || out->packed_size == 0 || !cbox_kind_is_traced(out->kind)) {
		return rc;
	}

	/* The buffer may move, and the record points into it. A sound record's size is a multiple of 8. */
	const size_t count = count_nodes(out);
	if ((rc = cbox_buffer_reserve(buffer, size + count * NODE_BYTES)) < 0) {
		*problem = strerror(-rc);
		return rc;
	}
	if ((rc = cbox_record_decode_sections(buffer->bytes, size, out, problem)) < 0) {
		return rc;
	}
	spread(out, (uint32_t)count, (cbox_node *)((char *)buffer->bytes + size));
	if (count == 0 || !cbox_tree_is_sound(&out->tree, CBOX_TRACE_WIDTH)) {
		*problem = "damaged: its call tree is wrong";
		return -EBADMSG;
	}
	return 0;
}
