#include "core/message.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/progress.h"

static bool failed;

__attribute__((format(printf, 1, 0))) static void say(const char *format, va_list arguments)
{
	cbox_text raw = {0};
	cbox_text line = {0};

	cbox_text_vprintf(&raw, format, arguments);
	cbox_text_puts(&line, "cbox-drain: ");
	cbox_text_add_printable(&line, cbox_text_str(&raw));
	cbox_text_puts(&line, "\n");
	cbox_progress_clear();
	(void)fwrite(line.bytes, 1, line.size, stderr);
	cbox_text_free(&raw);
	cbox_text_free(&line);
}

void cbox_note(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say(format, arguments);
	va_end(arguments);
}

void cbox_fail(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say(format, arguments);
	va_end(arguments);
	failed = true;
}

void cbox_usage_error(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say(format, arguments);
	va_end(arguments);
	(void)fputs("Try 'cbox-drain --help'.\n", stderr);
	exit(CBOX_EXIT_USAGE);
}

bool cbox_has_failed(void)
{
	return failed;
}
