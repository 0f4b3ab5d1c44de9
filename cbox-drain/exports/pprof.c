/* pprof: a gzipped Profile message. Messages that follow each other read as one, so it is written in pieces. */
#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

#include "cbox-drain/exports/pprof.pb-c.h"
#include "exports/formats.h"
#include "views/view.h"

#define CHUNK_BYTES (64 << 10)
#define GZIP_WINDOW (MAX_WBITS + 16)
#define MAPPING_ID 1

/* The string table: these, then a name and a file for each frame. */
enum { EMPTY, CPU, WAIT, WALL, NANOSECONDS, PHP, FIRST_NAME };

typedef struct {
	z_stream zip;
	cbox_text packed;
} writer;

static void compress_packed(writer *out, int flush)
{
	char chunk[CHUNK_BYTES];

	out->zip.next_in = (Bytef *)out->packed.bytes;
	out->zip.avail_in = (uInt)out->packed.size;
	do {
		out->zip.next_out = (Bytef *)chunk;
		out->zip.avail_out = sizeof(chunk);
		deflate(&out->zip, flush);
		cbox_view_print(&(cbox_text){.bytes = chunk, .size = sizeof(chunk) - out->zip.avail_out});
	} while (out->zip.avail_out == 0);
	out->packed.size = 0;
}

static void put(writer *out, const Pprof__Profile *piece)
{
	const size_t size = pprof__profile__get_packed_size(piece);

	if (size >= out->packed.capacity - out->packed.size) {
		cbox_text_grow(&out->packed, size);
	}
	out->packed.size += pprof__profile__pack(piece, (uint8_t *)out->packed.bytes + out->packed.size);
	if (out->packed.size >= CHUNK_BYTES) {
		compress_packed(out, Z_NO_FLUSH);
	}
}

static void put_string(writer *out, cbox_str text)
{
	Pprof__Profile piece = PPROF__PROFILE__INIT;

	piece.string_table = &(ProtobufCBinaryData){text.size, (uint8_t *)text.bytes};
	piece.n_string_table = 1;
	put(out, &piece);
}

/* Readers show the last type, so wall time comes after its two parts. */
static size_t list_types(const cbox_merge *merge, const int64_t **types)
{
	static const int64_t all[] = {CPU, WAIT, WALL};

	if (merge->is_traced) {
		*types = &all[2];
	} else {
		*types = merge->clock == CBOX_CLOCK_WAIT ? &all[1] : all;
	}
	return cbox_merge_has_parts(merge) ? CBOX_COUNT(all) : 1;
}

static void put_header(writer *out, const cbox_merge *merge)
{
	static const char *const strings[FIRST_NAME] = {"", "cpu", "wait", "wall", "nanoseconds", "php"};
	Pprof__Profile piece = PPROF__PROFILE__INIT;
	Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;
	Pprof__Mapping mapping = PPROF__MAPPING__INIT;
	const int64_t *types;
	const size_t count = list_types(merge, &types);

	for (size_t i = 0; i < CBOX_COUNT(strings); i++) {
		put_string(out, cbox_str_of(strings[i]));
	}
	type.unit = NANOSECONDS;
	piece.sample_type = &(Pprof__ValueType *){&type};
	piece.n_sample_type = 1;
	for (size_t i = 0; i < count; i++) {
		type.type = types[i];
		put(out, &piece);
	}

	/* Without this, readers go looking for a binary to take names from. */
	mapping.id = MAPPING_ID;
	mapping.filename = PHP;
	mapping.has_functions = true;
	piece.n_sample_type = 0;
	piece.mapping = &(Pprof__Mapping *){&mapping};
	piece.n_mapping = 1;
	piece.time_nanos = (int64_t)CBOX_MIN(merge->first_ns, INT64_MAX);
	piece.duration_nanos = (int64_t)CBOX_MIN(merge->duration_ns, INT64_MAX);
	piece.period_type = &type;
	piece.period = (int64_t)CBOX_MIN(merge->ticks.period_ns, INT64_MAX);
	put(out, &piece);
}

static void put_frame(writer *out, const cbox_tree *tree, uint32_t frame)
{
	Pprof__Profile piece = PPROF__PROFILE__INIT;
	Pprof__Function function = PPROF__FUNCTION__INIT;
	Pprof__Location location = PPROF__LOCATION__INIT;
	Pprof__Line line = PPROF__LINE__INIT;

	put_string(out, cbox_frame_name(tree, frame));
	put_string(out, cbox_frame_file(tree, frame));
	function.id = location.id = line.function_id = frame + 1;
	function.name = FIRST_NAME + 2 * (int64_t)frame;
	function.filename = function.name + 1;
	function.start_line = line.line = tree->frames[frame].line;
	location.mapping_id = MAPPING_ID;
	location.line = &(Pprof__Line *){&line};
	piece.function = &(Pprof__Function *){&function};
	piece.location = &(Pprof__Location *){&location};
	location.n_line = piece.n_function = piece.n_location = 1;
	put(out, &piece);
}

static void put_sample(writer *out, const cbox_merge *merge, const uint64_t *costs, uint64_t *stack, size_t depth)
{
	int64_t values[] = {[CPU] = (int64_t)costs[CBOX_MERGED_CPU],
			    [WAIT] = (int64_t)costs[CBOX_MERGED_WAIT],
			    [WALL] = (int64_t)cbox_merged_ns(costs)};
	Pprof__Profile piece = PPROF__PROFILE__INIT;
	Pprof__Sample sample = PPROF__SAMPLE__INIT;
	const int64_t *types;

	sample.n_value = list_types(merge, &types);
	sample.value = &values[types[0]];
	sample.location_id = stack;
	sample.n_location_id = depth;
	piece.sample = &(Pprof__Sample *){&sample};
	piece.n_sample = 1;
	put(out, &piece);
}

void cbox_export_pprof(const cbox_merge *merge)
{
	const cbox_tree *tree = &merge->tree;
	uint64_t *stack = cbox_allocate(tree->node_count, sizeof(*stack)); /* Grows down from its end. */
	writer out = {0};
	const int rc = deflateInit2(&out.zip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY);

	cbox_need(rc != Z_OK ? NULL : &out);
	put_header(&out, merge);
	for (uint32_t frame = 0; frame < tree->frame_count; frame++) {
		put_frame(&out, tree, frame);
	}
	for (uint32_t i = 1; i < tree->node_count && !ferror(stdout); i++) {
		const uint32_t node = merge->outline.order[i];
		const uint32_t depth = merge->outline.depths[node];
		uint64_t *innermost = &stack[tree->node_count - depth];

		*innermost = tree->nodes[node].frame + 1;
		if (cbox_merged_ns(cbox_merged_costs(merge, node)) > 0) {
			put_sample(&out, merge, cbox_merged_costs(merge, node), innermost, depth);
		}
	}
	compress_packed(&out, Z_FINISH);
	deflateEnd(&out.zip);
	cbox_text_free(&out.packed);
	free(stack);
}
