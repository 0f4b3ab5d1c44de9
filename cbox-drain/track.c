/* cbox-drain track: starts and stops the capture of requests that carry a token. */
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

#include "commands.h"
#include "core/message.h"
#include "core/session.h"

static void start(const cbox_options *options)
{
	cbox_tracking session;

	if (!cbox_session_start(options->dir, cbox_str_of(options->values[CBOX_OPTION_TOKEN]), &session)) {
		return;
	}
	(void)printf("%.*s\n", session.token.size, session.token.bytes);
	if (isatty(STDOUT_FILENO)) {
		cbox_note("for a day, PHP running as uid %u captures requests with ?" CBOX_TOKEN_NAME "=%.*s",
			  geteuid(), session.token.size, session.token.bytes);
	}
}

void cbox_command_track(const cbox_options *options, cbox_spools *spools)
{
	const char *action = options->id_count > 0 ? options->ids[0] : NULL;

	(void)spools;
	if (action == NULL) {
		cbox_usage_error("track needs 'start' or 'stop'");
	} else if (strcasecmp(action, "start") == 0) {
		start(options);
	} else if (strcasecmp(action, "stop") != 0) {
		cbox_usage_error("track needs 'start' or 'stop', not '%s'", action);
	} else if (options->given & CBOX_WITH(TOKEN)) {
		cbox_usage_error("--token does not apply to track stop");
	} else {
		cbox_session_stop(options->dir);
	}
}
