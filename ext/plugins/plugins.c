#include "plugins.h"

#include <dirent.h>

#include "ext/attempt.h"
#include "ext/capture/snapshot.h"
#include "ext/globals.h"

static void free_owner(zval *item)
{
	cbox_owner *owner = Z_PTR_P(item);

	zend_string_release(owner->name);
	zend_array_destroy(owner->globals);
	efree(owner);
}

void cbox_plugins_begin(void)
{
	cbox_plugins *plugins = &CBOX_G(capture).plugins;

	zend_hash_init(&plugins->owners, 0, NULL, free_owner, false);
	zend_hash_init(&plugins->objects, 0, NULL, ZVAL_PTR_DTOR, false);
	cbox_watch_begin();
	cbox_tabs_begin();
	plugins->is_open = CBOX_G(capture).trace != NULL;
}

static void run_file(void *path)
{
	zend_file_handle file;

	zend_stream_init_filename(&file, path);
	zend_op_array *code = zend_compile_file(&file, ZEND_INCLUDE);
	/* Programs take the first entry for their main script, and count the rest. */
	if (file.opened_path != NULL) {
		zend_hash_del(&EG(included_files), file.opened_path);
	}
	zend_hash_str_del(&EG(included_files), path, strlen(path));
	zend_destroy_file_handle(&file);
	if (code != NULL) {
		zend_execute(code, NULL);
		zend_destroy_static_vars(code);
		destroy_op_array(code);
		efree(code);
	}
}

/* The program has yet to run, so every variable that is not PHP's own is the plugin's. */
static int take_global(zval *value, int count, va_list arguments, zend_hash_key *key)
{
	HashTable *globals = va_arg(arguments, HashTable *);

	(void)count;
	if (key->key == NULL || zend_hash_exists(CG(auto_globals), key->key) ||
	    zend_string_equals_literal(key->key, "argv") || zend_string_equals_literal(key->key, "argc")) {
		return ZEND_HASH_APPLY_KEEP;
	}
	/* After a fatal error it points into a frame that has gone. */
	if (Z_TYPE_P(value) != IS_INDIRECT) {
		ZVAL_MAKE_REF(value);
		Z_ADDREF_P(zend_hash_update(globals, key->key, value));
	}
	return ZEND_HASH_APPLY_REMOVE;
}

static void complain(const char *path)
{
	zend_string *message = zend_strpprintf(0, "Cannot load plugins from %s: %s", path, strerror(errno));

	cbox_errors_add("Warning", cbox_str_from(message), NULL, 0);
	zend_string_release(message);
}

static void load(const char *folder, const char *name, const zend_string *script)
{
	static const char *const places[] = {"zray.php", "zray/zray.php"};
	char path[MAXPATHLEN];
	char real[MAXPATHLEN];
	size_t place = 0;

	while (place < CBOX_COUNT(places) &&
	       ((size_t)snprintf(path, sizeof(path), "%s/%s/%s", folder, name, places[place]) >= sizeof(path) ||
		VCWD_REALPATH(path, real) == NULL)) {
		place++;
	}
	if (place == CBOX_COUNT(places)) {
		(void)snprintf(path, sizeof(path), "%s/%s/%s", folder, name, places[0]);
		complain(path);
		return;
	}

	HashTable *owners = &CBOX_G(capture).plugins.owners;
	size_t folder_size = (size_t)(strrchr(real, '/') + 1 - real);
	/* A plugin that lies at the top of the application does not own that. */
	if (strncmp(ZSTR_VAL(script), real, folder_size) == 0) {
		folder_size = strlen(real);
	}
	if (zend_hash_str_exists(owners, real, folder_size)) {
		return;
	}

	cbox_owner owner = {zend_string_init(name, strlen(name), false), zend_new_array(0)};
	zend_hash_str_add_new_mem(owners, real, folder_size, &owner, sizeof(owner));
	cbox_shield_run(owner, run_file, real);
	zend_hash_apply_with_arguments(&EG(symbol_table), take_global, 1, owner.globals);
}

/* Not a README or a .gitkeep. */
static int may_be_plugin(const struct dirent *entry)
{
	return entry->d_name[0] != '.' && entry->d_type != DT_REG;
}

typedef struct {
	char folder[MAXPATHLEN];
	struct dirent **entries;
	int count;
	const zend_string *script;
} listing;

static void load_all(void *argument)
{
	const listing *found = argument;

	for (int i = 0; i < found->count; i++) {
		load(found->folder, found->entries[i]->d_name, found->script);
	}
}

void cbox_plugins_load(zend_execute_data *script)
{
	listing found = {.script = script->func->op_array.filename};

	CBOX_G(capture).plugins.are_loaded = true;
	if (CBOX_G(settings).plugin_dir[0] == '\0') {
		return;
	}
	cbox_aside_begin();
	(void)snprintf(found.folder, sizeof(found.folder), "%s/enabled", CBOX_G(settings).plugin_dir);
	found.count = scandir(found.folder, &found.entries, may_be_plugin, alphasort);
	if (found.count < 0) {
		complain(found.folder);
	}

	/* Whoever set capture.plugin_dir means its files to be read. */
	char *const open_basedir = PG(open_basedir);
	PG(open_basedir) = NULL;
	zend_detach_symbol_table(script);
	EG(current_execute_data) = NULL;

	const bool returned = cbox_attempt(load_all, &found);
	if (PG(open_basedir) == NULL) {
		PG(open_basedir) = open_basedir;
	}
	for (int i = 0; i < found.count; i++) {
		free(found.entries[i]);
	}
	free((void *)found.entries);
	if (!returned) {
		zend_bailout();
	}
	EG(current_execute_data) = script;
	zend_attach_symbol_table(script);
	cbox_aside_end();
}

const cbox_owner *cbox_plugins_owner_of(const zend_string *file)
{
	const zend_string *folder;
	const cbox_owner *owner;

	ZEND_HASH_FOREACH_STR_KEY_PTR(&CBOX_G(capture).plugins.owners, folder, owner)
	{
		if (zend_string_starts_with(file, folder)) {
			return owner;
		}
	}
	ZEND_HASH_FOREACH_END();
	return NULL;
}

void cbox_plugins_add(cbox_plugin *plugin)
{
	cbox_plugins *plugins = &CBOX_G(capture).plugins;
	zval item;

	if (plugins->is_open) {
		plugin->owner.globals = plugins->shield != NULL ? plugins->shield->owner.globals : NULL;
		ZVAL_OBJ_COPY(&item, &plugin->object);
		zend_hash_next_index_insert_new(&plugins->objects, &item);
	}
}

void cbox_plugins_end(zval *tabs)
{
	cbox_plugins *plugins = &CBOX_G(capture).plugins;

	plugins->is_open = false;
	cbox_watch_end();
	cbox_tabs_end(tabs);
	zend_hash_destroy(&plugins->objects);
	zend_hash_destroy(&plugins->owners);
}
