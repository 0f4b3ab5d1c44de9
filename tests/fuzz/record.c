/*
 * Records, past their checksum: decoding, the OTLP event, the views, the graph and the exports.
 *
 * An input that starts with the magic is a file, whose length and checksum are put right. Any other is a recipe for a
 * profile, trace or capture: changing bytes in a file hardly ever makes its tree grow.
 */
#include <stdlib.h>
#include <zlib.h>

#include "cbox-drain/exports/pprof.pb-c.h"
#include "exports/formats.h"
#include "fuzz.h"
#include "otlp/batch.h"
#include "recipe.h"
#include "spool/packing.h"

#define PPROF_BYTES (16 << 20)

static cbox_text seal(cbox_str input)
{
	cbox_header *header = memcpy(cbox_allocate(input.size, 1), input.bytes, input.size);

	if (input.size >= sizeof(*header)) {
		header->length = (uint32_t)input.size;
		header->checksum = 0;
		header->checksum = (uint32_t)crc32_z(0, (const Bytef *)header, input.size);
	}
	return (cbox_text){(char *)header, input.size, input.size};
}

/* What was decoded can be written, and comes back the same. */
static void require_round_trip(const cbox_record *record)
{
	cbox_text first = record_encode(record);
	const char *problem;
	cbox_record again;

	require(cbox_record_decode(first.bytes, first.size, &again, &problem) == 0);
	cbox_text second = record_encode(&again);
	require(cbox_str_equals(cbox_text_str(&first), cbox_text_str(&second)));
	cbox_text_free(&first);
	cbox_text_free(&second);
}

static void require_event(const cbox_record *record)
{
	cbox_batch batch = {.with_stacks = true};

	require(cbox_batch_add(&batch, record));
	require(require_otlp_logs(cbox_batch_finish(&batch)) == 1);
	cbox_batch_free(&batch);
}

/* Takes away vertices that nothing calls, until none is left: a loop would stay. */
static void require_no_loop(const cbox_graph *graph)
{
	uint32_t *callers = cbox_allocate((size_t)graph->root + 1, sizeof(*callers));
	uint32_t *queue = cbox_allocate((size_t)graph->root + 1, sizeof(*queue));
	uint32_t edges_left = graph->first_edges[graph->root + 1];
	uint32_t count = 1;

	for (uint32_t i = 0; i < edges_left; i++) {
		callers[graph->edges[i].callee]++;
	}
	queue[0] = graph->root;
	for (uint32_t at = 0; at < count; at++) {
		for (uint32_t i = graph->first_edges[queue[at]]; i < graph->first_edges[queue[at] + 1]; i++) {
			edges_left--;
			if (--callers[graph->edges[i].callee] == 0) {
				queue[count++] = graph->edges[i].callee;
			}
		}
	}
	require(edges_left == 0);
	free(callers);
	free(queue);
}

/* What flows into a function is its own cost plus what flows out, and all of it flows out of the root. */
static void require_graph(const cbox_tree *tree, unsigned calls_column)
{
	cbox_graph graph;

	require(cbox_graph_make(tree, calls_column, &graph) == 0);
	require_no_loop(&graph);
	for (unsigned column = 0; column < graph.width; column++) {
		uint64_t total = 0;

		for (uint32_t node = 0; node < tree->node_count; node++) {
			total += cbox_node_cost(tree, node, column);
		}
		require(cbox_graph_inclusive(&graph, graph.root)[column] == total);

		for (uint32_t vertex = 0; vertex <= graph.root; vertex++) {
			uint64_t out = cbox_graph_self(&graph, vertex)[column];

			for (uint32_t i = graph.first_edges[vertex]; i < graph.first_edges[vertex + 1]; i++) {
				out += graph.edges[i].costs[column];
			}
			require(cbox_graph_inclusive(&graph, vertex)[column] == out);
		}
	}
	cbox_graph_free(&graph);
}

static void require_folded(cbox_str out, const cbox_merge *merge)
{
	uint64_t total = 0;

	require_printable(out);
	while (out.size > 0) {
		const cbox_str line = take_until(&out, '\n');
		const char *space = memrchr(line.bytes, ' ', line.size);

		require(space != NULL);
		total += strtoull(space, NULL, 10);
	}
	require(total == merge->total_ns);
}

static void require_pprof(cbox_str out, const cbox_merge *merge)
{
	static uint8_t plain[PPROF_BYTES];
	z_stream stream = {
		.next_in = (Bytef *)out.bytes, .avail_in = (uInt)out.size, .next_out = plain, .avail_out = PPROF_BYTES};
	uint64_t total = 0;

	require(inflateInit2(&stream, MAX_WBITS + 16) == Z_OK && inflate(&stream, Z_FINISH) == Z_STREAM_END);
	inflateEnd(&stream);

	Pprof__Profile *profile = pprof__profile__unpack(NULL, stream.total_out, plain);
	require(profile != NULL);
	for (size_t i = 0; i < profile->n_sample; i++) {
		const Pprof__Sample *sample = profile->sample[i];

		require(sample->n_value == profile->n_sample_type && sample->n_value > 0);
		/* Readers show the last type unless they are told otherwise. */
		total += (uint64_t)sample->value[sample->n_value - 1];
		for (size_t at = 0; at < sample->n_location_id; at++) {
			require(sample->location_id[at] - 1 < profile->n_location);
		}
	}
	require(total == merge->total_ns);
	pprof__profile__free_unpacked(profile, NULL);
}

static void require_callgrind(cbox_str out, const cbox_merge *merge)
{
	(void)merge;
	require_printable(out);
}

static void require_flame_graph(cbox_str out, const cbox_merge *merge)
{
	(void)merge;
	require(require_svg(out) == 1);
}

/* One format for each input, chosen by the record's time. */
static void require_export(const cbox_record *record)
{
	static const struct {
		void (*write)(const cbox_merge *merge);
		void (*check)(cbox_str out, const cbox_merge *merge);
	} formats[] = {
		{cbox_export_folded, require_folded},
		{cbox_export_pprof, require_pprof},
		{cbox_export_callgrind, require_callgrind},
		{cbox_export_svg, require_flame_graph},
	};
	const size_t format = record->time_ns % CBOX_COUNT(formats);
	cbox_merge merge;

	cbox_merge_start(&merge, CBOX_CLOCK_WALL, record->time_ns & 4 ? 3 : UINT32_MAX);
	if (cbox_merge_add(&merge, record) && (!(record->time_ns & 8) || cbox_merge_add(&merge, record)) &&
	    merge.total_ns > 0) {
		cbox_merge_finish(&merge);
		formats[format].write(&merge);
		formats[format].check(take_stdout(), &merge);
	}
	cbox_merge_free(&merge);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	(void)argc, (void)argv;
	fuzz_start();
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const cbox_str input = {(const char *)data, size};
	const bool is_file = cbox_str_starts_with(input, CBOX_LITERAL(CBOX_RECORD_MAGIC));
	cbox_text file = is_file ? seal(input) : record_grow(input, 0);
	const char *problem = NULL;
	cbox_record record;

	cbox_buffer buffer = {0};
	require(cbox_buffer_reserve(&buffer, file.size) == 0);
	memcpy(buffer.bytes, file.bytes, file.size);
	if (cbox_record_unpack(&buffer, file.size, &record, &problem) < 0) {
		require(problem != NULL);
	} else {
		require_round_trip(&record);
		require_presentable(&record);
		if (cbox_kind_is_delivered(record.kind)) {
			require_event(&record);
		}
		if (cbox_kind_has_call_tree(record.kind) && record.tree.node_count > 1) {
			require_graph(&record.tree,
				      cbox_kind_is_traced(record.kind) ? CBOX_COST_CALLS : CBOX_NO_CALLS_COLUMN);
			require_export(&record);
		}
	}
	free(buffer.bytes);
	cbox_text_free(&file);
	return 0;
}
