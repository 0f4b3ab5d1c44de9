/* Callgrind: the chosen clock, and for wall time its two parts beside it. For traces, their time and memory. */
#include "spool/callgrind.h"

#include "exports/formats.h"
#include "views/view.h"

static void move_trace_events(cbox_callgrind_event *out)
{
	for (size_t i = 0; i < CBOX_TRACE_EVENTS; i++) {
		out[i] = cbox_trace_events[i];
		out[i].columns = 0;
		for (unsigned column = 0; column < CBOX_TRACE_WIDTH; column++) {
			out[i].columns |= (cbox_trace_events[i].columns >> column & 1) << CBOX_MERGED_TRACE(column);
		}
	}
}

void cbox_export_callgrind(const cbox_merge *merge)
{
	static const cbox_callgrind_event events[] = {
		{"Wall", "Wall time (ns)", CBOX_CLOCK_WALL},
		{"CPU", "CPU time (ns)", CBOX_CLOCK_CPU},
		{"Wait", "Waiting time (ns)", CBOX_CLOCK_WAIT},
	};
	cbox_callgrind_header header = {cbox_text_str(&merge->title), events, CBOX_COUNT(events),
					cbox_merge_calls_column(merge)};
	cbox_callgrind_event traced[CBOX_TRACE_EVENTS];
	cbox_text out = {0};

	for (size_t i = 1; i < CBOX_COUNT(events); i++) {
		if (events[i].columns == merge->clock) {
			header.events = &events[i];
			header.event_count = 1;
		}
	}
	if (merge->is_traced) {
		move_trace_events(traced);
		header.events = traced;
		header.event_count = CBOX_TRACE_EVENTS;
	}

	FILE *file = cbox_need(open_memstream(&out.bytes, &out.size));
	const int rc = cbox_callgrind_write(file, &merge->tree, &header);
	cbox_need(fclose(file) != 0 || rc < 0 ? NULL : out.bytes);
	cbox_view_print(&out);
	cbox_text_free(&out);
}
