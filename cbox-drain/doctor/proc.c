#include "doctor/proc.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define BIT(signal) (UINT64_C(1) << ((signal)-1))
#define RECORDER_SIGNALS (BIT(SIGSEGV) | BIT(SIGBUS) | BIT(SIGILL) | BIT(SIGFPE) | BIT(SIGABRT))

/* Calls `take` with each line of /proc/<pid>/<file>, less its newline. Returns how many there were, or -1. */
static int read_lines(pid_t pid, const char *file, void (*take)(char *line, void *context), void *context)
{
	char path[64];
	char *line = NULL;
	size_t capacity = 0;
	int count = 0;

	(void)snprintf(path, sizeof(path), "/proc/%d/%s", pid, file);
	FILE *stream = fopen(path, "re");
	if (stream == NULL) {
		return -1;
	}
	for (; getline(&line, &capacity, stream) > 0; count++) {
		line[strcspn(line, "\n")] = '\0';
		take(line, context);
	}
	free(line);
	(void)fclose(stream);
	return count;
}

static bool starts_with(const char *text, const char *prefix)
{
	return cbox_str_starts_with(cbox_str_of(text), cbox_str_of(prefix));
}

static void take_status(char *line, void *context)
{
	cbox_php_process *process = context;
	const char *name = strsep(&line, "\t");

	if (line == NULL) {
		return;
	}
	if (strcmp(name, "Name:") == 0) {
		(void)snprintf(process->name, sizeof(process->name), "%s", line);
	} else if (strcmp(name, "Uid:") == 0) {
		process->uid = (uid_t)strtoul(line + strcspn(line, "\t"), NULL, 10);
	} else if (strcmp(name, "NSpid:") == 0) {
		const char *last = strrchr(line, '\t');

		process->inner_pid = (pid_t)strtol(last != NULL ? last : line, NULL, 10);
	} else if (strcmp(name, "SigCgt:") == 0) {
		const uint64_t caught = strtoull(line, NULL, 16);

		process->is_armed = (caught & RECORDER_SIGNALS) == RECORDER_SIGNALS;
		/* The engine takes these two when its first request begins. A new FPM worker has reset the first. */
		process->has_served = process->is_armed || ((caught & BIT(SIGUSR1)) && (caught & BIT(SIGPROF)));
	}
}

static void take_title(char *line, void *context)
{
	cbox_php_process *process = context;

	if (starts_with(line, "php-fpm: ")) {
		const cbox_str title = cbox_str_trim(cbox_str_of(line));

		(void)snprintf(process->name, sizeof(process->name), "%.*s", (int)title.size, title.bytes);
		process->is_master = starts_with(line, "php-fpm: master");
	}
}

static void take_mapping(char *line, void *context)
{
	cbox_php_process *process = context;
	const char *path = strchr(line, '/');

	if (path == NULL) {
		return;
	}
	const char *file = strrchr(path, '/');
	const int directory = (int)(file - path) - (int)strlen("/slots");

	if (starts_with(file, "/cbox_telemetry.so")) {
		process->has_extension = true;
	} else if (starts_with(file, "/libphp")) {
		process->is_server = true;
	} else if (directory > 0 && starts_with(path + directory, "/slots/") && strstr(line, " rw-s ") != NULL) {
		(void)snprintf(process->spool, sizeof(process->spool), "%.*s", directory, path);
		process->slot_is_deleted = strstr(file, " (deleted)") != NULL;
	}
}

/* php, php8.2, php-fpm8.2, php-cgi; not phpstorm. */
static bool is_php(const char *program)
{
	return starts_with(program, "php") && strchr("-0123456789 ", program[3]) != NULL;
}

/* A script that is run by its #! line gives the process its own name. */
static bool runs_php(pid_t pid, const char *name)
{
	char link[64];
	char program[PATH_MAX] = "";

	(void)snprintf(link, sizeof(link), "/proc/%d/exe", pid);
	return is_php(readlink(link, program, sizeof(program) - 1) > 0 ? basename(program) : name);
}

bool cbox_php_process_read(pid_t pid, cbox_php_process *out)
{
	*out = (cbox_php_process){.pid = pid, .inner_pid = pid};
	if (read_lines(pid, "status", take_status, out) <= 0) {
		return false;
	}

	const bool is_apache = strcmp(out->name, "apache2") == 0 || strcmp(out->name, "httpd") == 0;
	if (!is_apache && !runs_php(pid, out->name)) {
		return false;
	}
	out->is_server = starts_with(out->name, "php-fpm") || starts_with(out->name, "php-cgi");
	const int mappings = read_lines(pid, "maps", take_mapping, out);
	out->shows_maps = mappings > 0;
	if (is_apache) {
		out->is_master = out->uid == 0;
		out->is_server |= out->is_armed;
	}

	/* Read last: a process that has ended meanwhile has no command line. */
	return read_lines(pid, "cmdline", take_title, out) > 0 && (!is_apache || out->is_server);
}

size_t cbox_php_processes_read(cbox_php_process **out)
{
	DIR *listing = opendir("/proc");
	cbox_php_process process;
	cbox_text all = {0};

	for (const struct dirent *entry; listing != NULL && (entry = readdir(listing)) != NULL;) {
		const pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);

		if (pid > 0 && cbox_php_process_read(pid, &process)) {
			cbox_text_add(&all, (cbox_str){(const char *)&process, sizeof(process)});
		}
	}
	if (listing != NULL) {
		closedir(listing);
	}
	*out = (cbox_php_process *)all.bytes;
	return all.size / sizeof(process);
}

typedef struct {
	cbox_text path; /* Escaped as in mountinfo. */
	size_t matched;
	cbox_text source; /* The device, and the path on it. */
	bool is_read_only;
} mount_search;

/* "36 35 98:0 /root /mount/point rw,noatime …", in the order of mounting. */
static void take_mount(char *line, void *context)
{
	enum { DEVICE = 2, ROOT, POINT, OPTIONS, FIELDS };
	mount_search *search = context;
	const char *fields[FIELDS];

	for (size_t i = 0; i < FIELDS; i++) {
		fields[i] = strsep(&line, " ");
	}
	if (line == NULL) {
		return;
	}

	const cbox_str path = cbox_text_str(&search->path);
	const cbox_str point = cbox_str_of(strcmp(fields[POINT], "/") == 0 ? "" : fields[POINT]);
	if (point.size >= search->matched && cbox_str_starts_with(path, point) && path.bytes[point.size] == '/') {
		search->matched = point.size;
		search->is_read_only = starts_with(fields[OPTIONS], "ro");
		search->source.size = 0;
		cbox_text_printf(&search->source, "%s %s%.*s", fields[DEVICE],
				 strcmp(fields[ROOT], "/") == 0 ? "" : fields[ROOT], (int)(path.size - point.size),
				 path.bytes + point.size);
	}
}

static mount_search find_mount(pid_t pid, const char *path)
{
	mount_search search = {0};

	for (const char *at = strcmp(path, "/") == 0 ? "" : path; *at != '\0'; at++) {
		cbox_text_printf(&search.path, strchr(" \t\n\\", *at) != NULL ? "\\%03o" : "%c", *at);
	}
	cbox_text_puts(&search.path, "/");
	read_lines(pid, "mountinfo", take_mount, &search);
	cbox_text_free(&search.path);
	return search;
}

cbox_mount_view cbox_mount_view_of(pid_t pid, const char *path)
{
	mount_search ours = find_mount(getpid(), path);
	mount_search theirs = find_mount(pid, path);
	const cbox_mount_view view = {
		.is_shared = ours.source.size == 0 || theirs.source.size == 0 ||
			     cbox_str_equals(cbox_text_str(&ours.source), cbox_text_str(&theirs.source)),
		.is_read_only = theirs.is_read_only,
	};

	cbox_text_free(&ours.source);
	cbox_text_free(&theirs.source);
	return view;
}
