/*
 * One trace: a call tree that is told of every entry and exit. What passes
 * between two such events is the own cost of the innermost call. None of its
 * memory is PHP's, so it changes nothing that it measures.
 */
#ifndef CBOX_TRACE_H
#define CBOX_TRACE_H

#include <php.h>
#include <zend_fibers.h>

#include "ext/tracer/gauges.h"
#include "ext/tracer/names.h"
#include "spool/tree_builder.h"

#define CBOX_TAG_OWNER(frame) ((uintptr_t)(frame) | 1)

/* A node of the tree, as the hot path wants it: one cache line. */
typedef struct cbox_row cbox_row;
struct cbox_row {
	uint64_t key; /* Of its function: see names.h. */
	/* Programs repeat themselves, so these guess the next call: the first that it made, and the one after it. */
	cbox_row *first_call;
	cbox_row *next_call;
	uint64_t costs[CBOX_TRACE_WIDTH];
};

/* Remembers a call that was guessed wrongly. It holds if the caller, and the callee's key, are the same. */
typedef struct {
	const cbox_row *caller;
	cbox_row *callee;
} cbox_shortcut;

/* A call in progress. */
typedef struct {
	cbox_row *row;
	uintptr_t owner; /* Its frame or, for a tag, CBOX_TAG_OWNER() of its function's. */
	int64_t net_bytes;
} cbox_activation;

/* Each fiber has one. Its first item is the call that started the fiber, or {main}, and never ends. */
typedef struct {
	cbox_activation *top;
	cbox_activation *last;
	cbox_activation *items;
} cbox_call_stack;

typedef struct cbox_trace cbox_trace;
struct cbox_trace {
	cbox_call_stack stack;
	cbox_row **guess;
	cbox_gauges last; /* As of the last event. */
	/* NULL unless these and the TSC can be read directly. */
	const cbox_heap_counters *counters;
	cbox_trace *next; /* Another that is running. */

	bool use_tsc;
	bool separates_compiling;
	cbox_builder *builder;
	cbox_row *rows; /* By node. */
	uint32_t max_nodes;
	cbox_shortcut *shortcuts;
	HashTable frames;    /* By key. */
	HashTable suspended; /* The other fibers' stacks, by context. */
	uint64_t first_ticks;
	int64_t first_ns;
	uint64_t overhead; /* Our own ticks in one round of calibrating. */

	/* After cbox_trace_stop(). */
	cbox_trace_totals totals;
	int64_t duration_ns;
	cbox_tree tree;
};

/* Its root is {main}. NULL if there is no memory. */
cbox_trace *cbox_trace_start(uint32_t max_nodes, cbox_str script);

/* Ends the calls that are open, and makes `tree`. */
void cbox_trace_stop(cbox_trace *trace);

/* Accepts NULL. The memory of one small trace is kept for the next, which then takes no page faults. */
void cbox_trace_free(cbox_trace *trace);

void cbox_trace_free_spare(void);

/* For a call that is not seen often, and has no key. */
void cbox_trace_enter_named(cbox_trace *trace, uintptr_t owner, const cbox_function_name *name);

/* The slow parts of the two functions below. */
void cbox_trace_enter_slowly(cbox_trace *trace, const zend_execute_data *frame, uint64_t key);
void cbox_trace_leave_slowly(cbox_trace *trace, uintptr_t owner);

/* True if a call that began after the trace did is still going on. Tags do not count. */
bool cbox_trace_is_nested(const cbox_trace *trace);

void cbox_trace_switch_fiber(cbox_trace *trace, const zend_fiber_context *from, const zend_fiber_context *to);

static zend_always_inline cbox_gauges cbox_trace_read(const cbox_trace *trace)
{
	if (EXPECTED(trace->counters != NULL)) {
		return (cbox_gauges){cbox_gauges_ticks(true), trace->counters->usage, trace->counters->peak};
	}
	return cbox_gauges_read(trace->use_tsc);
}

static zend_always_inline void cbox_trace_charge(cbox_trace *trace)
{
	const cbox_gauges now = cbox_trace_read(trace);
	cbox_activation *top = trace->stack.top;

	top->row->costs[CBOX_COST_TIME_NS] += now.ticks - trace->last.ticks;
	top->net_bytes += (int64_t)(now.usage - trace->last.usage);
	/* Not just a difference: memory_reset_peak_usage() lowers it. */
	if (UNEXPECTED(now.peak != trace->last.peak)) {
		top->row->costs[CBOX_COST_PEAK_BYTES] += MAX(now.peak, trace->last.peak) - trace->last.peak;
		trace->last.peak = now.peak;
	}
	trace->last.ticks = now.ticks;
	trace->last.usage = now.usage;
}

static zend_always_inline void cbox_trace_push(cbox_trace *trace, cbox_row *row, uintptr_t owner)
{
	row->costs[CBOX_COST_CALLS]++;
	*++trace->stack.top = (cbox_activation){row, owner, 0};
	trace->guess = &row->first_call;
}

static zend_always_inline void cbox_activation_settle(const cbox_activation *call)
{
	if (call->net_bytes != 0) {
		call->row->costs[call->net_bytes > 0 ? CBOX_COST_ALLOCATED_BYTES : CBOX_COST_FREED_BYTES] +=
			(uint64_t)llabs(call->net_bytes);
	}
}

static zend_always_inline void cbox_trace_pop(cbox_trace *trace)
{
	const cbox_activation *ended = trace->stack.top--;

	cbox_activation_settle(ended);
	trace->guess = &ended->row->next_call;
}

static zend_always_inline void cbox_trace_enter(cbox_trace *trace, const zend_execute_data *frame, uint64_t key)
{
	cbox_trace_charge(trace);

	cbox_row *row = *trace->guess;
	if (EXPECTED(row != NULL && row->key == key && trace->stack.top != trace->stack.last)) {
		cbox_trace_push(trace, row, (uintptr_t)frame);
	} else {
		cbox_trace_enter_slowly(trace, frame, key);
	}
}

/*
 * Ends the call of `owner` with its tag, and all that a fatal error has left open inside it. The end of a call that
 * began before the trace is ignored.
 */
static zend_always_inline void cbox_trace_leave(cbox_trace *trace, uintptr_t owner)
{
	cbox_trace_charge(trace);
	if (EXPECTED(trace->stack.top->owner == owner)) {
		cbox_trace_pop(trace);
	} else {
		cbox_trace_leave_slowly(trace, owner);
	}
}

#endif
