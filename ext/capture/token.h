/* Decides whether a request is captured. */
#ifndef CBOX_TOKEN_H
#define CBOX_TOKEN_H

#include <php.h>

#include "spool/tracking.h"

/*
 * True if the request carries the token of this user's tracking session. If
 * that came in the query, *cookie is the Set-Cookie header to send.
 */
bool cbox_token_admits(cbox_tracking *session, zend_string **cookie);

#endif
