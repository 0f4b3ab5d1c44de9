#include "snapshot.h"

#include "ext/bindings/arrays.h"
#include "ext/capture/scrub.h"
#include "ext/capture/secrets.h"
#include "ext/globals.h"

#define MAX_DEPTH 16
#define MAX_ITEMS 1000
#define MAX_KEY 256
#define ITEM_BYTES 32

typedef enum {
	SHOWN,
	HIDDEN, /* SQL bindings: any might be a secret, but most are not, so they stay wherever else they occur. */
	SECRET,
} treatment;

/* The arrays and objects that a value is inside. */
typedef struct ancestor ancestor;
struct ancestor {
	const ancestor *outer;
	const void *value;
	unsigned depth;
};

void cbox_snapshot_array(zval *out)
{
	array_init(out);
	GC_ADD_FLAGS(Z_ARR_P(out), GC_NOT_COLLECTABLE);
}

void cbox_snapshot_text(zval *out, cbox_str text, size_t full_size, size_t limit)
{
	char note[48];

	text = cbox_str_cut(text, limit);
	const int size = text.size < full_size
				 ? snprintf(note, sizeof(note), CBOX_CUT "%zu more bytes]", full_size - text.size)
				 : 0;
	ZVAL_NEW_STR(out, zend_string_concat2(text.bytes, text.size, note, (size_t)size));
}

void cbox_snapshot_set(zval *array, cbox_str key, zval *value)
{
	zval copy;

	cbox_snapshot_text(&copy, key, key.size, MAX_KEY);
	zend_hash_update(Z_ARRVAL_P(array), Z_STR(copy), value);
	zend_string_release(Z_STR(copy));
}

void cbox_snapshot_note_cut(zval *array, size_t count)
{
	zval note;

	ZVAL_NEW_STR(&note, zend_strpprintf(0, CBOX_CUT "%zu more]", count));
	if (zend_array_is_list(Z_ARRVAL_P(array))) {
		add_next_index_zval(array, &note);
	} else {
		zend_hash_update(Z_ARRVAL_P(array), CBOX_KEY("[cut]"), &note);
	}
}

static treatment treatment_of(cbox_str name, const zval *value, treatment outer)
{
	if (outer == SECRET || name.size == 0 || !CBOX_G(settings).mask) {
		return outer;
	}
	/* The shell's directories, which would take the application's path out of every file name. */
	if ((cbox_str_equals(name, CBOX_LITERAL("PWD")) || cbox_str_equals(name, CBOX_LITERAL("OLDPWD"))) &&
	    Z_TYPE_P(value) == IS_STRING && Z_STRVAL_P(value)[0] == '/') {
		return outer;
	}
	if (cbox_name_secrecy(name) != CBOX_NAME_PLAIN) {
		return SECRET;
	}
	return cbox_str_is(name, "bindings") ? HIDDEN : outer;
}

static size_t copy_value(zval *out, zval *value, treatment how, size_t budget, const ancestor *outer);

static size_t copy_items(zval *out, HashTable *items, bool is_object, treatment how, size_t budget,
			 const ancestor *self)
{
	size_t left = zend_array_count(items);
	size_t used = 0;
	zend_string *key;
	zend_ulong index;
	zval *item;
	zval copy;

	ZEND_HASH_FOREACH_KEY_VAL_IND(items, index, key, item)
	{
		cbox_str name = key != NULL ? cbox_str_from(key) : CBOX_LITERAL("");

		if (used >= budget || zend_hash_num_elements(Z_ARRVAL_P(out)) >= MAX_ITEMS) {
			cbox_snapshot_note_cut(out, left);
			break;
		}
		/* A private or protected property's name comes after a NUL. */
		const char *nul = is_object ? memrchr(name.bytes, '\0', name.size) : NULL;
		if (nul != NULL) {
			name = (cbox_str){nul + 1, name.size - (size_t)(nul + 1 - name.bytes)};
		}
		/* One large item must leave room for those after it. */
		used += MIN(name.size, MAX_KEY) + copy_value(&copy, item, treatment_of(name, item, how),
							     (budget - used) / (--left > 0 ? 2 : 1), self);
		if (key != NULL) {
			cbox_snapshot_set(out, name, &copy);
		} else {
			zend_hash_index_update(Z_ARRVAL_P(out), index, &copy);
		}
	}
	ZEND_HASH_FOREACH_END();
	return used;
}

static size_t copy_container(zval *out, zval *value, treatment how, size_t budget, const ancestor *outer)
{
	const ancestor self = {outer, Z_PTR_P(value), outer != NULL ? outer->depth + 1 : 1};

	for (const ancestor *each = outer; each != NULL; each = each->outer) {
		if (each->value == self.value) {
			ZVAL_INTERNED_STR(out, CBOX_KEY("[recursion]"));
			return 0;
		}
	}
	if (self.depth > MAX_DEPTH) {
		ZVAL_INTERNED_STR(out, CBOX_KEY(CBOX_CUT "too deep]"));
		return 0;
	}

	cbox_snapshot_array(out);
	if (Z_TYPE_P(value) == IS_ARRAY) {
		return copy_items(out, Z_ARRVAL_P(value), false, how, budget, &self);
	}

	/* Not the debug view, which would call __debugInfo(). */
	HashTable *properties = zend_get_properties_for(value, ZEND_PROP_PURPOSE_ARRAY_CAST);
	PUT_TEXT(out, "@class", ZSTR_VAL(Z_OBJCE_P(value)->name));
	if (properties == NULL) {
		return ITEM_BYTES;
	}
	const size_t used = copy_items(out, properties, true, how, budget, &self);
	zend_release_properties(properties);
	return used + ITEM_BYTES;
}

static size_t copy_value(zval *out, zval *value, treatment how, size_t budget, const ancestor *outer)
{
	size_t used = ITEM_BYTES;

	ZVAL_DEREF(value);
	if (Z_TYPE_P(value) == IS_ARRAY || Z_TYPE_P(value) == IS_OBJECT) {
		used += copy_container(out, value, how, budget, outer);
	} else if (Z_TYPE_P(value) == IS_RESOURCE) {
		const char *type = zend_rsrc_list_get_rsrc_type(Z_RES_P(value));

		ZVAL_NEW_STR(out, zend_strpprintf(0, "resource (%s)", type != NULL ? type : "closed"));
	} else if (Z_TYPE_P(value) <= IS_TRUE) {
		ZVAL_COPY_VALUE(out, Z_ISUNDEF_P(value) ? &EG(uninitialized_zval) : value);
	} else if (how != SHOWN) {
		if (how == SECRET) {
			cbox_scrub_learn(value);
		}
		ZVAL_INTERNED_STR(out, CBOX_KEY(CBOX_MASKED));
	} else if (Z_TYPE_P(value) == IS_STRING) {
		cbox_snapshot_text(out, cbox_str_from(Z_STR_P(value)), Z_STRLEN_P(value),
				   MIN(MAX(budget, MAX_KEY), CBOX_MAX_STRING));
		used += Z_STRLEN_P(out);
	} else if (Z_TYPE_P(value) == IS_DOUBLE && !zend_finite(Z_DVAL_P(value))) {
		ZVAL_STRING(out, zend_isnan(Z_DVAL_P(value)) ? "NAN" : (Z_DVAL_P(value) > 0 ? "INF" : "-INF"));
	} else {
		ZVAL_COPY_VALUE(out, value);
	}
	return used;
}

size_t cbox_snapshot_value(zval *out, cbox_str name, zval *value, size_t budget)
{
	return copy_value(out, value, treatment_of(name, value, SHOWN), budget, NULL);
}
