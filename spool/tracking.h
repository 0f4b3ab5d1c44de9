/* The tracking session: the token that a request must carry to be captured. One for each user. */
#ifndef CBOX_TRACKING_H
#define CBOX_TRACKING_H

#include "spool.h"

#define CBOX_TOKEN_NAME "zraytok"
#define CBOX_TRACKING_NS (86400 * CBOX_SECOND)
#define CBOX_MIN_TOKEN 8
#define CBOX_MAX_TOKEN 128

/* The file "tracking" in the user's directory. The times are Unix times. */
typedef struct {
	char magic[8];
	uint64_t started_ns;
	uint64_t expires_ns;
	CBOX_TEXT(136) token;
} cbox_tracking;
CBOX_AT(cbox_tracking, magic, 0);
CBOX_AT(cbox_tracking, started_ns, 8);
CBOX_AT(cbox_tracking, expires_ns, 16);
CBOX_AT(cbox_tracking, token, 24);
CBOX_SIZE(cbox_tracking, 160);

/* True if it has an allowed length, and only letters, digits and "-._~", which need no escaping anywhere. */
bool cbox_token_is_valid(cbox_str token);

/* Replaces any session. An empty token asks for a random one. Returns -EINVAL for one that is not valid. */
CBOX_MUST_CHECK int cbox_tracking_start(cbox_spool *spool, cbox_str token, cbox_tracking *out);

/* Returns 0 also if there was no session. */
CBOX_MUST_CHECK int cbox_tracking_stop(cbox_spool *spool);

/* False if there is no session, or it has expired. */
bool cbox_tracking_read(cbox_spool *spool, cbox_tracking *out);

/* Its time depends on the length of `secret` alone. */
bool cbox_secret_matches(cbox_str secret, cbox_str guess);

#endif
