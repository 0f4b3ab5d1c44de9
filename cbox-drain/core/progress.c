#include "core/progress.h"

#include <stdio.h>
#include <unistd.h>

#define QUIET_NS (500 * CBOX_MS)
#define INTERVAL_NS (100 * CBOX_MS)

static int shown_width;

cbox_progress cbox_progress_start(const char *what, size_t total)
{
	return (cbox_progress){what, total, isatty(STDERR_FILENO) ? cbox_clock_ns(CLOCK_MONOTONIC) + QUIET_NS : 0};
}

void cbox_progress_show(cbox_progress *progress, size_t done)
{
	if (progress->next_ns == 0) {
		return;
	}

	const int64_t now = cbox_clock_ns(CLOCK_MONOTONIC);
	if (now >= progress->next_ns) {
		progress->next_ns = now + INTERVAL_NS;
		shown_width = fprintf(stderr, "\rcbox-drain: %s: %zu of %zu", progress->what, done, progress->total);
	}
}

/* With spaces, which every terminal understands. */
void cbox_progress_clear(void)
{
	if (shown_width > 0) {
		(void)fprintf(stderr, "\r%*s\r", shown_width, "");
		shown_width = 0;
	}
}
