/*
 * Runs a plugin's code so that the program cannot tell. Its output, errors and
 * exceptions go to the capture, and it can change no header and no handler.
 */
#ifndef CBOX_SHIELD_H
#define CBOX_SHIELD_H

#include <php.h>

#include <php_output.h>

/* Whose code runs. */
typedef struct {
	zend_string *name;
	HashTable *globals; /* Its top-level variables, as references, which only its own code sees. May be NULL. */
} cbox_owner;

typedef struct {
	zval handler;
	int stack_size;
} cbox_saved_handler;

typedef struct cbox_shield cbox_shield;
struct cbox_shield {
	cbox_shield *outer;
	cbox_owner owner;
	bool is_up;
	bool takes_fatal_errors;

	/* The program's state. */
	const zend_execute_data *frame;
	zend_output_globals output;
	zend_object *exception;
	const zend_op *opline_before_exception;
	cbox_saved_handler error_handler;
	cbox_saved_handler exception_handler;
	zend_error_handling error_handling;
	zend_string *last_error_message;
	zend_string *last_error_file;
	int last_error_type;
	int last_error_line;
	int json_error;
	int handled_errors;
	int error_reporting;
	int exit_status;
	int status;
	int connection_status;
	bool headers_sent;
};

/* For plugin code that the engine calls, not we. */
void cbox_shield_raise(cbox_shield *shield, cbox_owner owner);
void cbox_shield_lower(cbox_shield *shield);

/* False after a fatal error, from which the program goes on. */
bool cbox_shield_run(cbox_owner owner, void (*call)(void *), void *argument);

/* Does not return if the error is a plugin's and can be survived. Running out of time or memory is the request's. */
void cbox_shield_take_fatal_error(void);

#endif
