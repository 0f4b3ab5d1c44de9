#include "wrap.h"

#include "spool/base.h"

/*
 * A handler gets no argument of its own, and inheritance and closures copy the
 * function that it hangs on. So each wrapped function has its own entry point.
 */
/* clang-format off */
#define EIGHT(each, row) \
	each(row, 0) each(row, 1) each(row, 2) each(row, 3) each(row, 4) each(row, 5) each(row, 6) each(row, 7)
#define ALL(each) \
	EIGHT(each, 0) EIGHT(each, 1) EIGHT(each, 2) EIGHT(each, 3) EIGHT(each, 4) EIGHT(each, 5) EIGHT(each, 6) EIGHT(each, 7)
/* clang-format on */

static cbox_wrapped wrapped[64];
static size_t wrapped_count;

#define DEFINE_ENTRY(row, column) \
	static ZEND_NAMED_FUNCTION(entry_##row##column) \
	{ \
		const cbox_wrapped *self = &wrapped[8 * (row) + (column)]; \
		self->wrapper(self, INTERNAL_FUNCTION_PARAM_PASSTHRU); \
	}
#define NAME_ENTRY(row, column) entry_##row##column,

ALL(DEFINE_ENTRY)
static const zif_handler entries[CBOX_COUNT(wrapped)] = {ALL(NAME_ENTRY)};

static zend_internal_function *find_function(const HashTable *table, const char *name)
{
	zend_function *function = zend_hash_str_find_ptr_lc(table, name, strlen(name));

	return function != NULL && function->type == ZEND_INTERNAL_FUNCTION ? &function->internal_function : NULL;
}

static void wrap_inherited(const zend_class_entry *parent, const char *method, zif_handler original, zif_handler entry)
{
	const zend_class_entry *class;

	ZEND_HASH_MAP_FOREACH_PTR(CG(class_table), class)
	{
		const zend_class_entry *ancestor = class->parent;

		while (ancestor != NULL && ancestor != parent) {
			ancestor = ancestor->parent;
		}
		zend_internal_function *copy = ancestor != NULL ? find_function(&class->function_table, method) : NULL;
		if (copy != NULL && copy->handler == original) {
			copy->handler = entry;
		}
	}
	ZEND_HASH_FOREACH_END();
}

bool cbox_wrap(const char *name, cbox_wrapper wrapper, const void *data)
{
	const char *colons = strstr(name, "::");
	const zend_class_entry *class = NULL;

	if (colons != NULL) {
		class = zend_hash_str_find_ptr_lc(CG(class_table), name, (size_t)(colons - name));
		name = colons + 2;
		if (class == NULL) {
			return false;
		}
	}

	zend_internal_function *function =
		find_function(class != NULL ? &class->function_table : CG(function_table), name);
	if (function == NULL || function->handler == NULL || wrapped_count == CBOX_COUNT(wrapped)) {
		return false;
	}

	wrapped[wrapped_count] = (cbox_wrapped){wrapper, function->handler, data};
	if (class != NULL) {
		wrap_inherited(class, name, function->handler, entries[wrapped_count]);
	}
	function->handler = entries[wrapped_count++];
	return true;
}

void cbox_wrap_reset(void)
{
	wrapped_count = 0;
}
