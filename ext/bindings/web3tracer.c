#include "web3tracer.h"

#include "ext/attempt.h"
#include "ext/bindings/arrays.h"
#include "ext/globals.h"
#include "ext/tracer/observer.h"
#include "spool/callgrind.h"
#include "spool/graph.h"

PHP_FUNCTION(web3tracer_enable)
{
	HashTable *options = (HashTable *)&zend_empty_array;
	cbox_tracer *tracer = &CBOX_G(tracer);

	ZEND_PARSE_PARAMETERS_START(0, 1)
	Z_PARAM_OPTIONAL
	Z_PARAM_ARRAY_HT(options)
	ZEND_PARSE_PARAMETERS_END();

	zval *option = zend_hash_find_deref(options, CBOX_KEY("separateCompileFunc"));
	const bool separates_compiling = option != NULL && zend_is_true(option);

	if (cbox_tracer_obstacle() != NULL) {
		php_error_docref(NULL, E_WARNING, "Cannot trace, since %s", cbox_tracer_obstacle());
	} else if (tracer->requested != NULL) {
		return;
	} else if ((tracer->requested = cbox_tracer_start()) == NULL) {
		php_error_docref(NULL, E_WARNING, "Cannot trace, since there is not enough memory");
	} else {
		tracer->requested->separates_compiling = separates_compiling;
	}
}

typedef struct {
	cbox_trace *trace;
	cbox_graph graph;
	const zend_string *path; /* NULL for the array. */
	char *text;		 /* The file's. */
	zval *result;
} output;

/* Copying this is quicker than adding its keys each time. */
static zval blank_stats(void)
{
	zend_string *keys[] = {CBOX_KEY("time"), CBOX_KEY("mmax"), CBOX_KEY("mall"),
			       CBOX_KEY("mfre"), CBOX_KEY("mvar"), CBOX_KEY("calls")};
	zval stats;

	_Static_assert(CBOX_COUNT(keys) == CBOX_TRACE_EVENTS + 1, "the events, then the calls");
	array_init(&stats);
	for (size_t i = 0; i < CBOX_COUNT(keys); i++) {
		cbox_put_null(&stats, keys[i]);
	}
	return stats;
}

static void put_stats(zval *array, const zval *blank, const uint64_t *costs, uint64_t calls)
{
	zval stats;

	ZVAL_ARR(&stats, zend_array_dup(Z_ARRVAL_P(blank)));
	for (size_t i = 0; i <= CBOX_TRACE_EVENTS; i++) {
		ZVAL_DOUBLE(&Z_ARRVAL(stats)->arData[i].val,
			    (double)(i < CBOX_TRACE_EVENTS ? cbox_event_cost(&cbox_trace_events[i], costs) : calls));
	}
	cbox_put(array, CBOX_KEY("stats"), &stats);
}

/* `names` has those made so far, by vertex. Two are equal only if they were cut, and the later one then wins. */
static zval put_vertex(zval *array, const cbox_tree *tree, zend_string **names, uint32_t vertex)
{
	cbox_str parts[3];
	zval item;

	if (names[vertex] == NULL) {
		cbox_vertex_name(tree, vertex, parts);
		names[vertex] = zend_string_concat3(parts[0].bytes, parts[0].size, parts[1].bytes, parts[1].size,
						    parts[2].bytes, parts[2].size);
	}
	array_init(&item);
	zend_hash_update(Z_ARRVAL_P(array), names[vertex], &item);
	return item;
}

static void return_array(const output *out)
{
	const cbox_graph *graph = &out->graph;
	const cbox_tree *tree = &out->trace->tree;
	zend_string **names = ecalloc(graph->root, sizeof(zend_string *));
	zval blank = blank_stats();

	array_init_size(out->result, tree->frame_count);
	for (uint32_t vertex = 0; vertex < graph->root; vertex++) {
		const cbox_edge *edge = &graph->edges[graph->first_edges[vertex]];
		const cbox_edge *end = &graph->edges[graph->first_edges[vertex + 1]];

		if (graph->calls[vertex] == 0) {
			continue;
		}
		zval function = put_vertex(out->result, tree, names, vertex);
		if (!CBOX_VERTEX_IS_CYCLE(vertex)) {
			put_stats(&function, &blank, cbox_graph_self(graph, vertex), graph->calls[vertex]);
		}
		if (edge == end) {
			continue;
		}
		for (zval callees = PUT_ARRAY(&function, "callees", (uint32_t)(end - edge)); edge < end; edge++) {
			zval callee = put_vertex(&callees, tree, names, edge->callee);

			put_stats(&callee, &blank, edge->costs, edge->calls);
		}
	}

	for (uint32_t vertex = 0; vertex < graph->root; vertex++) {
		zend_tmp_string_release(names[vertex]);
	}
	efree(names);
	zval_ptr_dtor(&blank);
}

/* Through PHP's streams, so that open_basedir holds and php://stdout works. */
static bool write_file(output *out)
{
	const cbox_callgrind_header header = {CBOX_TEXT_GET(CBOX_G(stamp).script), cbox_trace_events, CBOX_TRACE_EVENTS,
					      CBOX_COST_CALLS};
	size_t size = 0;
	FILE *memory = open_memstream(&out->text, &size);

	if (memory == NULL) {
		return false;
	}
	const int rc = cbox_callgrind_write(memory, &out->trace->tree, &header);
	if (fclose(memory) != 0 || rc < 0 || ZSTR_LEN(out->path) == 0 || zend_str_has_nul_byte(out->path)) {
		return false;
	}

	php_stream *stream = php_stream_open_wrapper(ZSTR_VAL(out->path), "wb", 0, NULL);
	if (stream == NULL) {
		return false;
	}
	stream->flags |= PHP_STREAM_FLAG_SUPPRESS_ERRORS;

	const bool is_written = php_stream_write(stream, out->text, size) == (ssize_t)size;
	return php_stream_close(stream) == 0 && is_written;
}

static void deliver(void *argument)
{
	output *out = argument;

	if (out->path != NULL) {
		ZVAL_LONG(out->result, write_file(out) ? CBOX_WEB3_OK : CBOX_WEB3_ERROR_WRITE);
	} else if (cbox_graph_make(&out->trace->tree, CBOX_COST_CALLS, &out->graph) == 0) {
		return_array(out);
	} else {
		ZVAL_LONG(out->result, CBOX_WEB3_ERROR_WRITE);
	}
}

/* Both (string $path, int $format) and (int $format, string $path). */
PHP_FUNCTION(web3tracer_disable)
{
	zend_string *texts[2] = {NULL, NULL};
	zend_long numbers[2] = {CBOX_WEB3_OUTPUT_PROCESSED, CBOX_WEB3_OUTPUT_CALLGRIND};
	bool no_second = true;

	ZEND_PARSE_PARAMETERS_START(0, 2)
	Z_PARAM_OPTIONAL
	Z_PARAM_STR_OR_LONG(texts[0], numbers[0])
	Z_PARAM_STR_OR_LONG_OR_NULL(texts[1], numbers[1], no_second)
	ZEND_PARSE_PARAMETERS_END();

	output out = {.trace = CBOX_G(tracer).requested, .result = return_value};
	if (out.trace == NULL) {
		RETURN_LONG(CBOX_WEB3_ERROR_NOT_ENABLED);
	}

	const bool is_nested = cbox_trace_is_nested(out.trace);
	CBOX_G(tracer).requested = NULL;
	cbox_tracer_stop(out.trace);

	zend_long format = numbers[0];
	if (texts[0] != NULL) {
		format = no_second ? CBOX_WEB3_OUTPUT_CALLGRIND : (texts[1] == NULL ? numbers[1] : 0);
	}
	if (format == CBOX_WEB3_OUTPUT_CALLGRIND) {
		out.path = texts[0] != NULL ? texts[0] : (texts[1] != NULL ? texts[1] : ZSTR_EMPTY_ALLOC());
	}

	bool returned = true;
	if (is_nested) {
		RETVAL_LONG(CBOX_WEB3_ERROR_NESTING);
	} else if (format != CBOX_WEB3_OUTPUT_CALLGRIND && format != CBOX_WEB3_OUTPUT_PROCESSED) {
		RETVAL_LONG(CBOX_WEB3_ERROR_UNKNOWN_OUTPUT_FORMAT);
	} else {
		returned = cbox_attempt(deliver, &out);
	}

	/* Also if the array passed memory_limit: a worker would keep this memory. */
	free(out.text);
	cbox_graph_free(&out.graph);
	cbox_trace_free(out.trace);
	if (!returned) {
		zend_bailout();
	}
}

PHP_FUNCTION(web3tracer_tag)
{
	zend_string *name;

	ZEND_PARSE_PARAMETERS_START(1, 1)
	Z_PARAM_STR(name)
	ZEND_PARSE_PARAMETERS_END();

	cbox_observer_tag(EX(prev_execute_data), &(cbox_str){ZSTR_VAL(name), ZSTR_LEN(name)});
}

PHP_FUNCTION(web3tracer_endTag)
{
	ZEND_PARSE_PARAMETERS_NONE();
	cbox_observer_tag(EX(prev_execute_data), NULL);
}
