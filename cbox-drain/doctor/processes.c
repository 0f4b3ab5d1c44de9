/*
 * Why does a running PHP hold no slot here? This is judged from /proc alone. FPM's binary could print its
 * configuration, but any user can start a process that names any binary, so none is ever run.
 */
#include <stdio.h>
#include <unistd.h>

#include "doctor/checks.h"

#define WHERE_SETTINGS_ARE "`php-fpm -i` shows FPM's php.ini, and `php-fpm -tt` each pool's php_admin_value lines."
#define ROOT_SEES_MORE "Run doctor as root, without --user, to tell which. "

typedef struct {
	cbox_exam *exam;
	cbox_findings *findings;
	cbox_php_process process;
	cbox_user_name user;
	char who[256];
	/* Of a process that does not record. Many commands have no need to, such as a deploy's Composer. */
	cbox_level silence;
} suspect;

static bool is_fallback(const char *spool)
{
	return cbox_str_starts_with(cbox_str_of(spool), CBOX_LITERAL(CBOX_FALLBACK_PREFIX)) &&
	       strchr(spool + strlen(CBOX_FALLBACK_PREFIX), '/') == NULL;
}

static void report_private_tmp(const suspect *it)
{
	cbox_find(
		it->findings, CBOX_PROBLEM, "private-tmp",
		"%s has a /tmp of its own (systemd's PrivateTmp), where no drain sees its records and a restart wipes "
		"them",
		it->who);
	cbox_advise(it->findings, "As root: install -d -m 1777 " CBOX_DEFAULT_BASE ". Leave cbox_telemetry.crash.dir "
				  "unset or outside /tmp, and restart PHP.");
}

static void report_hidden(const suspect *it, const char *path)
{
	const pid_t pid = it->process.pid;

	if (cbox_str_starts_with(cbox_str_of(path), CBOX_LITERAL("/tmp/")) &&
	    !cbox_mount_view_of(pid, "/tmp").is_shared) {
		report_private_tmp(it);
		return;
	}
	cbox_find(it->findings, CBOX_PROBLEM, "other-mount", "%s sees other files at %s than this command does",
		  it->who, path);
	cbox_advise(it->findings, "Mount the same volume there for both.");
}

/* The causes that its mounts show, even before its first request. Returns false if there is none. */
static bool judge_mounts(const suspect *it)
{
	const cbox_exam *exam = it->exam;
	const cbox_mount_view base = cbox_mount_view_of(it->process.pid, exam->base);

	if (!base.is_shared) {
		report_hidden(it, exam->base);
	} else if (base.is_read_only) {
		cbox_find(it->findings, CBOX_PROBLEM, "read-only", "%s sees %s read-only", it->who, exam->base);
		cbox_advise(it->findings, "Mount it writable. Under systemd, add it to the service's ReadWritePaths=.");
	} else if (exam->dir == NULL && !exam->base_is_usable &&
		   !cbox_mount_view_of(it->process.pid, "/tmp").is_shared) {
		report_private_tmp(it);
	} else {
		return false;
	}
	return true;
}

/* Returns false if there is nothing to say. */
static bool judge_slot(const suspect *it)
{
	const cbox_php_process *process = &it->process;
	char expected[PATH_MAX + 16];

	(void)snprintf(expected, sizeof(expected), "%s/%u", it->exam->base, process->uid);
	it->exam->has_seen_writer = true;

	if (process->slot_is_deleted) {
		cbox_find(it->findings, CBOX_NOTE, "slot-removed", "%s holds a slot that was removed from %s", it->who,
			  process->spool);
		cbox_advise(it->findings,
			    "It makes another at its next request or unit. Keep cleaners out of the spool.");
	} else if (!cbox_mount_view_of(process->pid, process->spool).is_shared) {
		/* Why it fell back is what has to be put right. */
		if (it->exam->dir != NULL || !is_fallback(process->spool) || !judge_mounts(it)) {
			report_hidden(it, process->spool);
		}
	} else if (strcmp(process->spool, expected) != 0 && !(it->exam->dir == NULL && is_fallback(process->spool))) {
		cbox_find(it->findings, CBOX_PROBLEM, "other-directory", "%s records in %s, which is not read here",
			  it->who, process->spool);
		if (is_fallback(process->spool)) {
			cbox_advise(it->findings, "Leave out --dir, or set cbox_telemetry.crash.dir for it too.");
		} else {
			cbox_advise(it->findings,
				    "Use --dir %.*s, or give every SAPI and pool the same cbox_telemetry.crash.dir.",
				    (int)(strrchr(process->spool, '/') - process->spool), process->spool);
		}
	} else if (process->uid != geteuid()) {
		cbox_find(it->findings, CBOX_FINE, "recording", "%s is recording in %s", it->who, process->spool);
		cbox_advise(it->findings, "For its settings and records, add --user %s.", it->user.text);
	} else {
		return false;
	}
	return true;
}

/* Returns false if it has since ended, or taken a slot. */
static bool judge_no_slot(const suspect *it)
{
	cbox_php_process now;

	if (!cbox_php_process_read(it->process.pid, &now) || !now.is_armed || now.spool[0] != '\0') {
		return false;
	}
	if (!it->process.shows_maps) {
		cbox_find(it->findings, CBOX_PROBLEM, "no-slot",
			  "%s runs the extension, but records in another directory or cannot use its own", it->who);
		cbox_advise(it->findings, ROOT_SEES_MORE "Or read spool_path and spool_status in its phpinfo().");
		return true;
	}
	cbox_find(it->findings, CBOX_PROBLEM, "no-directory",
		  "%s runs the extension, but has no directory that it can use", it->who);
	cbox_advise(it->findings,
		    "spool_status in its phpinfo() says why, and so does doctor with --user %s and its "
		    "cbox_telemetry.crash.dir as --dir. " WHERE_SETTINGS_ARE,
		    it->user.text);
	return true;
}

static void report_switched_off(const suspect *it)
{
	if (it->process.shows_maps) {
		cbox_find(it->findings, it->silence, "disabled", "%s has the extension loaded, but switched off",
			  it->who);
	} else {
		cbox_find(it->findings, it->silence, "not-recording", "%s lacks the extension, or has it switched off",
			  it->who);
	}
	cbox_advise(it->findings, "%sSet cbox_telemetry.enabled=1 and cbox_telemetry.crash.enabled=1. %s",
		    it->process.shows_maps ? "" : ROOT_SEES_MORE, it->process.is_server ? WHERE_SETTINGS_ARE : "");
}

/* Returns false if there is nothing to say. */
static bool judge(const suspect *it)
{
	const cbox_php_process *process = &it->process;
	const bool is_ours = process->uid == geteuid();
	const bool needs_no_word = process->is_master || (is_ours && process->is_armed &&
							  cbox_exam_has_live_pid(it->exam, process->inner_pid));

	if (!cbox_mount_view_of(process->pid, "/").is_shared) {
		if (needs_no_word) {
			return false;
		}
		cbox_find(it->findings, CBOX_NOTE, "container", "%s runs in another container", it->who);
		cbox_advise(it->findings, "Run doctor in there.");
	} else if (process->spool[0] != '\0') {
		return judge_slot(it);
	} else if (process->shows_maps && !process->has_extension && !process->is_armed) {
		cbox_find(it->findings, it->silence, "not-loaded", "%s has not loaded the extension", it->who);
		cbox_advise(it->findings, "Add extension=cbox_telemetry to the php.ini of that SAPI (Debian: phpenmod "
					  "cbox_telemetry), and restart it.");
	} else if (needs_no_word) {
		return false;
	} else if (!is_ours && geteuid() != 0) {
		cbox_find(it->findings, CBOX_NOTE, "unseen", "%s cannot be examined by this user", it->who);
		cbox_advise(it->findings, "Run doctor as root, or as user %s.", it->user.text);
	} else if (process->has_served && !process->is_armed) {
		report_switched_off(it);
	} else if (judge_mounts(it)) {
		return true;
	} else if (process->is_armed) {
		return judge_no_slot(it);
	} else {
		cbox_find(it->findings, CBOX_NOTE, "idle", "%s shows no sign of having served a request", it->who);
		cbox_advise(it->findings,
			    "A worker takes its slot at its first request. If it has had one, the extension "
			    "is not loaded or is switched off.");
	}
	return true;
}

void cbox_check_processes(cbox_exam *exam)
{
	suspect it = {.exam = exam, .findings = &exam->findings};

	for (size_t i = 0; i < exam->process_count; i++) {
		it.process = exam->processes[i];
		it.user = cbox_user_name_of(it.process.uid);
		it.silence = it.process.is_server ? CBOX_PROBLEM : CBOX_NOTE;
		(void)snprintf(it.who, sizeof(it.who), "\"%s\" of user %s", it.process.name, it.user.text);
		if (judge(&it)) {
			cbox_finding_add_pid(it.findings, it.process.pid);
		}
	}
	if (exam->process_count == 0 && !exam->has_seen_writer) {
		cbox_find(it.findings, CBOX_NOTE, "no-php", "no running PHP holds a slot here or shows in /proc");
		cbox_advise(it.findings,
			    "Send PHP a request and try again. If it runs in another container, run doctor there.");
	}
}
