#include "recipe.h"

#include <sys/mman.h>
#include <unistd.h>

#include "fuzz.h"
#include "spool/file.h"

#define MAX_FRAMES 16
#define MAX_NODES 512

cbox_text record_encode(const cbox_record *record)
{
	static int scratch_fd;
	const size_t size = cbox_record_size(record);
	const cbox_text file = {cbox_allocate(size, 1), size, size};

	scratch_fd = scratch_fd != 0 ? scratch_fd : memfd_create("record", 0);
	require(lseek(scratch_fd, 0, SEEK_SET) == 0 && cbox_record_write(scratch_fd, record) == 0);
	require(cbox_file_read(scratch_fd, file.bytes, size, 0) == (ssize_t)size);
	return file;
}

/* Mostly small, but sums that wrap around to zero are within reach. */
static uint64_t take_cost(cbox_str *input)
{
	const uint8_t byte = take_byte(input);

	return byte < 0xf0 ? byte : (uint64_t)(int8_t)take_byte(input) << (byte % 16 * 4);
}

cbox_text record_grow(cbox_str input, uint8_t id)
{
	static const cbox_kind kinds[] = {CBOX_KIND_PROFILE, CBOX_KIND_TRACE, CBOX_KIND_CAPTURE};
	static cbox_frame frames[MAX_FRAMES];
	static cbox_node nodes[MAX_NODES];
	static uint64_t costs[MAX_NODES * CBOX_TRACE_WIDTH];
	static const cbox_stamp stamp;

	const cbox_kind kind = kinds[take_byte(&input) % CBOX_COUNT(kinds)];
	const uint8_t flags = take_byte(&input);
	const unsigned width = kind == CBOX_KIND_PROFILE ? CBOX_PROFILE_WIDTH : CBOX_TRACE_WIDTH;
	const cbox_str details = take_until(&input, '\n');
	cbox_str names = take_until(&input, '\n');
	cbox_tree tree = {names.bytes, frames, nodes, costs, (uint32_t)names.size, 0, 1, 0};

	do {
		cbox_str file = take_until(&names, ',');
		const cbox_str name = take_until(&file, '@');

		frames[tree.frame_count] =
			(cbox_frame){(uint32_t)(name.bytes - tree.text), (uint32_t)(file.bytes - tree.text),
				     (uint16_t)name.size, (uint16_t)file.size, tree.frame_count % 2};
	} while (++tree.frame_count < MAX_FRAMES && names.size > 0);

	for (; input.size > 0 && tree.node_count < MAX_NODES; tree.node_count++) {
		const uint8_t place = take_byte(&input);

		nodes[tree.node_count] =
			(cbox_node){tree.node_count - 1 - place / 16 % tree.node_count, place % 16 % tree.frame_count};
		for (unsigned column = 0; column < width; column++) {
			costs[tree.node_count * width + column] = take_cost(&input);
		}
	}
	memset(costs, 0, width * sizeof(*costs));
	tree.cost_count = tree.node_count * width;

	cbox_record record = {.kind = kind, .id = {id}, .time_ns = flags, .stamp = &stamp, .tree = tree};
	const cbox_profile profile = {.flags = flags >> 4, .period_ns = CBOX_MS, .sample_count = tree.node_count};
	const cbox_trace_totals trace = {.flags = flags >> 4};
	cbox_capture capture = {.flags = flags >> 4, .status = 200};

	CBOX_TEXT_SET(capture.url, details);
	record.profile = kind == CBOX_KIND_PROFILE ? &profile : NULL;
	record.trace = kind != CBOX_KIND_PROFILE ? &trace : NULL;
	if (kind == CBOX_KIND_CAPTURE) {
		record.capture = &capture;
		record.details = details.bytes;
		record.details_size = (uint32_t)details.size;
	}
	return record_encode(&record);
}
