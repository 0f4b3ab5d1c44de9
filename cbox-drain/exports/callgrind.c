/* Callgrind: the chosen clock, and for wall time its two parts beside it. */
#include "spool/callgrind.h"

#include "exports/formats.h"
#include "views/view.h"

void cbox_export_callgrind(const cbox_merge *merge)
{
	static const cbox_callgrind_event events[] = {
		{"Wall", "Wall time (ns)", CBOX_CLOCK_WALL},
		{"CPU", "CPU time (ns)", CBOX_CLOCK_CPU},
		{"Wait", "Waiting time (ns)", CBOX_CLOCK_WAIT},
	};
	cbox_callgrind_header header = {cbox_text_str(&merge->title), events, CBOX_COUNT(events)};
	cbox_text out = {0};

	for (size_t i = 1; i < CBOX_COUNT(events); i++) {
		if (events[i].columns == merge->clock) {
			header.events = &events[i];
			header.event_count = 1;
		}
	}

	FILE *file = cbox_need(open_memstream(&out.bytes, &out.size));
	const int rc = cbox_callgrind_write(file, &merge->tree, &header);
	cbox_need(fclose(file) != 0 || rc < 0 ? NULL : out.bytes);
	cbox_view_print(&out);
	cbox_text_free(&out);
}
