/* ZRayPlugin and ZRayExtension. */
#ifndef CBOX_ZRAY_H
#define CBOX_ZRAY_H

#include <php.h>

/* Takes the two classes, once they are registered. */
void cbox_zray_startup(zend_class_entry *plugin, zend_class_entry *extension);

#endif
