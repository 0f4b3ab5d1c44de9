#include "token.h"

#include "ext/bindings/arrays.h"
#include "ext/capture/snapshot.h"
#include "ext/globals.h"

static cbox_str offered_in(int source)
{
	const zval *variables = &PG(http_globals)[source];
	const zval *value = Z_TYPE_P(variables) == IS_ARRAY
				    ? zend_hash_find(Z_ARRVAL_P(variables), CBOX_KEY(CBOX_TOKEN_NAME))
				    : NULL;

	return value != NULL && Z_TYPE_P(value) == IS_STRING ? cbox_str_trim(cbox_str_from(Z_STR_P(value)))
							     : CBOX_LITERAL("");
}

bool cbox_token_admits(cbox_tracking *session, zend_string **cookie)
{
	const cbox_str in_query = offered_in(TRACK_VARS_GET);
	const cbox_str in_cookie = offered_in(TRACK_VARS_COOKIE);
	cbox_spool spool;

	if (EXPECTED(in_query.size == 0 && in_cookie.size == 0) || cbox_sink_open(&spool) < 0) {
		return false;
	}
	const bool is_tracking = cbox_tracking_read(&spool, session);
	cbox_spool_close(&spool);
	if (!is_tracking) {
		return false;
	}

	const cbox_str token = CBOX_TEXT_GET(session->token);
	if (!cbox_secret_matches(token, in_query)) {
		return cbox_secret_matches(token, in_cookie);
	}

	const uint64_t seconds = (session->expires_ns - (uint64_t)cbox_clock_ns(CLOCK_REALTIME)) / CBOX_SECOND;
	*cookie = zend_strpprintf(
		0, "Set-Cookie: " CBOX_TOKEN_NAME "=%.*s; Max-Age=%" PRIu64 "; Path=/; HttpOnly; SameSite=Lax%s",
		(int)token.size, token.bytes, seconds, cbox_exchange_is_https() ? "; Secure" : "");
	return true;
}
