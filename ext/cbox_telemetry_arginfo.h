/* This is a generated file, edit the .stub.php file instead.
 * Stub hash: 404623da851e382f9c3e5607009dc49b4b0b9a1f */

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
