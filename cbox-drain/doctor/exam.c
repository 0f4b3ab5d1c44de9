#include "doctor/exam.h"

#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>

void cbox_base_resolve(char out[PATH_MAX], const char *base)
{
	if (base == NULL || base[0] == '\0') {
		base = CBOX_DEFAULT_BASE;
	}
	if (realpath(base, out) == NULL) {
		(void)snprintf(out, PATH_MAX, "%s", base);
		for (size_t size = strlen(out); size > 1 && out[size - 1] == '/'; size--) {
			out[size - 1] = '\0';
		}
	}
}

void cbox_exam_begin(cbox_exam *exam, const char *dir)
{
	*exam = (cbox_exam){.dir = dir, .live_pids = json_object(), .findings.by_message = json_object()};
	cbox_base_resolve(exam->base, dir);
	exam->process_count = cbox_php_processes_read(&exam->processes);
}

void cbox_exam_end(cbox_exam *exam)
{
	free(exam->processes);
	json_decref(exam->live_pids);
	json_decref(exam->findings.by_message);
}

void cbox_exam_add_live_pid(cbox_exam *exam, pid_t pid)
{
	json_object_setn_new_nocheck(exam->live_pids, (const char *)&pid, sizeof(pid), json_true());
	exam->has_seen_writer = true;
}

bool cbox_exam_has_live_pid(const cbox_exam *exam, pid_t pid)
{
	return json_object_getn(exam->live_pids, (const char *)&pid, sizeof(pid)) != NULL;
}

cbox_user_name cbox_user_name_of(uid_t uid)
{
	const struct passwd *account = getpwuid(uid);
	cbox_user_name name;

	if (account != NULL) {
		(void)snprintf(name.text, sizeof(name.text), "%s", account->pw_name);
	} else {
		(void)snprintf(name.text, sizeof(name.text), "%u", uid);
	}
	return name;
}
