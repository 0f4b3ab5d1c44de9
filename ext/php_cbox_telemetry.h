/* What PHP's build system expects to find. */
#ifndef PHP_CBOX_TELEMETRY_H
#define PHP_CBOX_TELEMETRY_H

#include <php.h>

extern zend_module_entry cbox_telemetry_module_entry;
#define phpext_cbox_telemetry_ptr &cbox_telemetry_module_entry

#endif
