/* This is a generated file, edit the .stub.php file instead.
 * Stub hash: a653fcc0d8075e4d1f65ed8f86666bbdbd5910a3 */

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_cbox_telemetry_version, 0, 0, IS_STRING, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_cbox_telemetry_status, 0, 0, IS_ARRAY, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_cbox_telemetry_begin, 0, 0, IS_LONG, 0)
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, context, IS_ARRAY, 0, "[]")
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_cbox_telemetry_finish, 0, 1, IS_ARRAY, 0)
	ZEND_ARG_TYPE_INFO(0, handle, IS_LONG, 0)
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, includeProfile, _IS_BOOL, 0, "false")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, includeStacks, _IS_BOOL, 0, "false")
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_cbox_telemetry_drain_crashes, 0, 0, IS_ARRAY, 0)
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, max, IS_LONG, 0, "32")
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_cbox_telemetry_annotate, 0, 1, IS_VOID, 0)
	ZEND_ARG_TYPE_INFO(0, context, IS_ARRAY, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_cbox_telemetry_breadcrumb, 0, 1, IS_VOID, 0)
	ZEND_ARG_TYPE_INFO(0, label, IS_STRING, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_web3tracer_enable, 0, 0, IS_VOID, 0)
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, options, IS_ARRAY, 0, "[]")
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_MASK_EX(arginfo_web3tracer_disable, 0, 0, MAY_BE_ARRAY|MAY_BE_LONG)
	ZEND_ARG_TYPE_MASK(0, pathOrFormat, MAY_BE_STRING|MAY_BE_LONG, "WEB3TRACER_OUTPUT_PROCESSED")
	ZEND_ARG_TYPE_MASK(0, formatOrPath, MAY_BE_STRING|MAY_BE_LONG|MAY_BE_NULL, "null")
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_web3tracer_tag, 0, 1, IS_VOID, 0)
	ZEND_ARG_TYPE_INFO(0, name, IS_STRING, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_web3tracer_endTag, 0, 0, IS_VOID, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_INFO_EX(arginfo_class_ZRayPlugin___construct, 0, 0, 1)
	ZEND_ARG_TYPE_INFO(0, namespace, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, enabled, _IS_BOOL, 0, "false")
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_ZRayPlugin_traceFunction, 0, 3, _IS_BOOL, 0)
	ZEND_ARG_TYPE_INFO(0, funcName, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO(0, enterFunc, IS_CALLABLE, 1)
	ZEND_ARG_TYPE_INFO(0, leaveFunc, IS_CALLABLE, 1)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_ZRayPlugin_untraceFunction, 0, 1, _IS_BOOL, 0)
	ZEND_ARG_TYPE_INFO(0, funcName, IS_STRING, 0)
ZEND_END_ARG_INFO()

#define arginfo_class_ZRayPlugin_hasTraceFunction arginfo_class_ZRayPlugin_untraceFunction

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_ZRayPlugin_setEnabledAfter, 0, 1, IS_VOID, 0)
	ZEND_ARG_TYPE_INFO(0, funcName, IS_STRING, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_ZRayPlugin_setEnabled, 0, 0, IS_VOID, 0)
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, enable, _IS_BOOL, 0, "true")
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_ZRayPlugin_isEnabled, 0, 0, _IS_BOOL, 0)
ZEND_END_ARG_INFO()

#define arginfo_class_ZRayExtension___construct arginfo_class_ZRayPlugin___construct

#define arginfo_class_ZRayExtension_traceFunction arginfo_class_ZRayPlugin_traceFunction

#define arginfo_class_ZRayExtension_untraceFunction arginfo_class_ZRayPlugin_untraceFunction

#define arginfo_class_ZRayExtension_hasTraceFunction arginfo_class_ZRayPlugin_untraceFunction

#define arginfo_class_ZRayExtension_setEnabledAfter arginfo_class_ZRayPlugin_setEnabledAfter

#define arginfo_class_ZRayExtension_setEnabled arginfo_class_ZRayPlugin_setEnabled

#define arginfo_class_ZRayExtension_isEnabled arginfo_class_ZRayPlugin_isEnabled

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_ZRayExtension_traceFile, 0, 3, _IS_BOOL, 0)
	ZEND_ARG_TYPE_INFO(0, path, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO(0, enterFunc, IS_CALLABLE, 1)
	ZEND_ARG_TYPE_INFO(0, leaveFunc, IS_CALLABLE, 1)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_ZRayExtension_setMetadata, 0, 1, IS_VOID, 0)
	ZEND_ARG_TYPE_INFO(0, metadata, IS_ARRAY, 0)
ZEND_END_ARG_INFO()


ZEND_FUNCTION(cbox_telemetry_version);
ZEND_FUNCTION(cbox_telemetry_status);
ZEND_FUNCTION(cbox_telemetry_begin);
ZEND_FUNCTION(cbox_telemetry_finish);
ZEND_FUNCTION(cbox_telemetry_drain_crashes);
ZEND_FUNCTION(cbox_telemetry_annotate);
ZEND_FUNCTION(cbox_telemetry_breadcrumb);
ZEND_FUNCTION(web3tracer_enable);
ZEND_FUNCTION(web3tracer_disable);
ZEND_FUNCTION(web3tracer_tag);
ZEND_FUNCTION(web3tracer_endTag);
ZEND_METHOD(ZRayPlugin, __construct);
ZEND_METHOD(ZRayPlugin, traceFunction);
ZEND_METHOD(ZRayPlugin, untraceFunction);
ZEND_METHOD(ZRayPlugin, hasTraceFunction);
ZEND_METHOD(ZRayPlugin, setEnabledAfter);
ZEND_METHOD(ZRayPlugin, setEnabled);
ZEND_METHOD(ZRayPlugin, isEnabled);
ZEND_METHOD(ZRayExtension, traceFile);
ZEND_METHOD(ZRayExtension, setMetadata);


static const zend_function_entry ext_functions[] = {
	ZEND_FE(cbox_telemetry_version, arginfo_cbox_telemetry_version)
	ZEND_FE(cbox_telemetry_status, arginfo_cbox_telemetry_status)
	ZEND_FE(cbox_telemetry_begin, arginfo_cbox_telemetry_begin)
	ZEND_FE(cbox_telemetry_finish, arginfo_cbox_telemetry_finish)
	ZEND_FE(cbox_telemetry_drain_crashes, arginfo_cbox_telemetry_drain_crashes)
	ZEND_FE(cbox_telemetry_annotate, arginfo_cbox_telemetry_annotate)
	ZEND_FE(cbox_telemetry_breadcrumb, arginfo_cbox_telemetry_breadcrumb)
	ZEND_FE(web3tracer_enable, arginfo_web3tracer_enable)
	ZEND_FE(web3tracer_disable, arginfo_web3tracer_disable)
	ZEND_FE(web3tracer_tag, arginfo_web3tracer_tag)
	ZEND_FE(web3tracer_endTag, arginfo_web3tracer_endTag)
	ZEND_FE_END
};


static const zend_function_entry class_ZRayPlugin_methods[] = {
	ZEND_ME(ZRayPlugin, __construct, arginfo_class_ZRayPlugin___construct, ZEND_ACC_PUBLIC)
	ZEND_ME(ZRayPlugin, traceFunction, arginfo_class_ZRayPlugin_traceFunction, ZEND_ACC_PUBLIC)
	ZEND_ME(ZRayPlugin, untraceFunction, arginfo_class_ZRayPlugin_untraceFunction, ZEND_ACC_PUBLIC)
	ZEND_ME(ZRayPlugin, hasTraceFunction, arginfo_class_ZRayPlugin_hasTraceFunction, ZEND_ACC_PUBLIC)
	ZEND_ME(ZRayPlugin, setEnabledAfter, arginfo_class_ZRayPlugin_setEnabledAfter, ZEND_ACC_PUBLIC)
	ZEND_ME(ZRayPlugin, setEnabled, arginfo_class_ZRayPlugin_setEnabled, ZEND_ACC_PUBLIC)
	ZEND_ME(ZRayPlugin, isEnabled, arginfo_class_ZRayPlugin_isEnabled, ZEND_ACC_PUBLIC)
	ZEND_FE_END
};


static const zend_function_entry class_ZRayExtension_methods[] = {
	ZEND_MALIAS(ZRayPlugin, __construct, __construct, arginfo_class_ZRayExtension___construct, ZEND_ACC_PUBLIC)
	ZEND_MALIAS(ZRayPlugin, traceFunction, traceFunction, arginfo_class_ZRayExtension_traceFunction, ZEND_ACC_PUBLIC)
	ZEND_MALIAS(ZRayPlugin, untraceFunction, untraceFunction, arginfo_class_ZRayExtension_untraceFunction, ZEND_ACC_PUBLIC)
	ZEND_MALIAS(ZRayPlugin, hasTraceFunction, hasTraceFunction, arginfo_class_ZRayExtension_hasTraceFunction, ZEND_ACC_PUBLIC)
	ZEND_MALIAS(ZRayPlugin, setEnabledAfter, setEnabledAfter, arginfo_class_ZRayExtension_setEnabledAfter, ZEND_ACC_PUBLIC)
	ZEND_MALIAS(ZRayPlugin, setEnabled, setEnabled, arginfo_class_ZRayExtension_setEnabled, ZEND_ACC_PUBLIC)
	ZEND_MALIAS(ZRayPlugin, isEnabled, isEnabled, arginfo_class_ZRayExtension_isEnabled, ZEND_ACC_PUBLIC)
	ZEND_ME(ZRayExtension, traceFile, arginfo_class_ZRayExtension_traceFile, ZEND_ACC_PUBLIC)
	ZEND_ME(ZRayExtension, setMetadata, arginfo_class_ZRayExtension_setMetadata, ZEND_ACC_PUBLIC)
	ZEND_FE_END
};

static void register_cbox_telemetry_symbols(int module_number)
{
	REGISTER_LONG_CONSTANT("WEB3TRACER_OK", CBOX_WEB3_OK, CONST_PERSISTENT);
	REGISTER_LONG_CONSTANT("WEB3TRACER_ERROR_NESTING", CBOX_WEB3_ERROR_NESTING, CONST_PERSISTENT);
	REGISTER_LONG_CONSTANT("WEB3TRACER_ERROR_NOT_ENABLED", CBOX_WEB3_ERROR_NOT_ENABLED, CONST_PERSISTENT);
	REGISTER_LONG_CONSTANT("WEB3TRACER_ERROR_UNKNOWN_OUTPUT_FORMAT", CBOX_WEB3_ERROR_UNKNOWN_OUTPUT_FORMAT, CONST_PERSISTENT);
	REGISTER_LONG_CONSTANT("WEB3TRACER_ERROR_WRITE", CBOX_WEB3_ERROR_WRITE, CONST_PERSISTENT);
	REGISTER_LONG_CONSTANT("WEB3TRACER_OUTPUT_XT", CBOX_WEB3_OUTPUT_XT, CONST_PERSISTENT);
	REGISTER_LONG_CONSTANT("WEB3TRACER_OUTPUT_CALLGRIND", CBOX_WEB3_OUTPUT_CALLGRIND, CONST_PERSISTENT);
	REGISTER_LONG_CONSTANT("WEB3TRACER_OUTPUT_PROCESSED", CBOX_WEB3_OUTPUT_PROCESSED, CONST_PERSISTENT);
}

static zend_class_entry *register_class_ZRayPlugin(void)
{
	zend_class_entry ce, *class_entry;

	INIT_CLASS_ENTRY(ce, "ZRayPlugin", class_ZRayPlugin_methods);
	class_entry = zend_register_internal_class_ex(&ce, NULL);
	class_entry->ce_flags |= ZEND_ACC_FINAL|ZEND_ACC_NOT_SERIALIZABLE;

	return class_entry;
}

static zend_class_entry *register_class_ZRayExtension(void)
{
	zend_class_entry ce, *class_entry;

	INIT_CLASS_ENTRY(ce, "ZRayExtension", class_ZRayExtension_methods);
	class_entry = zend_register_internal_class_ex(&ce, NULL);
	class_entry->ce_flags |= ZEND_ACC_NOT_SERIALIZABLE;

	return class_entry;
}
