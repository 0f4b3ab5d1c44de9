#include "trace.h"

#include <stdatomic.h>
#include <sys/mman.h>

#define MAX_FRAMES 65536
#define FIRST_DEPTH 32
#define MAIN_NODE 1
#define CALIBRATION_CALLS 32
#define CALIBRATION_ROUNDS 4
#define SHORTCUT_BITS 11
#define SHORTCUTS_SIZE (sizeof(cbox_shortcut) << SHORTCUT_BITS)
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)
#define MAX_SPARE_NODES 32768

static cbox_trace *_Atomic spare;

/* The frames that every trace starts with. */
enum { MAIN_FRAME, FOLDED_FRAME, OTHER_FRAME };

/* After the rows of the nodes comes one for each frame, for the calls that the tree has no room for. */
static size_t rows_size(const cbox_trace *trace)
{
	return ((size_t)trace->max_nodes + MAX_FRAMES) * sizeof(cbox_row);
}

static bool is_folded(const cbox_trace *trace, const void *in_row)
{
	return (uintptr_t)in_row >= (uintptr_t)&trace->rows[trace->max_nodes];
}

static cbox_call_stack make_stack(cbox_row *row)
{
	cbox_activation *items = pemalloc(FIRST_DEPTH * sizeof(*items), true);

	items[0] = (cbox_activation){row, 0, 0};
	return (cbox_call_stack){items, items + FIRST_DEPTH - 1, items};
}

static void make_room(cbox_call_stack *stack)
{
	const size_t count = (size_t)(stack->last - stack->items) + 1;

	if (stack->top == stack->last) {
		stack->items = safe_perealloc(stack->items, 2 * count, sizeof(*stack->items), 0, true);
		stack->top = stack->items + count - 1;
		stack->last = stack->items + 2 * count - 1;
	}
}

static void end_stack(const cbox_call_stack *stack)
{
	for (const cbox_activation *call = stack->items; call <= stack->top; call++) {
		cbox_activation_settle(call);
	}
	pefree(stack->items, true);
}

static void end_suspended_stack(zval *item)
{
	if (Z_PTR_P(item) != NULL) {
		end_stack(Z_PTR_P(item));
		pefree(Z_PTR_P(item), true);
	}
}

static uint32_t add_frame(cbox_trace *trace, const cbox_function_name *name)
{
	const uint32_t frame = cbox_builder_frame(trace->builder, name->name, name->file, name->line);

	return frame != CBOX_TREE_FULL ? frame : OTHER_FRAME;
}

static zend_always_inline void push_row(cbox_trace *trace, cbox_row *row, uintptr_t owner)
{
	/* A folded row has many callers, so what follows it says nothing about one that has a single caller. */
	if (!is_folded(trace, trace->guess) || is_folded(trace, row)) {
		*trace->guess = row;
	}
	cbox_trace_push(trace, row, owner);
}

static cbox_row *push_frame(cbox_trace *trace, uint32_t frame, uintptr_t owner)
{
	const cbox_row *parent = trace->stack.top->row;
	const uint32_t node = is_folded(trace, parent)
				      ? CBOX_TREE_FULL
				      : cbox_builder_child(trace->builder, (uint32_t)(parent - trace->rows), frame);
	cbox_row *row = &trace->rows[node != CBOX_TREE_FULL ? node : trace->max_nodes + frame];

	make_room(&trace->stack);
	push_row(trace, row, owner);
	return row;
}

/* The time since the last event was ours. */
static void skip_time(cbox_trace *trace)
{
	trace->last.ticks = cbox_gauges_ticks(trace->use_tsc);
}

void cbox_trace_enter_named(cbox_trace *trace, uintptr_t owner, const cbox_function_name *name)
{
	cbox_trace_charge(trace);
	push_frame(trace, add_frame(trace, name), owner);
	skip_time(trace);
}

static uint32_t learn_function(cbox_trace *trace, const zend_execute_data *frame, zend_ulong index)
{
	cbox_function_name name;
	zval known;

	/* A file that is compiled again and again gives its closures new keys each time. */
	if (zend_hash_num_elements(&trace->frames) == 2 * MAX_FRAMES) {
		zend_hash_clean(&trace->frames);
	}
	cbox_name_function(&name, frame->func);
	ZVAL_LONG(&known, add_frame(trace, &name));
	zend_hash_index_add_new(&trace->frames, index, &known);
	return (uint32_t)Z_LVAL(known);
}

static zend_never_inline void enter_by_frame(cbox_trace *trace, const zend_execute_data *frame, uint64_t key,
					     cbox_shortcut *shortcut)
{
	/* The table goes by the low bits, which in an address are all alike. */
	const zend_ulong index = __builtin_bswap64(key * GOLDEN_RATIO);
	const zval *known = zend_hash_index_find(&trace->frames, index);

	shortcut->caller = trace->stack.top->row;
	shortcut->callee =
		push_frame(trace, known != NULL ? (uint32_t)Z_LVAL_P(known) : learn_function(trace, frame, index),
			   (uintptr_t)frame);
	shortcut->callee->key = key;
	if (known == NULL) {
		skip_time(trace);
	}
}

void cbox_trace_enter_slowly(cbox_trace *trace, const zend_execute_data *frame, uint64_t key)
{
	const cbox_row *caller = trace->stack.top->row;
	cbox_shortcut *shortcut = &trace->shortcuts[(key + (uintptr_t)caller) * GOLDEN_RATIO >> (64 - SHORTCUT_BITS)];

	if (shortcut->caller == caller && shortcut->callee->key == key && trace->stack.top != trace->stack.last) {
		push_row(trace, shortcut->callee, (uintptr_t)frame);
	} else {
		enter_by_frame(trace, frame, key, shortcut);
	}
}

void cbox_trace_leave_slowly(cbox_trace *trace, uintptr_t owner)
{
	const cbox_activation *call = trace->stack.top;

	while (call != trace->stack.items && call->owner != owner && call->owner != CBOX_TAG_OWNER(owner)) {
		call--;
	}
	if (call == trace->stack.items) {
		return;
	}
	/* That was its tag. */
	if (call[-1].owner == owner) {
		call--;
	}
	while (trace->stack.top >= call) {
		cbox_trace_pop(trace);
	}
}

bool cbox_trace_is_nested(const cbox_trace *trace)
{
	for (const cbox_activation *call = trace->stack.top; call != trace->stack.items; call--) {
		if (call->owner != CBOX_TAG_OWNER(call->owner)) {
			return true;
		}
	}
	return false;
}

void cbox_trace_switch_fiber(cbox_trace *trace, const zend_fiber_context *from, const zend_fiber_context *to)
{
	cbox_trace_charge(trace);

	const zend_ulong to_index = (uintptr_t)to / sizeof(void *);
	zval *saved = zend_hash_index_find(&trace->suspended, to_index);
	const cbox_call_stack left = trace->stack;

	if (saved != NULL) {
		trace->stack = *(cbox_call_stack *)Z_PTR_P(saved);
		pefree(Z_PTR_P(saved), true);
		Z_PTR_P(saved) = NULL;
		zend_hash_index_del(&trace->suspended, to_index);
	} else {
		/* One that is older than the trace was not started by the call that now gives way to it. */
		trace->stack =
			make_stack(to->status == ZEND_FIBER_STATUS_INIT ? left.top->row : &trace->rows[MAIN_NODE]);
	}

	if (from->status == ZEND_FIBER_STATUS_DEAD) {
		end_stack(&left);
	} else {
		zend_hash_index_update_mem(&trace->suspended, (uintptr_t)from / sizeof(void *), (void *)&left,
					   sizeof(left));
	}
	trace->guess = &trace->stack.top->row->first_call;
	skip_time(trace);
}

/* Times the hot path on a row of its own. The quickest round is the one that nothing interrupted. */
static void calibrate(cbox_trace *trace)
{
	cbox_row row = {.key = 1, .next_call = &row};
	const zend_execute_data frame = {0};

	trace->overhead = UINT64_MAX;
	trace->guess = &row.next_call;
	for (int round = 0; round < CALIBRATION_ROUNDS; round++) {
		skip_time(trace);

		const uint64_t before = trace->last.ticks;
		for (int call = 0; call < CALIBRATION_CALLS; call++) {
			cbox_trace_enter(trace, &frame, row.key);
			cbox_trace_leave(trace, (uintptr_t)&frame);
		}
		trace->overhead = MIN(trace->overhead, trace->last.ticks - before);
	}
	trace->guess = &trace->stack.top->row->first_call;
}

static void destroy(cbox_trace *trace)
{
	if (trace != NULL) {
		if (trace->rows != NULL) {
			munmap(trace->rows, rows_size(trace));
		}
		cbox_builder_destroy(trace->builder);
		zend_hash_destroy(&trace->frames);
		pefree(trace->shortcuts, true);
		pefree(trace, true);
	}
}

static cbox_trace *create(uint32_t max_nodes)
{
	cbox_trace *trace = pecalloc(1, sizeof(*trace), true);

	trace->max_nodes = max_nodes;
	trace->shortcuts = pecalloc(1, SHORTCUTS_SIZE, true);
	zend_hash_init(&trace->frames, 256, NULL, NULL, true);
	trace->builder = cbox_builder_create(MAX_FRAMES, max_nodes, 0);
	void *rows = mmap(NULL, rows_size(trace), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
			  -1, 0);
	trace->rows = rows != MAP_FAILED ? rows : NULL;
	if (trace->builder == NULL || trace->rows == NULL) {
		destroy(trace);
		return NULL;
	}
	madvise(rows, rows_size(trace), MADV_NOHUGEPAGE);
	return trace;
}

cbox_trace *cbox_trace_start(uint32_t max_nodes, cbox_str script)
{
	cbox_trace *trace = atomic_exchange(&spare, NULL);

	if (trace == NULL || trace->max_nodes != max_nodes) {
		destroy(trace);
		if ((trace = create(max_nodes)) == NULL) {
			return NULL;
		}
	}

	cbox_builder_frame(trace->builder, CBOX_LITERAL("{main}"), cbox_str_cut(script, CBOX_MAX_FILE), 1);
	cbox_builder_frame(trace->builder, CBOX_LITERAL("<folded>"), CBOX_LITERAL(""), 0);
	cbox_builder_frame(trace->builder, CBOX_LITERAL("<other functions>"), CBOX_LITERAL(""), 0);
	cbox_builder_child(trace->builder, 0, MAIN_FRAME);
	zend_hash_init(&trace->suspended, 8, NULL, end_suspended_stack, true);

	cbox_row *main = &trace->rows[MAIN_NODE];
	trace->stack = make_stack(main);
	trace->use_tsc = cbox_tsc_is_trusted();
	trace->counters = trace->use_tsc ? cbox_heap_counters_find() : NULL;
	calibrate(trace);

	*main = (cbox_row){.costs[CBOX_COST_CALLS] = 1};
	trace->stack.top->net_bytes = 0;
	trace->first_ns = cbox_clock_ns(CLOCK_MONOTONIC);
	skip_time(trace);
	trace->first_ticks = trace->last.ticks;
	return trace;
}

static void end_calls(cbox_trace *trace)
{
	if (trace->stack.items != NULL) {
		end_stack(&trace->stack);
		zend_hash_destroy(&trace->suspended);
		trace->stack = (cbox_call_stack){0};
	}
}

static void append(cbox_tree *tree, cbox_node node, const uint64_t *costs)
{
	((cbox_node *)tree->nodes)[tree->node_count++] = node;
	memmove((uint64_t *)tree->costs + tree->cost_count, costs, CBOX_TRACE_WIDTH * sizeof(*costs));
	tree->cost_count += CBOX_TRACE_WIDTH;
}

static void gather(cbox_trace *trace)
{
	const uint64_t one_call[CBOX_TRACE_WIDTH] = {[CBOX_COST_CALLS] = 1};
	const cbox_tree built = cbox_builder_tree(trace->builder);
	const size_t room = (size_t)built.node_count + built.frame_count + 1;
	cbox_tree *tree = &trace->tree;

	*tree = built;
	tree->nodes = safe_pemalloc(room, sizeof(cbox_node), 0, true);
	/* The costs are packed over their own rows, which are wider, and so are read before they are reached. */
	tree->costs = (const uint64_t *)trace->rows;
	tree->node_count = 0;
	for (uint32_t node = 0; node < built.node_count; node++) {
		append(tree, built.nodes[node], trace->rows[node].costs);
	}

	for (uint32_t frame = 0; built.node_count == trace->max_nodes && frame < built.frame_count; frame++) {
		const cbox_row *row = &trace->rows[trace->max_nodes + frame];

		if (row->costs[CBOX_COST_CALLS] == 0) {
			continue;
		}
		if (tree->node_count == built.node_count) {
			trace->totals.flags |= CBOX_TRACE_FOLDED;
			append(tree, (cbox_node){MAIN_NODE, FOLDED_FRAME}, one_call);
		}
		append(tree, (cbox_node){built.node_count, frame}, row->costs);
	}
}

/* Half of a call's overhead falls between its own two readings of the clock, and half on its caller. */
static void convert_times(const cbox_trace *trace, double ns_per_tick)
{
	const cbox_tree *tree = &trace->tree;
	uint64_t(*costs)[CBOX_TRACE_WIDTH] = (void *)tree->costs;

	for (uint32_t node = tree->node_count - 1; node >= MAIN_NODE; node--) {
		const uint64_t half =
			costs[node][CBOX_COST_CALLS] * trace->overhead / (2 * (uint64_t)CALIBRATION_CALLS);
		uint64_t *outer = &costs[tree->nodes[node].parent][CBOX_COST_TIME_NS];
		/* Signed, since the TSC of another CPU can be a little behind. */
		const int64_t ticks = (int64_t)(costs[node][CBOX_COST_TIME_NS] - half);

		costs[node][CBOX_COST_TIME_NS] = (uint64_t)((double)MAX(ticks, 0) * ns_per_tick);
		*outer -= node != MAIN_NODE ? half : 0;
	}
}

void cbox_trace_stop(cbox_trace *trace)
{
	cbox_trace_charge(trace);
	trace->duration_ns = cbox_clock_ns(CLOCK_MONOTONIC) - trace->first_ns;
	end_calls(trace);
	gather(trace);

	const double ns_per_tick =
		trace->use_tsc ? (double)trace->duration_ns / (double)MAX(trace->last.ticks - trace->first_ticks, 1)
			       : 1;
	convert_times(trace, ns_per_tick);
	trace->totals.flags |= trace->use_tsc ? CBOX_TRACE_TSC : 0;
	trace->totals.overhead_ps = (uint64_t)((double)trace->overhead * ns_per_tick * 1000 / CALIBRATION_CALLS);
}

void cbox_trace_free(cbox_trace *trace)
{
	if (trace == NULL) {
		return;
	}
	end_calls(trace);
	pefree((void *)trace->tree.nodes, true);

	const uint32_t node_count = cbox_builder_tree(trace->builder).node_count;
	if (node_count >= MIN(MAX_SPARE_NODES, trace->max_nodes)) {
		destroy(trace);
		return;
	}
	memset(trace->rows, 0, node_count * sizeof(*trace->rows));
	memset(trace->shortcuts, 0, SHORTCUTS_SIZE);
	cbox_builder_reset(trace->builder);
	zend_hash_clean(&trace->frames);
	*trace = (cbox_trace){.builder = trace->builder,
			      .rows = trace->rows,
			      .max_nodes = trace->max_nodes,
			      .shortcuts = trace->shortcuts,
			      .frames = trace->frames};
	destroy(atomic_exchange(&spare, trace));
}

void cbox_trace_free_spare(void)
{
	destroy(atomic_exchange(&spare, NULL));
}
