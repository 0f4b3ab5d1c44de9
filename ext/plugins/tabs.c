#include "tabs.h"

#include "ext/bindings/arrays.h"
#include "ext/capture/snapshot.h"
#include "ext/globals.h"

#define MAX_TABS 100
#define MAX_ROWS 5000
#define MAX_NAME 128
#define ROW_BYTES (128 << 10)
#define ALL_BYTES (8 << 20)

typedef struct {
	zval details;
	zval rows; /* Borrowed from those. */
	size_t left_out;
} tab;

void cbox_tabs_begin(void)
{
	cbox_tabs *tabs = &CBOX_G(capture).plugins.tabs;

	zend_hash_init(&tabs->tabs, 0, NULL, NULL, false);
	zend_hash_init(&tabs->kept, 0, NULL, ZVAL_PTR_DTOR, false);
}

/* NULL if there are too many. */
static tab *find_tab(cbox_tabs *tabs, const zend_string *plugin, cbox_str name)
{
	zend_string *key = zend_string_concat3(ZSTR_VAL(plugin), ZSTR_LEN(plugin), "\n", 1, name.bytes, name.size);
	tab *found = zend_hash_find_ptr(&tabs->tabs, key);
	zval text;

	if (found == NULL && zend_hash_num_elements(&tabs->tabs) < MAX_TABS) {
		found = zend_hash_add_new_ptr(&tabs->tabs, key, ecalloc(1, sizeof(*found)));
		cbox_snapshot_array(&found->details);
		cbox_snapshot_text(&text, cbox_str_from(plugin), ZSTR_LEN(plugin), MAX_NAME);
		cbox_put(&found->details, CBOX_KEY("plugin"), &text);
		cbox_snapshot_text(&text, name, name.size, MAX_NAME);
		cbox_put(&found->details, CBOX_KEY("name"), &text);
		found->rows = PUT_ARRAY(&found->details, "rows", 0);
	} else if (found == NULL) {
		cbox_errors_add("Warning", CBOX_LITERAL("A capture has room for " ZEND_TOSTR(MAX_TABS) " tabs"), NULL,
				0);
	}
	zend_string_release(key);
	return found;
}

/* A row replaces an earlier one with the same key, which may be NULL. `name` decides on masking. */
static void add_row(cbox_tabs *tabs, tab *to, zend_string *key, cbox_str name, zval *row)
{
	const zval *old = key != NULL ? zend_hash_find(Z_ARRVAL(to->rows), key) : NULL;
	zval copy;

	if (tabs->bytes >= ALL_BYTES || (old == NULL && zend_hash_num_elements(Z_ARRVAL(to->rows)) >= MAX_ROWS)) {
		to->left_out++;
		return;
	}
	tabs->bytes += cbox_snapshot_value(&copy, name, row, ROW_BYTES);
	if (key != NULL) {
		cbox_snapshot_set(&to->rows, cbox_str_from(key), &copy);
	} else {
		add_next_index_zval(&to->rows, &copy);
	}
}

static void add_rows(cbox_tabs *tabs, const zend_string *plugin, cbox_str name, zval *rows)
{
	/* A tab such as "Auth" holds more than secrets. */
	const bool is_secret = cbox_name_secrecy(name) == CBOX_NAME_SECRET;
	tab *to = find_tab(tabs, plugin, name);
	zend_string *key;
	zval *row;

	if (to == NULL || Z_TYPE_P(rows) == IS_NULL) {
		return;
	}
	if (Z_TYPE_P(rows) != IS_ARRAY) {
		add_row(tabs, to, NULL, name, rows);
		return;
	}
	ZEND_HASH_FOREACH_STR_KEY_VAL(Z_ARRVAL_P(rows), key, row)
	{
		add_row(tabs, to, key, is_secret ? name : (key != NULL ? cbox_str_from(key) : CBOX_LITERAL("")), row);
	}
	ZEND_HASH_FOREACH_END();
}

static void merge(cbox_tabs *tabs, const zend_string *plugin, const zval *storage)
{
	zend_string *key;
	zend_ulong index;
	zval *rows;

	if (Z_TYPE_P(Z_REFVAL_P(storage)) != IS_ARRAY) {
		return;
	}
	ZEND_HASH_FOREACH_KEY_VAL(Z_ARRVAL_P(Z_REFVAL_P(storage)), index, key, rows)
	{
		zend_string *name = key != NULL ? zend_string_copy(key) : zend_long_to_str((zend_long)index);

		ZVAL_DEREF(rows);
		add_rows(tabs, plugin, cbox_str_from(name), rows);
		zend_string_release(name);
	}
	ZEND_HASH_FOREACH_END();
}

void cbox_tabs_add(zend_string *plugin, zval *storage)
{
	cbox_tabs *tabs = &CBOX_G(capture).plugins.tabs;
	zval name;

	if (Z_REFCOUNT_P(storage) == 1 || zend_hash_num_elements(&tabs->kept) >= 2 * MAX_ROWS) {
		merge(tabs, plugin, storage);
		return;
	}
	ZVAL_STR_COPY(&name, plugin);
	zend_hash_next_index_insert_new(&tabs->kept, &name);
	Z_ADDREF_P(zend_hash_next_index_insert_new(&tabs->kept, storage));
}

void cbox_tabs_end(zval *list)
{
	cbox_tabs *tabs = &CBOX_G(capture).plugins.tabs;
	tab *each;

	for (uint32_t i = 0; i < zend_hash_num_elements(&tabs->kept); i += 2) {
		merge(tabs, Z_STR_P(zend_hash_index_find(&tabs->kept, i)), zend_hash_index_find(&tabs->kept, i + 1));
	}
	cbox_snapshot_array(list);
	ZEND_HASH_FOREACH_PTR(&tabs->tabs, each)
	{
		if (each->left_out > 0) {
			cbox_snapshot_note_cut(&each->rows, each->left_out);
		}
		add_next_index_zval(list, &each->details);
		efree(each);
	}
	ZEND_HASH_FOREACH_END();
	zend_hash_destroy(&tabs->tabs);
	zend_hash_destroy(&tabs->kept);
}
