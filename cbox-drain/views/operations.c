/* The operations of a slow unit or a captured request. */
#include <inttypes.h>
#include <stdlib.h>

#include "analysis/profile.h"
#include "views/format.h"
#include "views/view.h"

static void add_drivers(cbox_text *out, uint32_t drivers)
{
	const char *separator = " (";

	for (unsigned driver = 0; driver < sizeof(drivers) * CHAR_BIT; driver++) {
		if (drivers & 1U << driver) {
			cbox_text_printf(out, "%s%s", separator, cbox_driver_name(driver));
			separator = ", ";
		}
	}
	cbox_text_puts(out, drivers != 0 ? ")" : "");
}

static void add_operation(cbox_text *out, const cbox_operation *operation)
{
	static const char *const phases[CBOX_PHASE_END] = {
		[CBOX_PHASE_DNS] = "DNS", [CBOX_PHASE_TCP] = "TCP", [CBOX_PHASE_TLS] = "TLS"};
	const char *separator = "; ";

	cbox_text_printf(out, "  %9s  ", cbox_format_duration(operation->total_ns).text);
	cbox_text_add_printable(out, CBOX_TEXT_GET(operation->name));
	add_drivers(out, operation->drivers);
	cbox_text_printf(out, ": %" PRIu64 " call%s", operation->count, CBOX_PLURAL(operation->count));
	if (operation->count > 1) {
		cbox_text_printf(out, ", longest %s", cbox_format_duration(operation->max_ns).text);
	}
	for (unsigned phase = 0; phase < CBOX_PHASE_END; phase++) {
		if (operation->known_phases & 1U << phase) {
			cbox_text_printf(out, "%s%s %s", separator, phases[phase],
					 cbox_format_duration(operation->phase_ns[phase]).text);
			separator = ", ";
		}
	}
	cbox_text_puts(out, "\n");
}

void cbox_view_operations(cbox_text *out, const cbox_record *record)
{
	cbox_operation *operations = cbox_profile_operations(record);

	cbox_text_puts(out, record->operation_count > 0 ? "\nOperations\n" : "");
	for (uint32_t i = 0; i < record->operation_count; i++) {
		add_operation(out, &operations[i]);
	}
	free(operations);
}

json_t *cbox_view_operation_list(const cbox_record *record)
{
	cbox_operation *operations = cbox_profile_operations(record);
	json_t *list = json_array();

	for (const cbox_operation *at = operations; at < operations + record->operation_count; at++) {
		json_t *item = json_object();
		json_t *phases = json_object();

		for (unsigned phase = 0; phase < CBOX_PHASE_END; phase++) {
			if (at->known_phases & 1U << phase) {
				cbox_json_set(phases, cbox_phase_name(phase), cbox_json_count(at->phase_ns[phase]));
			}
		}
		cbox_json_set(item, "name", cbox_json_text(CBOX_TEXT_GET(at->name)));
		cbox_json_set(item, "count", cbox_json_count(at->count));
		cbox_json_set(item, "total_ns", cbox_json_count(at->total_ns));
		cbox_json_set(item, "max_ns", cbox_json_count(at->max_ns));
		cbox_json_set(item, "phases_ns", phases);
		json_array_append_new(list, item);
	}
	free(operations);
	return list;
}
