/* A crashed or killed process, for people. */
#include <inttypes.h>
#include <signal.h>

#include "analysis/fingerprint.h"
#include "analysis/stack.h"
#include "views/format.h"
#include "views/view.h"

static const cbox_stack_style style = {cbox_format_name, "  ", SIZE_MAX, true};

/* NULL if the code adds nothing to the signal's name. */
static const char *explain(const cbox_fault *fault)
{
	static const struct {
		int signal;
		int code;
		const char *meaning;
	} causes[] = {
		{SIGSEGV, SEGV_MAPERR, "access to unmapped memory"},
		{SIGSEGV, SEGV_ACCERR, "access to protected memory"},
		{SIGSEGV, SI_KERNEL, "an invalid pointer or instruction"},
		{SIGBUS, BUS_ADRALN, "misaligned access"},
		{SIGBUS, BUS_ADRERR, "access beyond the end of a mapped file"},
		{SIGFPE, FPE_INTDIV, "integer division by zero, or its overflow"},
		{SIGABRT, SI_TKILL, "the process aborted itself"},
	};

	if (fault->flags & CBOX_FAULT_STACK_OVERFLOW) {
		return "the native stack overflowed";
	}
	for (size_t i = 0; i < CBOX_COUNT(causes); i++) {
		if (causes[i].signal == fault->signal && causes[i].code == fault->code) {
			return causes[i].meaning;
		}
	}
	return fault->code <= 0 ? "sent by kill() or raise(), not by a fault" : NULL;
}

static void add_signal(cbox_text *out, const cbox_fault *fault)
{
	const char *meaning = explain(fault);

	cbox_format_field(out, "Signal");
	cbox_text_printf(out, "%s (%d, code %d)", cbox_signal_name(fault->signal), fault->signal, fault->code);
	if (fault->code > 0 && fault->code != SI_KERNEL) {
		cbox_text_printf(out, " at address 0x%" PRIx64, fault->address);
	}
	cbox_text_printf(out, "%s%s\n", meaning != NULL ? ": " : "", meaning != NULL ? meaning : "");
}

static void add_fields(cbox_text *out, const cbox_record *record)
{
	const cbox_death *death = record->death;

	if (death->operation.size > 0) {
		cbox_format_field(out, "Operation");
		cbox_text_add_printable(out, CBOX_TEXT_GET(death->operation));
		cbox_text_printf(out, ", in flight for %s\n", cbox_format_duration(death->operation_elapsed_ns).text);
	}
	if (record->kind == CBOX_KIND_CRASH) {
		add_signal(out, record->fault);
	} else {
		cbox_format_field(out, "Cause");
		cbox_text_puts(out, "no handler ran: the OOM killer, request_terminate_timeout, kill -9 or the like\n");
	}
	if (death->peak_rss_bytes > 0) {
		cbox_format_field(out, "Peak RSS");
		cbox_text_printf(out, "%.1f MiB\n", (double)death->peak_rss_bytes / (1 << 20));
	}
	cbox_format_field(out, "Fingerprint");
	cbox_text_printf(out, "%s\n", cbox_fingerprint_of(record).hex);
}

/* NULL if the PHP stack needs no excuse. */
static const char *php_stack_gap(const cbox_record *record)
{
	const bool is_empty = record->tree.frame_count == 0 && record->death->stack_flags == 0;

	if (record->kind == CBOX_KIND_KILLED) {
		return is_empty ? "none: the process ended before its stack was first noted" : NULL;
	}
	if (record->fault->flags & CBOX_FAULT_OTHER_THREAD) {
		return "none: the crash was on another thread than PHP's";
	}
	if (record->fault->stage < CBOX_STAGE_PHP_STACK) {
		return is_empty ? "missing: the crash handler did not get this far"
				: "... incomplete: the crash handler did not finish this step";
	}
	return is_empty ? "none: no PHP code was running" : NULL;
}

static void add_php_stack(cbox_text *out, const cbox_record *record)
{
	const char *gap = php_stack_gap(record);

	cbox_text_puts(out, "\nPHP stack, innermost first");
	if (record->kind == CBOX_KIND_KILLED && record->tree.frame_count > 0) {
		cbox_text_printf(out, " (%s old when the process was last seen)",
				 cbox_format_duration(record->death->stack_age_ns).text);
	}
	cbox_text_puts(out, "\n");
	cbox_stack_add_php(out, record, &style);
	if (gap != NULL) {
		cbox_text_printf(out, "  %s\n", gap);
	}
}

static void add_native_stack(cbox_text *out, const cbox_record *record)
{
	const bool is_finished = record->fault->stage >= CBOX_STAGE_NATIVE_STACK;

	cbox_text_puts(out, "\nNative stack, innermost first\n");
	cbox_stack_add_native(out, record, &style);
	if (record->native_frame_count == 0) {
		cbox_text_printf(out, "  missing: %s; the program counter was 0x%" PRIx64 "\n",
				 is_finished ? "it could not be unwound" : "the crash handler did not get this far",
				 record->fault->program_counter);
	} else if (!is_finished) {
		cbox_text_puts(out, "  ... incomplete: the crash handler did not finish this step\n");
	}

	cbox_text_puts(out, record->module_count > 0 ? "\nModules\n" : "");
	for (uint32_t i = 0; i < record->module_count; i++) {
		cbox_text_puts(out, "  ");
		cbox_text_add_printable(out, CBOX_TEXT_GET(record->modules[i].path));
		cbox_text_puts(out, " (build id ");
		cbox_stack_add_build_id(out, &record->modules[i]);
		cbox_text_puts(out, ")\n");
	}
}

static void add_breadcrumbs(cbox_text *out, const cbox_record *record)
{
	const uint32_t shown = CBOX_MIN(record->crumb_count, CBOX_REPORTED_CRUMBS);
	const uint64_t end_ns = record->death->monotonic_ns;

	if (shown == 0) {
		return;
	}
	cbox_text_printf(out, "\nBreadcrumbs, by time before %s",
			 record->kind == CBOX_KIND_CRASH ? "the crash" : "it was last seen");
	if (shown < record->crumb_count) {
		cbox_text_printf(out, " (the last %u)", shown);
	}
	cbox_text_puts(out, "\n");

	for (uint32_t i = record->crumb_count - shown; i < record->crumb_count; i++) {
		const cbox_crumb *crumb = &record->crumbs[i];

		cbox_text_printf(out, "  %10s  %-10s  ",
				 cbox_format_duration(end_ns - CBOX_MIN(crumb->monotonic_ns, end_ns)).text,
				 cbox_crumb_type_name(crumb->type));
		cbox_text_add_printable(out, CBOX_TEXT_GET(crumb->label));
		cbox_text_puts(out, "\n");
	}
}

void cbox_view_death(cbox_text *out, const cbox_record *record)
{
	add_fields(out, record);
	add_php_stack(out, record);
	if (record->kind == CBOX_KIND_CRASH) {
		add_native_stack(out, record);
	}
	add_breadcrumbs(out, record);
}
