/* What all kinds of record have in common: the row of a list, and the head of a full view. */
#include "views/view.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "analysis/stack.h"
#include "core/message.h"
#include "core/progress.h"
#include "views/capture.h"
#include "views/format.h"
#include "views/trace.h"

#define PRINT_BYTES (64 << 10)
#define ID_DIGITS 12
#define SERVICE_COLUMNS 14
#define ROW_NAME_BYTES 120
#define TABLE_ROWS 50

void cbox_view_print(cbox_text *out)
{
	cbox_progress_clear();
	/* Flushed, so that it stays in order with the messages on stderr. A reader that has had enough is no news. */
	if (out->size > 0 && !ferror(stdout) &&
	    (fwrite(out->bytes, out->size, 1, stdout) != 1 || fflush(stdout) != 0) && errno != EPIPE) {
		cbox_fail("cannot write to stdout: %s", strerror(errno));
	}
	out->size = 0;
}

void cbox_view_print_if_full(cbox_text *out)
{
	if (out->size >= PRINT_BYTES) {
		cbox_view_print(out);
	}
}

static void add_profile_gist(cbox_text *out, const cbox_record *record)
{
	const cbox_profile *profile = record->profile;

	cbox_text_printf(out, "took %s", cbox_format_duration(record->unit->duration_ns).text);
	if (profile->flags & CBOX_PROFILE_SAMPLED) {
		cbox_text_printf(out, ", %.0f%% waiting",
				 cbox_format_percent(profile->wait_ns, profile->cpu_ns + profile->wait_ns));
	}
}

void cbox_view_gist(cbox_text *out, cbox_text_adder add, const cbox_record *record)
{
	switch (record->kind) {
	case CBOX_KIND_PROFILE:
		add_profile_gist(out, record);
		return;
	case CBOX_KIND_CAPTURE:
		cbox_view_capture_gist(out, add, record);
		return;
	case CBOX_KIND_TRACE:
		cbox_text_printf(out, "ran for %s", cbox_format_duration(record->unit->duration_ns).text);
		return;
	case CBOX_KIND_DROPPED:
		cbox_text_printf(out, "%" PRIu64 " %s record%s lost", record->dropped->count,
				 cbox_kind_name(record->dropped->kind), record->dropped->count == 1 ? "" : "s");
		return;
	case CBOX_KIND_CRASH:
		cbox_text_puts(out, cbox_signal_name(record->fault->signal));
		cbox_text_puts(out, record->fault->flags & CBOX_FAULT_STACK_OVERFLOW ? " (stack overflow)" : "");
		break;
	default:
		cbox_text_puts(out, "ended abruptly");
		break;
	}
	if (record->tree.frame_count > 0) {
		cbox_text_puts(out, " in ");
		cbox_text_add_cut(out, add, cbox_frame_name(&record->tree, 0), CBOX_NAME_BYTES);
	}
}

void cbox_view_heading_row(cbox_text *out)
{
	cbox_text_printf(out, "%-*s  %-19s  %-7s  %-8s  %-*s  %s\n", ID_DIGITS, "ID", "TIME (UTC)", "KIND", "STATE",
			 SERVICE_COLUMNS, "SERVICE", "WHAT");
}

static void add_service_column(cbox_text *out, cbox_str service)
{
	const size_t start = out->size;
	int columns = 0;

	cbox_text_add_printable(out, service.size > 0 ? service : CBOX_LITERAL("-"));
	for (size_t i = start; i < out->size; i++) {
		columns += ((unsigned char)out->bytes[i] & 0xc0) != 0x80;
	}
	cbox_text_printf(out, "%*s  ", CBOX_MAX(SERVICE_COLUMNS - columns, 0), "");
}

void cbox_view_row(cbox_text *out, const cbox_record *record, const char *state)
{
	const cbox_str name = cbox_record_unit_name(record);
	char id[2 * CBOX_ID_SIZE + 1];

	cbox_hex_encode(id, record->id, sizeof(record->id));
	cbox_text_printf(out, "%.*s  %s  %-7s  %-8s  ", ID_DIGITS, id,
			 cbox_format_time(record->time_ns, CBOX_TIME_PLAIN).text, cbox_kind_name(record->kind), state);
	add_service_column(out, CBOX_TEXT_GET(record->stamp->service));
	if (name.size > 0 && record->kind != CBOX_KIND_CAPTURE) {
		cbox_text_add_cut(out, cbox_text_add_printable, name, ROW_NAME_BYTES);
		cbox_text_puts(out, ": ");
	}
	cbox_view_gist(out, cbox_format_name, record);
	cbox_text_puts(out, "\n");
}

void cbox_view_group_heading_row(cbox_text *out)
{
	cbox_text_printf(out, "%-16s  %6s  %-19s  %-19s  %-*s  %s\n", "FINGERPRINT", "COUNT", "FIRST SEEN (UTC)",
			 "LAST SEEN", ID_DIGITS, "NEWEST", "WHAT");
}

void cbox_view_group_row(cbox_text *out, const cbox_group *group, const cbox_record *newest)
{
	char id[2 * CBOX_ID_SIZE + 1];

	cbox_hex_encode(id, newest->id, sizeof(newest->id));
	cbox_text_printf(out, "%s  %6zu  %s  %s  %.*s  ", group->fingerprint.hex, group->count,
			 cbox_format_time(group->first_ns, CBOX_TIME_PLAIN).text,
			 cbox_format_time(group->last_ns, CBOX_TIME_PLAIN).text, ID_DIGITS, id);
	cbox_view_gist(out, cbox_format_name, newest);
	cbox_text_puts(out, "\n");
}

/* Adds nothing for a text that is unknown. */
static void add_known(cbox_text *out, const char *before, cbox_str text)
{
	if (text.size > 0) {
		cbox_text_puts(out, before);
		cbox_text_add_printable(out, text);
	}
}

static void add_origin(cbox_text *out, const cbox_stamp *stamp)
{
	if (stamp->service.size + stamp->service_version.size + stamp->environment.size > 0) {
		cbox_format_field(out, "Service");
		add_known(out, "", stamp->service.size > 0 ? CBOX_TEXT_GET(stamp->service) : CBOX_LITERAL("unnamed"));
		add_known(out, ", version ", CBOX_TEXT_GET(stamp->service_version));
		add_known(out, ", environment ", CBOX_TEXT_GET(stamp->environment));
		cbox_text_puts(out, "\n");
	}

	cbox_format_field(out, "Process");
	cbox_text_printf(out, "pid %u, uid %u", stamp->pid, stamp->uid);
	add_known(out, " on ", CBOX_TEXT_GET(stamp->host));
	add_known(out, ", PHP ", CBOX_TEXT_GET(stamp->php_version));
	add_known(out, ", ", CBOX_TEXT_GET(stamp->sapi));
	cbox_text_puts(out, "\n");

	if (stamp->script.size > 0) {
		cbox_format_field(out, "Script");
		add_known(out, "", CBOX_TEXT_GET(stamp->script));
		cbox_text_puts(out, "\n");
	}
}

static void add_id(cbox_text *out, const char *field, const uint8_t *id, size_t size)
{
	char hex[2 * CBOX_ID_SIZE + 1];

	if (cbox_id_is_set(id, size)) {
		cbox_hex_encode(hex, id, size);
		cbox_format_field(out, field);
		cbox_text_printf(out, "%s\n", hex);
	}
}

static void add_unit(cbox_text *out, const cbox_record *record)
{
	const cbox_unit *unit = record->unit;

	cbox_format_field(out, "Unit");
	cbox_text_puts(out, cbox_unit_type_name(unit->type));
	add_known(out, " ", CBOX_TEXT_GET(unit->name));
	if (unit->type != CBOX_UNIT_NONE && record->death != NULL) {
		cbox_text_printf(out, ", running for %s", cbox_format_duration(unit->duration_ns).text);
	}
	cbox_text_puts(out, "\n");
	add_id(out, "Trace", unit->trace_id, sizeof(unit->trace_id));
	add_id(out, "Span", unit->span_id, sizeof(unit->span_id));
}

size_t cbox_view_max_rows(const cbox_options *options)
{
	return options->given & (CBOX_WITH(MAX) | CBOX_WITH(JSON)) ? (size_t)options->max : TABLE_ROWS;
}

void cbox_view_record(cbox_text *out, const cbox_record *record, const char *state, size_t max_rows)
{
	static const char *const titles[CBOX_KIND_END] = {
		[CBOX_KIND_CRASH] = "Crash",	   [CBOX_KIND_KILLED] = "Killed process",
		[CBOX_KIND_PROFILE] = "Slow unit", [CBOX_KIND_DROPPED] = "Dropped records",
		[CBOX_KIND_TRACE] = "Trace",	   [CBOX_KIND_CAPTURE] = "Captured request",
	};
	char id[2 * CBOX_ID_SIZE + 1];

	cbox_text_printf(out, "%s: ", titles[record->kind]);
	cbox_view_gist(out, cbox_format_name, record);
	cbox_text_puts(out, "\n\n");

	cbox_hex_encode(id, record->id, sizeof(record->id));
	cbox_format_field(out, "Record");
	cbox_text_printf(out, "%s (%s)\n", id, state);
	cbox_format_field(out, record->kind == CBOX_KIND_KILLED ? "Last seen" : "Time");
	cbox_text_printf(out, "%s UTC\n", cbox_format_time(record->time_ns, CBOX_TIME_PLAIN).text);

	if (record->kind == CBOX_KIND_DROPPED) {
		cbox_text_puts(
			out,
			"\nThe spool was full or could not be written. Drain more often, free disk space, or raise\n"
			"cbox_telemetry.spool.max_records and cbox_telemetry.spool.max_bytes.\n");
		return;
	}
	add_origin(out, record->stamp);
	add_unit(out, record);
	if (record->kind == CBOX_KIND_PROFILE) {
		cbox_view_profile(out, record);
	} else if (record->kind == CBOX_KIND_CAPTURE) {
		cbox_view_capture(out, record, max_rows);
	} else if (record->kind == CBOX_KIND_TRACE) {
		cbox_view_trace(out, record, max_rows);
	} else {
		cbox_view_death(out, record);
	}
}
