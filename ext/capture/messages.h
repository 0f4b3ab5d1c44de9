/* The request and the response, as a capture's details hold them. */
#ifndef CBOX_MESSAGES_H
#define CBOX_MESSAGES_H

#include <php.h>

/* Adds "request", "url" and "variables", while the program's variables still exist. */
void cbox_messages_put_request(zval *details);

/* Adds "response", once it has been sent. */
void cbox_messages_put_response(zval *details);

#endif
