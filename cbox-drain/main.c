/* cbox-drain: checks the command line against the table of commands, and runs one. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "commands.h"
#include "core/json.h"
#include "core/message.h"
#include "symbols/symbols.h"

#define FILTERS (CBOX_WITH(KIND) | CBOX_WITH(SERVICE) | CBOX_WITH(ROOT))
#define HISTORY (CBOX_WITH(HISTORY_DAYS) | CBOX_WITH(HISTORY_RECORDS))

typedef struct {
	const char *name;
	void (*run)(const cbox_options *options, cbox_spools *spools);
	unsigned options; /* Beside --dir. */
	size_t min_ids;
	size_t max_ids;
} command;

static const command drain = {"a drain", cbox_command_drain,
			      FILTERS | HISTORY | CBOX_WITH(MAX) | CBOX_WITH(STACKS) | CBOX_WITH(KEEP) | CBOX_WITH(ACK),
			      0, 0};

static const command commands[] = {
	{"list", cbox_command_list, FILTERS | CBOX_WITH(MAX) | CBOX_WITH(JSON), 0, 0},
	{"show", cbox_command_show, FILTERS | CBOX_WITH(JSON), 0, 1},
	{"requeue", cbox_command_requeue, 0, 1, SIZE_MAX},
};

static const char help[] = "Usage: cbox-drain [OPTION...]              print pending records as OTLP JSON\n"
			   "       cbox-drain list [OPTION...]         list pending and delivered records\n"
			   "       cbox-drain show [ID] [OPTION...]    explain one record (default: the newest)\n"
			   "       cbox-drain requeue ID...            make delivered records pending again\n"
			   "\n"
			   "Reads the crashes, killed processes and slow units that the cbox_telemetry PHP\n"
			   "extension recorded for the calling user. A record moves to history once its line\n"
			   "is written. On a terminal, a drain lists instead and delivers nothing.\n"
			   "\n"
			   "  --dir DIR              the base that cbox_telemetry.crash.dir names (default:\n"
			   "                         " CBOX_DEFAULT_BASE " and " CBOX_FALLBACK_PREFIX "UID)\n"
			   "  --kind KIND            only crash, killed, profile or dropped records\n"
			   "  --service NAME         only this service's records\n"
			   "  --root PATH            also those with no service whose script is under PATH\n"
			   "  --max N                drain the oldest N, or list the newest N\n"
			   "  --stacks               drain: add a bounded call tree to profiles\n"
			   "  --keep                 drain: print, but leave the records pending\n"
			   "  --history-days N       drain: from now on keep history for N days (7)\n"
			   "  --history-records N    drain: from now on keep N records of each kind (10000)\n"
			   "  --json                 list, show: print JSON\n"
			   "  -h, --help             print this help\n"
			   "  --version              print the version\n"
			   "\n"
			   "An ID is a record's log.record.uid, or its first digits.\n"
			   "Exit status: 0 success (also with nothing pending), 1 failure, 2 usage error.\n";

static const command *find_command(const char *name)
{
	if (name == NULL) {
		return &drain;
	}
	for (size_t i = 0; i < CBOX_COUNT(commands); i++) {
		if (strcasecmp(name, commands[i].name) == 0) {
			return &commands[i];
		}
	}
	cbox_usage_error("unknown command '%s'", name);
}

static void check_usage(const command *chosen, const cbox_options *options)
{
	for (cbox_option option = 0; option < CBOX_OPTION_END; option++) {
		if (options->given & ~(chosen->options | CBOX_WITH(DIR)) & 1U << option) {
			cbox_usage_error("--%s does not apply to %s", cbox_option_name(option), chosen->name);
		}
	}
	if (options->id_count < chosen->min_ids) {
		cbox_usage_error("%s needs the id of a record", chosen->name);
	}
	if (options->id_count > chosen->max_ids) {
		cbox_usage_error("unexpected argument '%s'", options->ids[chosen->max_ids]);
	}
	for (size_t i = 0; i < options->id_count; i++) {
		const char *id = options->ids[i];
		const size_t digits = strspn(id, "0123456789abcdefABCDEF");

		if (digits == 0 || digits > (size_t)2 * CBOX_ID_SIZE || id[digits] != '\0') {
			cbox_usage_error("'%s' is not an id, which is up to %d hex digits", id, 2 * CBOX_ID_SIZE);
		}
	}
}

static void run(const cbox_options *options)
{
	const command *chosen = find_command(options->command);
	cbox_spools spools;

	check_usage(chosen, options);
	cbox_spools_open(&spools, options->dir);
	chosen->run(options, &spools);
	cbox_spools_close(&spools);
	cbox_symbols_forget();
}

/* A spool file must not take the place of a closed stdout or stderr. Writing to these stand-ins still fails. */
static bool hold_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		if (fcntl(fd, F_GETFD) < 0 && open("/", O_PATH) != fd) {
			return false;
		}
	}
	return true;
}

int main(int argc, char **argv)
{
	cbox_options options;

	if (!hold_standard_descriptors()) {
		return EXIT_FAILURE;
	}
	/* A write that fails has to return, so that half a line can be taken back. */
	(void)signal(SIGPIPE, SIG_IGN);
	(void)signal(SIGXFSZ, SIG_IGN);
	cbox_json_init();

	cbox_options_parse(&options, argc, argv);
	if (options.given & CBOX_WITH(HELP)) {
		(void)fputs(help, stdout);
	} else if (options.given & CBOX_WITH(VERSION)) {
		(void)puts("cbox-drain " CBOX_VERSION);
	} else {
		run(&options);
	}
	cbox_options_free(&options);

	if (fflush(stdout) != 0) {
		cbox_fail("cannot write to stdout: %s", strerror(errno));
	}
	return cbox_has_failed() || ferror(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
