#include "zray.h"

#include <zend_closures.h>
#include <zend_interfaces.h>

#include "ext/capture/snapshot.h"
#include "ext/globals.h"

#define THIS_PLUGIN cbox_plugin_of(Z_OBJ_P(ZEND_THIS))

static zend_object_handlers handlers;
static const zend_class_entry *extension_class;

static void free_callbacks(zval *item)
{
	cbox_callbacks *callbacks = Z_PTR_P(item);

	zval_ptr_dtor(&callbacks->enter);
	zval_ptr_dtor(&callbacks->leave);
	zend_array_destroy(callbacks->calls);
	efree(callbacks);
}

static zend_object *create_plugin(zend_class_entry *class)
{
	cbox_plugin *plugin = zend_object_alloc(sizeof(*plugin), class);

	plugin->traces_trigger = instanceof_function(class, extension_class);
	zend_hash_init(&plugin->functions, 0, NULL, free_callbacks, false);
	zend_hash_init(&plugin->files, 0, NULL, free_callbacks, false);
	zend_hash_init(&plugin->triggers, 0, NULL, NULL, false);
	zend_object_std_init(&plugin->object, class);
	object_properties_init(&plugin->object, class);
	plugin->object.handlers = &handlers;
	return &plugin->object;
}

static void free_plugin(zend_object *object)
{
	cbox_plugin *plugin = cbox_plugin_of(object);

	if (plugin->owner.name != NULL) {
		zend_string_release(plugin->owner.name);
	}
	zend_hash_destroy(&plugin->functions);
	zend_hash_destroy(&plugin->files);
	zend_hash_destroy(&plugin->triggers);
	zend_object_std_dtor(object);
}

void cbox_zray_startup(zend_class_entry *plugin, zend_class_entry *extension)
{
	handlers = std_object_handlers;
	handlers.offset = offsetof(cbox_plugin, object);
	handlers.free_obj = free_plugin;
	handlers.clone_obj = NULL;
	plugin->create_object = extension->create_object = create_plugin;
	extension_class = extension;
}

PHP_METHOD(ZRayPlugin, __construct)
{
	cbox_plugin *plugin = THIS_PLUGIN;
	zend_string *name;

	ZEND_PARSE_PARAMETERS_START(1, 2)
	Z_PARAM_STR(name)
	Z_PARAM_OPTIONAL
	Z_PARAM_BOOL(plugin->is_enabled)
	ZEND_PARSE_PARAMETERS_END();

	if (plugin->owner.name == NULL) {
		plugin->owner.name = zend_string_copy(name);
		cbox_plugins_add(plugin);
	}
}

/* "\App\Cart::total()" is "app\cart::total". */
static zend_string *normalize(const zend_string *name)
{
	cbox_str text = cbox_str_trim(cbox_str_from(name));

	if (cbox_str_starts_with(text, CBOX_LITERAL("\\"))) {
		text = (cbox_str){text.bytes + 1, text.size - 1};
	}
	if (text.size >= 2 && memcmp(text.bytes + text.size - 2, "()", 2) == 0) {
		text.size -= 2;
	}

	zend_string *lower = zend_string_alloc(text.size, false);
	zend_str_tolower_copy(ZSTR_VAL(lower), text.bytes, text.size);
	return lower;
}

/* NULL after an exception. */
static zend_string *parse_name(zend_execute_data *execute_data)
{
	zend_string *name;

	return zend_parse_parameters(ZEND_NUM_ARGS(), "S", &name) == SUCCESS ? normalize(name) : NULL;
}

/* A closure can be called from anywhere, also if it stands for a private method. */
static void keep_callback(zval *out, zend_fcall_info *callback)
{
	if (!ZEND_FCI_INITIALIZED(*callback)) {
		ZVAL_UNDEF(out);
	} else if (Z_TYPE(callback->function_name) == IS_OBJECT) {
		ZVAL_COPY(out, &callback->function_name);
	} else {
		zend_call_method_with_1_params(NULL, zend_ce_closure, NULL, "fromcallable", out,
					       &callback->function_name);
	}
}

static void trace(INTERNAL_FUNCTION_PARAMETERS, bool is_file)
{
	zend_fcall_info enter = {0};
	zend_fcall_info leave = {0};
	zend_fcall_info_cache unused;
	cbox_callbacks callbacks = {0};
	zend_string *subject;
	char path[MAXPATHLEN];

	ZEND_PARSE_PARAMETERS_START(3, 3)
	Z_PARAM_PATH_STR(subject)
	Z_PARAM_FUNC_OR_NULL(enter, unused)
	Z_PARAM_FUNC_OR_NULL(leave, unused)
	ZEND_PARSE_PARAMETERS_END();

	if (ZSTR_LEN(subject) == 0 || (is_file && VCWD_REALPATH(ZSTR_VAL(subject), path) == NULL)) {
		RETURN_FALSE;
	}
	zend_string *key = is_file ? zend_string_init(path, strlen(path), false) : normalize(subject);
	HashTable *table = is_file ? &THIS_PLUGIN->files : &THIS_PLUGIN->functions;
	callbacks.calls = zend_new_array(0);
	keep_callback(&callbacks.enter, &enter);
	keep_callback(&callbacks.leave, &leave);

	/* The old ones go last: freeing them can run a destructor that changes the table. */
	zval *place = zend_hash_lookup(table, key);
	zval old = *place;
	ZVAL_PTR(place, memcpy(emalloc(sizeof(callbacks)), &callbacks, sizeof(callbacks)));
	cbox_watch_want(is_file ? NULL : key);
	zend_string_release(key);
	if (Z_TYPE(old) == IS_PTR) {
		free_callbacks(&old);
	}
	RETURN_TRUE;
}

PHP_METHOD(ZRayPlugin, traceFunction)
{
	trace(INTERNAL_FUNCTION_PARAM_PASSTHRU, false);
}

PHP_METHOD(ZRayExtension, traceFile)
{
	trace(INTERNAL_FUNCTION_PARAM_PASSTHRU, true);
}

PHP_METHOD(ZRayPlugin, untraceFunction)
{
	zend_string *name = parse_name(execute_data);

	if (name != NULL) {
		RETVAL_BOOL(zend_hash_del(&THIS_PLUGIN->functions, name) == SUCCESS);
		zend_string_release(name);
	}
}

PHP_METHOD(ZRayPlugin, hasTraceFunction)
{
	zend_string *name = parse_name(execute_data);

	if (name != NULL) {
		RETVAL_BOOL(zend_hash_exists(&THIS_PLUGIN->functions, name));
		zend_string_release(name);
	}
}

PHP_METHOD(ZRayPlugin, setEnabledAfter)
{
	zend_string *name = parse_name(execute_data);

	(void)return_value;
	if (name != NULL) {
		THIS_PLUGIN->is_enabled = false;
		zend_hash_add_empty_element(&THIS_PLUGIN->triggers, name);
		cbox_watch_want(name);
		zend_string_release(name);
	}
}

PHP_METHOD(ZRayPlugin, setEnabled)
{
	bool is_enabled = true;

	(void)return_value;
	if (zend_parse_parameters(ZEND_NUM_ARGS(), "|b", &is_enabled) == SUCCESS) {
		THIS_PLUGIN->is_enabled = is_enabled;
	}
}

PHP_METHOD(ZRayPlugin, isEnabled)
{
	ZEND_PARSE_PARAMETERS_NONE();
	RETURN_BOOL(THIS_PLUGIN->is_enabled);
}

/* It names a logo, and the inspector shows none. */
PHP_METHOD(ZRayExtension, setMetadata)
{
	HashTable *metadata;

	(void)return_value;
	zend_parse_parameters(ZEND_NUM_ARGS(), "h", &metadata);
}
