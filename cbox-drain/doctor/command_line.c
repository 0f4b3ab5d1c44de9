/* The php on PATH runs queue workers and scheduled tasks, and has a php.ini of its own. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "doctor/checks.h"

#define WHO "the php on PATH"
#define TIME_LIMIT_S 10
#define MAX_OUTPUT (1 << 20)
#define MARKER "cbox-doctor:"

/*
 * With its own directory it would create a spool, take a slot and set the limits. So it gets one
 * that cannot exist, and the real setting is read from the ini files.
 */
static char script[] = "$dir = '';"
		       "foreach ([php_ini_loaded_file(), ...explode(',', (string) php_ini_scanned_files())] as $file) {"
		       "  $file = trim((string) $file);"
		       "  if ($file !== '') $dir = @parse_ini_file($file)['cbox_telemetry.crash.dir'] ?? $dir;"
		       "}"
		       "echo '" MARKER "', json_encode(['php' => PHP_VERSION, 'dir' => $dir]"
		       "  + (function_exists('cbox_telemetry_status') ? cbox_telemetry_status() : []),"
		       "  JSON_INVALID_UTF8_SUBSTITUTE);";

/* Its stdout and stderr both go to `fd`. Returns 0 or an errno. */
static int start_php(pid_t *pid, int fd)
{
	char *arguments[] = {
		"php", "-dcbox_telemetry.crash.dir=/dev/null", "-ddisable_functions=", "-dopen_basedir=", "-r", script,
		NULL,
	};
	posix_spawn_file_actions_t actions;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_adddup2(&actions, fd, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, fd, STDERR_FILENO);
	const int error = posix_spawnp(pid, arguments[0], &actions, NULL, arguments, environ);
	posix_spawn_file_actions_destroy(&actions);
	return error;
}

/* Returns 0 or ETIMEDOUT. */
static int read_output(int fd, cbox_text *out)
{
	const int64_t deadline_ns = cbox_clock_ns(CLOCK_MONOTONIC) + TIME_LIMIT_S * CBOX_SECOND;
	struct pollfd readable = {.fd = fd, .events = POLLIN};
	char bytes[4096];

	while (out->size < MAX_OUTPUT) {
		const int64_t left_ms = (deadline_ns - cbox_clock_ns(CLOCK_MONOTONIC)) / CBOX_MS;

		if (left_ms <= 0 || poll(&readable, 1, (int)left_ms) <= 0) {
			return ETIMEDOUT;
		}
		const ssize_t size = read(fd, bytes, sizeof(bytes));
		if (size <= 0) {
			break;
		}
		cbox_text_add(out, (cbox_str){bytes, (size_t)size});
	}
	return 0;
}

/* Returns 0 or an errno. */
static int ask_php(cbox_text *out)
{
	int ends[2];
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC) < 0) {
		return errno;
	}
	int error = start_php(&pid, ends[1]);
	close(ends[1]);
	if (error == 0) {
		error = read_output(ends[0], out);
		kill(pid, SIGKILL);
		waitpid(pid, NULL, 0);
	}
	close(ends[0]);
	return error;
}

static const char *field(const json_t *status, const char *key)
{
	const char *value = json_string_value(json_object_get(status, key));

	return value != NULL ? value : "";
}

/* `warnings` is what PHP printed as it started, such as why it could not load the extension. */
static void judge(cbox_exam *exam, const json_t *status, cbox_str warnings)
{
	cbox_findings *findings = &exam->findings;
	/* Where only the web server is meant to record, the command line need not. */
	const cbox_level silence = exam->has_seen_writer ? CBOX_NOTE : CBOX_PROBLEM;
	char base[PATH_MAX];

	cbox_base_resolve(base, field(status, "dir"));
	if (json_object_get(status, "enabled") == NULL) {
		cbox_find(findings, silence, "cli-not-loaded", WHO " (%s) does not load the extension%s%.*s",
			  field(status, "php"), warnings.size > 0 ? ": " : "", (int)warnings.size, warnings.bytes);
		cbox_advise(findings, "For commands and queue workers, add extension=cbox_telemetry to a file that "
				      "`php --ini` lists (Debian: phpenmod cbox_telemetry).");
	} else if (strcmp(field(status, "crash_recorder"), "off") == 0) {
		cbox_find(findings, silence, "cli-disabled",
			  WHO " has the extension loaded, but cbox_telemetry.%s is off",
			  json_is_true(json_object_get(status, "enabled")) ? "crash.enabled" : "enabled");
		cbox_advise(findings, "Set it to 1 in a file that `php --ini` lists.");
	} else if (strcmp(base, exam->base) != 0) {
		cbox_find(findings, CBOX_PROBLEM, "cli-other-directory",
			  WHO " records under %s, and this command reads %s", base, exam->base);
		cbox_advise(findings,
			    "Give --dir and the cbox_telemetry.crash.dir of every SAPI and pool the same path.");
	} else if (!cbox_check_profiler(exam, WHO, field(status, "profiler_status"))) {
		cbox_find(findings, CBOX_FINE, "cli", WHO " (%s) loads version %s of the extension, with auto=%d",
			  field(status, "php"), field(status, "version"),
			  json_is_true(json_object_get(status, "auto")));
	}
}

void cbox_check_command_line(cbox_exam *exam)
{
	cbox_text output = {0};
	const int error = ask_php(&output);
	const cbox_str text = cbox_text_str(&output);
	const char *marker = cbox_str_find(text, MARKER "{");
	const size_t before = marker != NULL ? (size_t)(marker - text.bytes) : text.size;
	const cbox_str warnings = cbox_str_cut(cbox_str_trim((cbox_str){text.bytes, before}), 400);
	json_t *status = marker == NULL ? NULL
					: json_loadb(marker + strlen(MARKER), text.size - before - strlen(MARKER),
						     JSON_DISABLE_EOF_CHECK, NULL);

	if (status != NULL) {
		judge(exam, status, warnings);
	} else {
		cbox_find(&exam->findings, CBOX_NOTE, "cli-unknown", WHO " could not be asked: %s%.*s",
			  error == ETIMEDOUT ? "it took too long. "
			  : error != 0	     ? strerror(error)
					     : "it printed no status. ",
			  (int)warnings.size, warnings.bytes);
		cbox_advise(&exam->findings, "Where commands and queue workers run, try `php --ri cbox_telemetry`.");
	}
	json_decref(status);
	cbox_text_free(&output);
}
