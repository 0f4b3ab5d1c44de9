/* Messages on stderr, and the exit status that follows from them. */
#ifndef CBOX_DRAIN_MESSAGE_H
#define CBOX_DRAIN_MESSAGE_H

#include "core/text.h"

#define CBOX_EXIT_USAGE 2

/* Each prints one line, whatever bytes its arguments hold. */
void cbox_note(const char *format, ...) CBOX_PRINTF(1);

/* The command goes on with what it can still do, and then exits with status 1. */
void cbox_fail(const char *format, ...) CBOX_PRINTF(1);

/* From now on cbox_fail() only adds its line to `lines`. NULL ends that. Returns the text that had them before. */
cbox_text *cbox_divert_failures(cbox_text *lines);

/* Exits with CBOX_EXIT_USAGE. */
_Noreturn void cbox_usage_error(const char *format, ...) CBOX_PRINTF(1);

void cbox_forget_failure(void);

/* Flushes stdout, which can fail too. */
int cbox_exit_status(void);

/* From now on a line is printed once an hour at most, or once after each cbox_forget_messages(). */
void cbox_mute_repeats(void);
void cbox_forget_messages(void);

#endif
