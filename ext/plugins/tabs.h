/* Collects what plugins put in $storage. */
#ifndef CBOX_TABS_H
#define CBOX_TABS_H

#include <php.h>

typedef struct {
	HashTable tabs; /* By plugin and name. */
	HashTable kept; /* Each $storage that a plugin still has a reference to, after its plugin's name. */
	size_t bytes;
} cbox_tabs;

void cbox_tabs_begin(void);

/* `storage` is a reference. If someone else has it too, it is read only when the request ends. */
void cbox_tabs_add(zend_string *plugin, zval *storage);

void cbox_tabs_end(zval *list);

#endif
