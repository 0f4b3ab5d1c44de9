#include "core/spools.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/message.h"
#include "spool/pending.h"
#include "spool/slot.h"

static unsigned lock_wait_seconds; /* 0: no limit. */

static void report(const cbox_spool *spool, const cbox_notice *notice)
{
	const char *area = cbox_area_name(notice->area);
	const char *cause = strerror(notice->error);

	if (notice->error == 0) {
		cbox_note("%s/%s/%s: %s; %s", spool->path, area, notice->name, notice->problem, notice->outcome);
	} else if (strcmp(cause, notice->problem) == 0) {
		cbox_fail("%s/%s/%s: %s; %s", spool->path, area, notice->name, cause, notice->outcome);
	} else {
		cbox_fail("%s/%s/%s: %s; %s (%s)", spool->path, area, notice->name, notice->problem, notice->outcome,
			  cause);
	}
}

bool cbox_spool_check(const cbox_spool *spool, int rc, const char *action)
{
	if (rc < 0) {
		cbox_fail("%s: cannot %s: %s", spool->path, action, strerror(-rc));
	}
	return rc >= 0;
}

void cbox_spool_refuse(const cbox_spool *spool)
{
	cbox_fail("cannot use %s as uid %u: %s", spool->path, geteuid(), spool->problem);
}

static void give_up_sigsafe(int signal)
{
	static const char message[] = "cbox-drain: another drain keeps this user's spool locked; going on without it\n";

	(void)signal;
	(void)!write(STDERR_FILENO, message, sizeof(message) - 1);
	_exit(EXIT_FAILURE);
}

void cbox_spools_limit_lock_wait(unsigned seconds)
{
	lock_wait_seconds = seconds;
	(void)signal(SIGALRM, give_up_sigsafe);
}

bool cbox_spool_lock(cbox_spool *spool)
{
	alarm(lock_wait_seconds);
	const int rc = cbox_pending_lock(spool, true);
	alarm(0);

	return rc != -ENOENT && cbox_spool_check(spool, rc, "lock pending/");
}

void cbox_spool_tidy(cbox_spool *spool)
{
	cbox_spool_check(spool, cbox_store_tidy(spool, CBOX_PENDING), "tidy pending/");
}

static void open_place(cbox_spools *spools, cbox_place place, const char *base)
{
	cbox_spool *spool = &spools->open[spools->count];
	const int rc = cbox_spool_open(spool, place, base);

	cbox_text_printf(&spools->places, "%s%s", spools->places.size > 0 ? " or " : "", spool->path);
	if (rc < 0) {
		if (rc != -ENOENT) {
			cbox_spool_refuse(spool);
		}
		return;
	}

	spools->count++;
	spool->notify = report;
	cbox_spool_check(spool, spool->control_error, "use the control file");
	cbox_spool_check(spool, cbox_slots_collect(spool), "collect from slots/");
}

static void open_places(cbox_spools *spools, const char *dir)
{
	spools->count = 0;
	spools->places = (cbox_text){0};
	if (dir != NULL) {
		open_place(spools, CBOX_PLACE_NAMED, dir);
	} else {
		open_place(spools, CBOX_PLACE_DEFAULT, NULL);
		open_place(spools, CBOX_PLACE_FALLBACK, NULL);
	}
}

void cbox_spools_open(cbox_spools *spools, const char *dir)
{
	open_places(spools, dir);
	for (size_t i = 0; i < spools->count; i++) {
		cbox_spool_tidy(&spools->open[i]);
	}
}

void cbox_spools_reopen(cbox_spools *spools, const char *dir)
{
	cbox_spools_close(spools);
	open_places(spools, dir);
}

void cbox_spools_close(cbox_spools *spools)
{
	for (size_t i = 0; i < spools->count; i++) {
		cbox_spool_close(&spools->open[i]);
	}
	cbox_text_free(&spools->places);
}
