/* The plugins of a captured request: finding and running their files, and the state that they share. */
#ifndef CBOX_PLUGINS_H
#define CBOX_PLUGINS_H

#include "ext/plugins/shield.h"
#include "ext/plugins/tabs.h"
#include "ext/plugins/watch.h"

/* A ZRayPlugin or a ZRayExtension. */
typedef struct {
	cbox_owner owner;
	bool is_enabled;
	bool traces_trigger; /* ZRayExtension's rule. */
	HashTable functions; /* Of cbox_callbacks, by name in lower case. */
	HashTable files;     /* The same, by path. */
	HashTable triggers;
	zend_object object;
} cbox_plugin;

typedef struct {
	zval enter; /* A Closure, or undefined. */
	zval leave;
	HashTable *calls; /* How many, by function: a file has several. */
} cbox_callbacks;

typedef struct {
	bool is_open;
	bool are_loaded;
	bool is_in_callback; /* Then no call is watched. */
	cbox_shield *shield; /* The innermost that is up. */
	HashTable owners;    /* Of cbox_owner, by real directory with its last slash. */
	HashTable objects;   /* In the order of their making. */
	cbox_watch watch;
	cbox_tabs tabs;
} cbox_plugins;

static inline cbox_plugin *cbox_plugin_of(zend_object *object)
{
	return (cbox_plugin *)((char *)object - offsetof(cbox_plugin, object));
}

void cbox_plugins_begin(void);

/* Runs each enabled plugin's file. `script` is the program's first frame, which has yet to run. */
void cbox_plugins_load(zend_execute_data *script);

/* The plugin whose directory holds this file, or NULL. */
const cbox_owner *cbox_plugins_owner_of(const zend_string *file);

/* Outside a captured request a plugin is never called. */
void cbox_plugins_add(cbox_plugin *plugin);

/* Makes the list of tabs, and frees the rest. */
void cbox_plugins_end(zval *tabs);

#endif
