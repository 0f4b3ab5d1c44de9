#include "exports/choice.h"

#include <strings.h>

#include "core/message.h"

cbox_clock cbox_choose_clock(const cbox_options *options)
{
	const char *name = options->values[CBOX_OPTION_CLOCK];

	if (name == NULL || strcasecmp(name, "wall") == 0) {
		return CBOX_CLOCK_WALL;
	}
	if (strcasecmp(name, "cpu") == 0) {
		return CBOX_CLOCK_CPU;
	}
	if (strcasecmp(name, "wait") == 0) {
		return CBOX_CLOCK_WAIT;
	}
	cbox_usage_error("unknown clock '%s': use wall, cpu or wait", name);
}

bool cbox_choose(cbox_merge *merge, const cbox_record *record)
{
	const bool is_trace = cbox_kind_is_traced(record->kind);
	char id[2 * CBOX_ID_SIZE + 1];

	cbox_hex_encode(id, record->id, sizeof(record->id));
	if (is_trace && merge->clock != CBOX_CLOCK_WALL) {
		cbox_fail("record %s is a trace, which has only wall time", id);
	} else if (merge->count > 0 && merge->is_traced != is_trace) {
		cbox_fail("record %s is a %s: traces and profiles cannot be merged", id, cbox_kind_name(record->kind));
	} else if (!cbox_merge_add(merge, record)) {
		cbox_fail("record %s holds more time than an export can count", id);
	} else {
		return true;
	}
	return false;
}

bool cbox_choose_named(cbox_merge *merge, const cbox_record *record, const char *id)
{
	if (!cbox_kind_has_call_tree(record->kind)) {
		cbox_fail("record %s is a %s record, not a profile or a trace: read it with 'cbox-drain show %s'", id,
			  cbox_kind_name(record->kind), id);
		return false;
	}
	if (record->kind == CBOX_KIND_PROFILE && record->tree.node_count <= 1) {
		cbox_fail("record %s has no call tree: %s", id,
			  record->profile->flags & CBOX_PROFILE_SAMPLED ? "its unit ended before the first sample"
									: "its unit was not sampled");
		return false;
	}
	return cbox_choose(merge, record);
}
