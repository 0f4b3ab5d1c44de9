#include "views/format.h"

#include <stdio.h>

#include "analysis/stack.h"

cbox_phrase cbox_format_duration(uint64_t ns)
{
	const double ms = (double)ns / CBOX_MS;
	cbox_phrase phrase;

	if (ms >= 999.5) {
		(void)snprintf(phrase.text, sizeof(phrase.text), "%.2f s", ms / 1000);
	} else {
		const int decimals = ms >= 100 || ns == 0 ? 0 : ms >= 1 ? 1 : 3;

		(void)snprintf(phrase.text, sizeof(phrase.text), "%.*f ms", decimals, ms);
	}
	return phrase;
}

cbox_phrase cbox_format_bytes(int64_t bytes)
{
	static const char *const units[] = {"B", "KiB", "MiB", "GiB"};
	double amount = (double)bytes;
	size_t unit = 0;
	cbox_phrase phrase;

	for (; unit + 1 < CBOX_COUNT(units) && (amount >= 1024 || amount <= -1024); unit++) {
		amount /= 1024;
	}
	(void)snprintf(phrase.text, sizeof(phrase.text), "%.*f %s", unit > 0, amount, units[unit]);
	return phrase;
}

cbox_phrase cbox_format_time(uint64_t time_ns, const char *pattern)
{
	const time_t seconds = (time_t)(time_ns / CBOX_SECOND);
	cbox_phrase phrase = {""};
	struct tm parts;

	if (gmtime_r(&seconds, &parts) != NULL) {
		(void)strftime(phrase.text, sizeof(phrase.text), pattern, &parts);
	}
	return phrase;
}

double cbox_format_percent(uint64_t part, uint64_t whole)
{
	return whole > 0 ? 100 * (double)CBOX_MIN(part, whole) / (double)whole : 0;
}

void cbox_format_name(cbox_text *out, cbox_str name)
{
	const cbox_name_parts parts = cbox_name_split(name);

	cbox_text_add_printable(out, parts.head);
	cbox_text_add_printable(out, parts.tail);
}

void cbox_format_field(cbox_text *out, const char *name)
{
	cbox_text_printf(out, "  %-13s", name);
}
