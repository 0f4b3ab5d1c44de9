/* cbox-drain: checks the command line against the table of commands, and runs one. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "commands.h"
#include "core/json.h"
#include "core/message.h"
#include "core/stop.h"
#include "sinks/sink.h"
#include "symbols/symbols.h"

#define CHOICE (CBOX_WITH(KIND) | CBOX_WITH(SERVICE) | CBOX_WITH(ROOT) | CBOX_WITH(MAX))
#define HISTORY (CBOX_WITH(HISTORY_DAYS) | CBOX_WITH(HISTORY_RECORDS))
#define DELIVERY (CBOX_WITH(STACKS) | CBOX_WITH(KEEP) | CBOX_WITH(ACK) | CBOX_WITH(ENDPOINT) | CBOX_WITH(FOLLOW))
#define EXPORT (CBOX_WITH(FORMAT) | CBOX_WITH(CLOCK) | CBOX_WITH(MAX))

typedef struct {
	const char *name;
	cbox_command run;
	void (*run_for_all)(const cbox_options *options, const cbox_users *users); /* May be NULL. */
	unsigned options; /* Beside --dir, --user and --all-users. */
	size_t min_ids;
	size_t max_ids;
} command;

static const command drain = {"a drain", cbox_command_drain, cbox_all_users_drain, CHOICE | HISTORY | DELIVERY, 0, 0};

static const command commands[] = {
	{"list", cbox_command_list, cbox_all_users_list,
	 CBOX_FILTER_OPTIONS | CBOX_WITH(MAX) | CBOX_WITH(GROUP) | CBOX_WITH(JSON), 0, 0},
	{"show", cbox_command_show, NULL, CBOX_FILTER_OPTIONS | CBOX_WITH(MAX) | CBOX_WITH(JSON), 0, 1},
	{"export", cbox_command_export, NULL, CBOX_FILTER_OPTIONS | EXPORT, 0, SIZE_MAX},
	{"diff", cbox_command_diff, NULL, CBOX_WITH(CLOCK) | CBOX_WITH(MAX) | CBOX_WITH(JSON), 2, 2},
	{"requeue", cbox_command_requeue, NULL, 0, 1, SIZE_MAX},
	{"metrics", cbox_command_metrics, cbox_all_users_metrics,
	 CBOX_WITH(SERVICE) | CBOX_WITH(FORMAT) | CBOX_WITH(ENDPOINT), 0, 0},
	{"doctor", cbox_command_doctor, NULL, CBOX_WITH(JSON), 0, 0},
	{"track", cbox_command_track, NULL, CBOX_WITH(TOKEN), 0, 1},
	{"inspect", cbox_command_inspect, NULL, CBOX_WITH(PORT), 0, 0},
};

static const cbox_option conflicts[][2] = {
	{CBOX_OPTION_ACK, CBOX_OPTION_ENDPOINT},
	{CBOX_OPTION_FOLLOW, CBOX_OPTION_KEEP},
	{CBOX_OPTION_FOLLOW, CBOX_OPTION_MAX},
	{CBOX_OPTION_USER, CBOX_OPTION_ALL_USERS},
};

static const char help[] =
	"Usage: cbox-drain [OPTION...]                 deliver pending records as OTLP JSON\n"
	"       cbox-drain list [OPTION...]            list pending and delivered records\n"
	"       cbox-drain show [ID] [OPTION...]       explain one record (default: the newest)\n"
	"       cbox-drain export --format F [ID...]   merge profiles or traces (default: the newest)\n"
	"       cbox-drain diff ID ID                  compare two traces or profiles\n"
	"       cbox-drain requeue ID...               make delivered records pending again\n"
	"       cbox-drain metrics [OPTION...]         print the totals over all units\n"
	"       cbox-drain doctor [--json]             find out why there is no data\n"
	"       cbox-drain track start [--token T]     capture requests that carry the printed token\n"
	"       cbox-drain track stop                  capture no more\n"
	"       cbox-drain inspect [--port N]          serve a web page for captures and other records\n"
	"\n"
	"Reads the crashes, killed processes and slow units that the cbox_telemetry PHP\n"
	"extension recorded for the calling user. A record moves to history once its\n"
	"receiver has it. On a terminal, a drain lists instead and delivers nothing.\n"
	"\n"
	"Where:\n"
	"  --dir DIR              the base that cbox_telemetry.crash.dir names (default:\n"
	"                         " CBOX_DEFAULT_BASE " and " CBOX_FALLBACK_PREFIX "UID)\n"
	"  --user USER            as root: act as this user, a name or a number\n"
	"  --all-users            as root: drain, list or metrics for each user with a spool\n"
	"Which records:\n"
	"  --kind KIND            only crash, killed, profile, trace, capture or dropped\n"
	"  --service NAME         only this service's records or metrics\n"
	"  --root PATH            also those with no service whose script is under PATH\n"
	"  --max N                drain the oldest N, or list or export the newest N\n"
	"  --name TEXT            list, show, export: the unit's name holds TEXT\n"
	"  --trace-id ID          list, show, export: of this trace\n"
	"  --since T, --until T   list, show, export: an age (15m, 7d) or a date and time\n"
	"Draining:\n"
	"  --endpoint URL         POST to an OTLP/HTTP receiver, also for metrics;\n"
	"                         'env' takes the URL from OTEL_EXPORTER_OTLP_ENDPOINT\n"
	"  --ack                  after each line, wait for 'ok' or 'reject' on stdin\n"
	"  --follow               keep draining, and once more on SIGTERM or SIGINT\n"
	"  --stacks               add a bounded call tree to profiles\n"
	"  --keep                 send the records, but leave them pending\n"
	"  --history-days N       from now on keep history for N days (7)\n"
	"  --history-records N    from now on keep N records of each kind (10000)\n"
	"Capturing:\n"
	"  --token T              track start: use this token, not a random one\n"
	"  --port N               inspect: the port on 127.0.0.1 (default: 0, any free one)\n"
	"Output:\n"
	"  --format F             export: svg, folded, pprof or callgrind\n"
	"                         metrics: otlp (default) or prometheus\n"
	"  --clock C              export, diff: wall (default), cpu or wait\n"
	"  --group                list: a row for each crash fingerprint\n"
	"  --json                 list, show, diff, doctor: print JSON\n"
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

static void check_options(const command *chosen, const cbox_options *options)
{
	const unsigned allowed = chosen->options | CBOX_WITH(DIR) | CBOX_WITH(USER) | CBOX_WITH(ALL_USERS);

	for (cbox_option option = 0; option < CBOX_OPTION_END; option++) {
		if (options->given & ~allowed & 1U << option) {
			cbox_usage_error("--%s does not apply to %s", cbox_option_name(option), chosen->name);
		}
	}
	for (size_t i = 0; i < CBOX_COUNT(conflicts); i++) {
		if (options->given & 1U << conflicts[i][0] && options->given & 1U << conflicts[i][1]) {
			cbox_usage_error("--%s and --%s do not go together", cbox_option_name(conflicts[i][0]),
					 cbox_option_name(conflicts[i][1]));
		}
	}
	if (options->given & CBOX_WITH(ALL_USERS) && chosen->run_for_all == NULL) {
		cbox_usage_error("%s works for one user: give --user ('list --all-users' names them)", chosen->name);
	}
	/* The users' drains run side by side, and their lines would run into each other. */
	if (options->given & CBOX_WITH(ALL_USERS) && options->given & CBOX_WITH(FOLLOW) &&
	    !(options->given & CBOX_WITH(ENDPOINT))) {
		cbox_usage_error("--all-users with --follow needs --endpoint");
	}
}

static void check_ids(const command *chosen, const cbox_options *options)
{
	if (options->id_count < chosen->min_ids) {
		cbox_usage_error("%s needs the %s", chosen->name,
				 chosen->min_ids == 1 ? "id of a record" : "ids of two records");
	}
	if (options->id_count > chosen->max_ids) {
		cbox_usage_error("unexpected argument '%s'", options->ids[chosen->max_ids]);
	}
	/* The word after "track" is no id. */
	for (size_t i = 0; i < options->id_count && chosen->run != cbox_command_track; i++) {
		const char *id = options->ids[i];
		const size_t digits = strspn(id, "0123456789abcdefABCDEF");

		if (digits == 0 || digits > (size_t)2 * CBOX_ID_SIZE || id[digits] != '\0') {
			cbox_usage_error("'%s' is not an id, which is up to %d hex digits", id, 2 * CBOX_ID_SIZE);
		}
	}
}

static void run_as_one_user(const command *chosen, const cbox_options *options)
{
	/* The doctor looks at the spools before anything has touched them, and tracking makes its own. */
	if (chosen->run == cbox_command_doctor || chosen->run == cbox_command_track) {
		chosen->run(options, NULL);
	} else {
		cbox_command_run(chosen->run, options);
	}
	cbox_symbols_forget();
}

static void run(const cbox_options *options)
{
	const command *chosen = find_command(options->command);
	const bool for_all = options->given & CBOX_WITH(ALL_USERS);
	const char *user = options->values[CBOX_OPTION_USER];

	check_options(chosen, options);
	check_ids(chosen, options);

	const uid_t uid = user != NULL ? cbox_user_parse(user) : geteuid();
	if (for_all || uid != geteuid()) {
		if (geteuid() != 0) {
			cbox_fail("only root can use --%s, and this is uid %u: try sudo",
				  for_all ? "all-users" : "user", geteuid());
			return;
		}
		cbox_sink_stdout_prepare();
	}
	if (options->given & CBOX_WITH(FOLLOW)) {
		cbox_stop_catch();
		cbox_mute_repeats();
	}

	if (for_all) {
		const cbox_users users = cbox_users_find(options->dir);

		chosen->run_for_all(options, &users);
		free(users.uids);
	} else if (cbox_user_become(uid)) {
		run_as_one_user(chosen, options);
	}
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
	return cbox_exit_status();
}
