#include "core/session.h"

#include <errno.h>

#include "core/message.h"
#include "core/spools.h"

static bool start_in(cbox_spool *spool, cbox_str token, cbox_tracking *out)
{
	const bool is_started = cbox_spool_check(spool, cbox_tracking_start(spool, token, out), "start tracking");

	cbox_spool_close(spool);
	return is_started;
}

bool cbox_session_start(const char *dir, cbox_str token, cbox_tracking *out)
{
	cbox_tracking copy;
	cbox_spool spool;

	if (cbox_spool_create(&spool, dir) < 0) {
		cbox_spool_refuse(&spool);
		return false;
	}
	if (!start_in(&spool, token, out)) {
		return false;
	}
	/* Workers that started before the default place existed are still in the fallback. */
	return dir != NULL || cbox_spool_open(&spool, CBOX_PLACE_FALLBACK, NULL) < 0 ||
	       start_in(&spool, CBOX_TEXT_GET(out->token), &copy);
}

static bool stop_in(cbox_place place, const char *dir)
{
	cbox_spool spool;
	const int rc = cbox_spool_open(&spool, place, dir);

	/* Workers pass over a default place that they cannot trust, so no session is there. */
	if (rc == -ENOENT || (rc == -EPERM && dir == NULL)) {
		return true;
	}
	if (rc < 0) {
		cbox_spool_refuse(&spool);
		return false;
	}

	const bool is_stopped = cbox_spool_check(&spool, cbox_tracking_stop(&spool), "stop tracking");
	cbox_spool_close(&spool);
	return is_stopped;
}

bool cbox_session_stop(const char *dir)
{
	const bool is_stopped = stop_in(dir != NULL ? CBOX_PLACE_NAMED : CBOX_PLACE_DEFAULT, dir);

	return (dir != NULL || stop_in(CBOX_PLACE_FALLBACK, NULL)) && is_stopped;
}
