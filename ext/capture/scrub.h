/* Takes the secrets out of a capture: those that have a name in some text, and every copy of a known one. */
#ifndef CBOX_SCRUB_H
#define CBOX_SCRUB_H

#include <php.h>

#include "ext/capture/secrets.h"

/* A string or a number that was masked by name. */
void cbox_scrub_learn(zval *value);
void cbox_scrub_learn_text(cbox_str value);

/* Learns the values that have secret names in `text`. */
void cbox_scrub_study(cbox_str text, bool is_form);

/*
 * Changes a snapshot in place, and fills `secrets` for the record's other
 * parts. Interned strings are ours, and stay. `form` may be NULL, or is the
 * one string in it that is a form. It sets json_last_error(), so the program
 * must have ended.
 */
void cbox_scrub_snapshot(zval *snapshot, const zend_string *form, cbox_secrets *secrets);

#endif
