#include "pcntl.h"

/* How pcntl's globals begin in PHP 8.2 to 8.5. It installs no header. */
typedef struct {
	HashTable handlers;
	char is_dispatching; /* A bool, or the low byte of an int. While it is set, pcntl leaves its queue alone. */
} pcntl_globals;

static pcntl_globals *find_globals(void)
{
	const zend_module_entry *module = zend_hash_str_find_ptr(&module_registry, ZEND_STRL("pcntl"));

	if (PHP_VERSION_ID >= 80600 || module == NULL || module->globals_size < sizeof(pcntl_globals)) {
		return NULL;
	}
#ifdef ZTS
	return ts_resource(*module->globals_id_ptr);
#else
	return module->globals_ptr;
#endif
}

/* Not through the engine, which would push a frame and tell observers of a call that the program never made. */
static bool is_asynchronous(void)
{
	zend_function *getter = zend_hash_str_find_ptr(CG(function_table), ZEND_STRL("pcntl_async_signals"));
	zend_execute_data call = {.func = getter};
	zval result;

	ZVAL_FALSE(&result);
	if (getter != NULL && getter->type == ZEND_INTERNAL_FUNCTION) {
		getter->internal_function.handler(&call, &result);
	}
	return Z_TYPE(result) == IS_TRUE;
}

static void call_held(pcntl_globals *pcntl, void (*hooks)(zend_execute_data *frame), zend_execute_data *frame)
{
	volatile bool is_fatal = true;

	pcntl->is_dispatching = 1;
	zend_try
	{
		hooks(frame);
		is_fatal = false;
	}
	zend_end_try();
	pcntl->is_dispatching = 0;
	if (is_fatal) {
		zend_bailout();
	}
}

void cbox_pcntl_hold_during(void (*hooks)(zend_execute_data *frame), zend_execute_data *frame)
{
	pcntl_globals *pcntl = find_globals();

	if (pcntl == NULL || zend_hash_num_elements(&pcntl->handlers) == 0 || pcntl->is_dispatching ||
	    is_asynchronous()) {
		hooks(frame);
	} else {
		call_held(pcntl, hooks, frame);
	}
}
