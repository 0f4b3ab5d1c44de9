/* What the processes that hold a slot really run with: each writes that into its slot. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "doctor/checks.h"
#include "spool/slot.h"

#define STR(field) (int)CBOX_TEXT_GET(field).size, (field).bytes

typedef struct {
	cbox_exam *exam;
	cbox_slot *slot; /* A copy of its head and settings. */
	size_t deaths;
} survey;

static json_t *parse_settings(cbox_str lines)
{
	char *copy = cbox_need(strndup(lines.bytes, lines.size));
	json_t *settings = json_object();

	for (char *rest = copy, *value; (value = strsep(&rest, "\n")) != NULL;) {
		const char *name = strsep(&value, "=");

		if (value != NULL) {
			json_object_set_new(settings, name, cbox_json_text(cbox_str_of(value)));
		}
	}
	free(copy);
	return settings;
}

static const char *setting(const json_t *settings, const char *name)
{
	const char *value = json_string_value(json_object_get(settings, name));

	return value != NULL ? value : "?";
}

bool cbox_check_profiler(cbox_exam *exam, const char *who, const char *status)
{
	const bool is_meant = strcmp(status, "disabled by configuration") == 0;

	if (strcmp(status, "ready") == 0) {
		return false;
	}
	cbox_find(&exam->findings, is_meant ? CBOX_NOTE : CBOX_PROBLEM, "profiler", "%s takes no profiles: %s", who,
		  status);
	cbox_advise(&exam->findings, "%s",
		    is_meant ? "For profiles, set cbox_telemetry.profiler.enabled=1."
			     : "Remove that cause and restart PHP. Until then slow units come without stacks.");
	return true;
}

static void check_settings(cbox_exam *exam, const char *who, pid_t pid, const json_t *settings)
{
	cbox_findings *findings = &exam->findings;

	if (cbox_check_profiler(exam, who, setting(settings, "profiler_status"))) {
		cbox_finding_add_pid(findings, pid);
	}
	if (strcmp(setting(settings, "auto"), "0") == 0) {
		cbox_find(findings, CBOX_NOTE, "no-units", "%s opens no units by itself, so it may record only crashes",
			  who);
		cbox_advise(findings, "Call cbox_telemetry_begin() around each job, as the Laravel package does, "
				      "or set cbox_telemetry.auto=1.");
		cbox_finding_add_pid(findings, pid);
	}
	if (strcmp(setting(settings, "profiler.slow_ms"), "-1") == 0) {
		cbox_find(findings, CBOX_NOTE, "never-slow", "%s keeps no slow units: profiler.slow_ms is -1", who);
		cbox_advise(findings, "To keep them, set cbox_telemetry.profiler.slow_ms to a number of milliseconds.");
		cbox_finding_add_pid(findings, pid);
	}
	if (strtoull(setting(settings, "spool_dropped"), NULL, 10) > 0) {
		cbox_find(findings, CBOX_NOTE, "dropped", "%s has failed to write records since it started", who);
		cbox_advise(findings, "spool_status in its cbox_telemetry_status() or phpinfo() has the last reason.");
		cbox_finding_add_pid(findings, pid);
	}
	if (strcmp(setting(settings, "version"), CBOX_VERSION) != 0) {
		cbox_find(findings, CBOX_NOTE, "version",
			  "%s has version %s of the extension, and this is " CBOX_VERSION, who,
			  setting(settings, "version"));
		cbox_advise(findings, "Install the same release of both, and restart PHP.");
		cbox_finding_add_pid(findings, pid);
	}
}

static void check_live(cbox_exam *exam, const cbox_slot *slot)
{
	const cbox_stamp *stamp = &slot->head.stamp;
	const pid_t pid = (pid_t)stamp->pid;
	json_t *settings = parse_settings(CBOX_TEXT_GET(slot->settings));
	char who[sizeof(*stamp)];

	(void)snprintf(who, sizeof(who), "PHP %.*s (%.*s%s%.*s)", STR(stamp->php_version), STR(stamp->sapi),
		       stamp->service.size > 0 ? ", service " : "", STR(stamp->service));
	cbox_exam_add_live_pid(exam, pid);

	/* It writes them a moment after it takes the slot. */
	if (json_object_size(settings) > 0) {
		cbox_find(&exam->findings, CBOX_FINE, "recording",
			  "%s is recording, with auto=%s slow_ms=%s period_us=%s ramp_ms=%s metrics=%s", who,
			  setting(settings, "auto"), setting(settings, "profiler.slow_ms"),
			  setting(settings, "profiler.period_us"), setting(settings, "profiler.ramp_ms"),
			  setting(settings, "metrics.enabled"));
		cbox_finding_add_pid(&exam->findings, pid);
		cbox_finding_set(&exam->findings, "sapi", cbox_json_text(CBOX_TEXT_GET(stamp->sapi)));
		cbox_finding_set(&exam->findings, "service", cbox_json_text(CBOX_TEXT_GET(stamp->service)));
		cbox_finding_set(&exam->findings, "script", cbox_json_text(CBOX_TEXT_GET(stamp->script)));
		cbox_finding_set(&exam->findings, "settings", json_incref(settings));
		check_settings(exam, who, pid, settings);
	}
	json_decref(settings);
}

static int visit_slot(cbox_spool *spool, const char *name, void *context)
{
	const size_t size = offsetof(cbox_slot, native);
	survey *all = context;
	const cbox_slot_head *head = &all->slot->head;
	cbox_path path;
	struct stat st;

	cbox_path_of(&path, CBOX_SLOTS, name);
	const int fd = cbox_file_open(spool->fd, path.path, O_RDONLY, &st);
	if (fd < 0) {
		return 0;
	}
	const bool is_slot = cbox_file_read(fd, all->slot, size, 0) == (ssize_t)size &&
			     memcmp(head->magic, CBOX_SLOT_MAGIC, sizeof(head->magic)) == 0 &&
			     head->version == CBOX_FORMAT_VERSION;
	/*
	 * Only trying a lock shows it across containers. Nobody waits for these locks, and a free one is
	 * held just until the close: who comes in between takes the next slot, or this one the next time.
	 */
	const bool is_live = is_slot && flock(fd, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK;
	close(fd);

	if (is_live) {
		check_live(all->exam, all->slot);
	} else if (is_slot && (head->crash_stage != CBOX_STAGE_NONE || head->unit_open)) {
		all->deaths++;
	}
	return 0;
}

void cbox_check_slots(cbox_exam *exam, cbox_spool *spool)
{
	survey all = {.exam = exam, .slot = cbox_allocate(1, sizeof(cbox_slot))};

	if (cbox_store_visit(spool, CBOX_SLOTS, visit_slot, &all) == 0 && all.deaths > 0) {
		cbox_find(&exam->findings, CBOX_NOTE, "deaths",
			  "%s/slots holds what %zu crashed or killed process%s left", spool->path, all.deaths,
			  all.deaths == 1 ? "" : "es");
		cbox_advise(&exam->findings, "The next drain, or `cbox-drain list`, makes records of that.");
	}
	free(all.slot);
}
