#include "errors.h"

#include <zend_observer.h>

#include "ext/bindings/arrays.h"
#include "ext/capture/snapshot.h"
#include "ext/globals.h"
#include "ext/process/threads.h"

#define MAX_ROWS 200

void cbox_errors_begin(void)
{
	zend_hash_init(&CBOX_G(capture).errors.rows, 0, NULL, ZVAL_PTR_DTOR, false);
}

void cbox_errors_add(const char *level, cbox_str message, const zend_string *file, uint32_t line)
{
	cbox_errors *errors = &CBOX_G(capture).errors;
	const cbox_shield *shield = CBOX_G(capture).plugins.shield;
	const char *plugin = shield != NULL ? ZSTR_VAL(shield->owner.name) : "";
	const char *path = file != NULL ? ZSTR_VAL(file) : "";
	zval text;
	zval row;

	cbox_aside_begin();
	cbox_snapshot_text(&text, message, message.size, CBOX_MAX_STRING);

	zend_string *key = zend_strpprintf(0, "%s\n%s\n%s:%" PRIu32 "\n%s", level, plugin, path, line, Z_STRVAL(text));
	const zval *known = zend_hash_find(&errors->rows, key);
	errors->count++;
	if (known != NULL) {
		Z_LVAL_P(zend_hash_find(Z_ARRVAL_P(known), CBOX_KEY("count")))++;
	} else if (zend_hash_num_elements(&errors->rows) >= MAX_ROWS && strcmp(level, "Fatal error") != 0) {
		errors->left_out++;
	} else {
		cbox_snapshot_array(&row);
		PUT_TEXT(&row, "level", level);
		Z_TRY_ADDREF(text);
		cbox_put(&row, CBOX_KEY("message"), &text);
		PUT_STR(&row, "file", cbox_str_of(path));
		PUT_INT(&row, "line", line);
		PUT_INT(&row, "count", 1);
		if (shield != NULL) {
			PUT_STR(&row, "plugin", cbox_str_of(plugin));
		}
		zend_hash_add_new(&errors->rows, key, &row);
	}
	zend_string_release(key);
	zval_ptr_dtor(&text);
	cbox_aside_end();
}

static const char *level_of(int type)
{
	/* That is how @ works. */
	const bool is_silenced = CBOX_G(capture).plugins.shield == NULL && (type & EG(error_reporting)) == 0;

	if ((type & E_FATAL_ERRORS) != 0) {
		return "Fatal error";
	}
	if ((type & (E_DEPRECATED | E_USER_DEPRECATED)) != 0) {
		return is_silenced ? "Deprecated (silenced)" : "Deprecated";
	}
	if ((type & (E_NOTICE | E_USER_NOTICE)) != 0) {
		return is_silenced ? "Notice (silenced)" : "Notice";
	}
	return is_silenced ? "Warning (silenced)" : "Warning";
}

/* Unlike zend_error_cb, this also hears of the errors that the program's handler takes. */
static void on_error(int type, zend_string *file, uint32_t line, zend_string *message)
{
	if (cbox_threads_current() != NULL && CBOX_G(capture).stage == CBOX_CAPTURE_RUNNING) {
		cbox_errors_add(level_of(type), cbox_str_from(message), file, line);
		if ((type & E_FATAL_ERRORS) != 0) {
			cbox_shield_take_fatal_error();
		}
	}
}

void cbox_errors_startup(void)
{
	zend_observer_error_register(on_error);
}

void cbox_errors_end(zval *list)
{
	cbox_errors *errors = &CBOX_G(capture).errors;

	ZVAL_ARR(list, zend_array_to_list(&errors->rows));
	zend_hash_destroy(&errors->rows);
	if (errors->left_out > 0) {
		cbox_snapshot_note_cut(list, errors->left_out);
	}
}
