/* The tracking session, in every place where the user's workers may look for it. `dir` may be NULL. */
#ifndef CBOX_DRAIN_SESSION_H
#define CBOX_DRAIN_SESSION_H

#include "spool/tracking.h"

/* Makes the spool if need be. An empty token asks for a random one. False after cbox_fail(). */
CBOX_MUST_CHECK bool cbox_session_start(const char *dir, cbox_str token, cbox_tracking *out);

/* False after cbox_fail(). */
bool cbox_session_stop(const char *dir);

#endif
