#include "core/message.h"

#include <errno.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/progress.h"

#define REPEAT_NS (3600 * CBOX_SECOND)

static bool failed;
static cbox_text *diverted;

static struct {
	bool is_on;
	void *lines; /* A tsearch() tree. */
	int64_t since_ns;
} said;

static int compare_lines(const void *a, const void *b)
{
	return strcmp(a, b);
}

static bool is_news(cbox_str line)
{
	if (!said.is_on) {
		return true;
	}
	if (cbox_clock_ns(CLOCK_MONOTONIC) - said.since_ns > REPEAT_NS) {
		cbox_forget_messages();
	}

	char *copy = cbox_need(strndup(line.bytes, line.size));
	if (*(char **)cbox_need(tsearch(copy, &said.lines, compare_lines)) == copy) {
		return true;
	}
	free(copy);
	return false;
}

__attribute__((format(printf, 1, 0))) static void say(const char *format, va_list arguments)
{
	cbox_text raw = {0};
	cbox_text line = {0};

	cbox_text_vprintf(&raw, format, arguments);
	cbox_text_puts(&line, "cbox-drain: ");
	cbox_text_add_printable(&line, cbox_text_str(&raw));
	cbox_text_puts(&line, "\n");
	if (is_news(cbox_text_str(&line))) {
		cbox_progress_clear();
		(void)fwrite(line.bytes, 1, line.size, stderr);
	}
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
	if (diverted != NULL) {
		cbox_text_vprintf(diverted, format, arguments);
		cbox_text_puts(diverted, "\n");
	} else {
		say(format, arguments);
		failed = true;
	}
	va_end(arguments);
}

cbox_text *cbox_divert_failures(cbox_text *lines)
{
	cbox_text *before = diverted;

	diverted = lines;
	return before;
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

void cbox_forget_failure(void)
{
	failed = false;
}

int cbox_exit_status(void)
{
	if (fflush(stdout) != 0) {
		cbox_fail("cannot write to stdout: %s", strerror(errno));
	}
	return failed || ferror(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}

void cbox_mute_repeats(void)
{
	said.is_on = true;
}

void cbox_forget_messages(void)
{
	tdestroy(said.lines, free);
	said.lines = NULL;
	said.since_ns = cbox_clock_ns(CLOCK_MONOTONIC);
}
