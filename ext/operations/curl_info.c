#include "curl_info.h"

#include "ext/operations/operation.h"

#define CURLE_COULDNT_RESOLVE_HOST 6
#define CURLE_COULDNT_CONNECT 7
#define CURLE_OPERATION_TIMEDOUT 28

typedef enum { TOTAL, NAMELOOKUP, CONNECT, APPCONNECT, NUM_CONNECTS, REDIRECTS, PEER_PORT, INFO_END } info;

static const char *const constants[INFO_END] = {
	[TOTAL] = "CURLINFO_TOTAL_TIME_T",	  [NAMELOOKUP] = "CURLINFO_NAMELOOKUP_TIME_T",
	[CONNECT] = "CURLINFO_CONNECT_TIME_T",	  [APPCONNECT] = "CURLINFO_APPCONNECT_TIME_T",
	[NUM_CONNECTS] = "CURLINFO_NUM_CONNECTS", [REDIRECTS] = "CURLINFO_REDIRECT_COUNT",
	[PEER_PORT] = "CURLINFO_PRIMARY_PORT",
};

static struct {
	const zend_class_entry *handle_class; /* NULL unless all the rest was found. */
	zend_function getinfo;
	zend_function last_error;
	zend_long options[INFO_END];
} curl;

/* From the extension's own list, which disable_functions leaves alone. */
static bool find_function(const char *name, zend_function *out)
{
	const zend_module_entry *module = zend_hash_str_find_ptr(&module_registry, ZEND_STRL("curl"));

	for (const zend_function_entry *entry = module != NULL ? module->functions : NULL;
	     entry != NULL && entry->fname != NULL; entry++) {
		if (strcmp(entry->fname, name) == 0) {
			out->internal_function =
				(zend_internal_function){.type = ZEND_INTERNAL_FUNCTION, .handler = entry->handler};
			return true;
		}
	}
	return false;
}

void cbox_curl_info_find(void)
{
	bool found = find_function("curl_getinfo", &curl.getinfo) && find_function("curl_errno", &curl.last_error);

	for (info each = 0; found && each < INFO_END; each++) {
		const zend_constant *constant =
			zend_hash_str_find_ptr(EG(zend_constants), constants[each], strlen(constants[each]));

		found = constant != NULL;
		curl.options[each] = found ? Z_LVAL(constant->value) : 0;
	}
	curl.handle_class = found ? zend_hash_str_find_ptr(CG(class_table), ZEND_STRL("curlhandle")) : NULL;
}

bool cbox_curl_is_handle(const zend_object *object)
{
	return object->ce == curl.handle_class;
}

/*
 * The extension's structs are private, so we ask its functions. Through the
 * engine, a call would be seen by observers, and refused during an exception.
 */
static zend_long ask(zend_function *function, zend_object *handle, const zend_long *option)
{
	union {
		zend_execute_data frame;
		zval slots[(sizeof(zend_execute_data) + sizeof(zval) - 1) / sizeof(zval) + 2];
	} call;
	zval result;

	memset(&call, 0, sizeof(call));
	zend_vm_init_call_frame(&call.frame, ZEND_CALL_TOP_FUNCTION, function, option != NULL ? 2 : 1, NULL);
	ZVAL_OBJ(&call.slots[ZEND_CALL_FRAME_SLOT], handle);
	ZVAL_LONG(&call.slots[ZEND_CALL_FRAME_SLOT + 1], option != NULL ? *option : 0);
	ZVAL_NULL(&result);
	function->internal_function.handler(&call.frame, &result);
	return Z_TYPE(result) == IS_LONG ? Z_LVAL(result) : 0;
}

static zend_long get(zend_object *handle, info what)
{
	return ask(&curl.getinfo, handle, &curl.options[what]);
}

int64_t cbox_curl_total_ns(zend_object *handle)
{
	return get(handle, TOTAL) * CBOX_US;
}

/* cURL marks only the phases that it completed. The error says in which one the rest of the time went. */
void cbox_curl_add_failure(zend_object *handle, cbox_operation *totals, int64_t total_ns, bool can_queue)
{
	const zend_long error = ask(&curl.last_error, handle, NULL);

	if (error == 0) {
		return;
	}

	const int64_t resolved_ns = get(handle, NAMELOOKUP) * CBOX_US;
	const bool timed_out = error == CURLE_OPERATION_TIMEDOUT;

	if (get(handle, PEER_PORT) > 0) {
		/* Some versions mark the connection only once its handshake has succeeded. */
		if (get(handle, NUM_CONNECTS) > 0) {
			cbox_operation_add_phase(totals, CBOX_PHASE_DNS, resolved_ns);
		}
	} else if (error == CURLE_COULDNT_RESOLVE_HOST || (timed_out && resolved_ns == 0 && !can_queue)) {
		cbox_operation_add_phase(totals, CBOX_PHASE_DNS, total_ns);
	} else if (resolved_ns > 0 && (error == CURLE_COULDNT_CONNECT || timed_out)) {
		cbox_operation_add_phase(totals, CBOX_PHASE_DNS, resolved_ns);
		cbox_operation_add_phase(totals, CBOX_PHASE_TCP, total_ns - resolved_ns);
	}
}

bool cbox_curl_add_phases(zend_object *handle, cbox_operation *totals)
{
	const zend_long connects = get(handle, NUM_CONNECTS);
	const int64_t connected_ns = connects > 0 ? get(handle, CONNECT) * CBOX_US : 0;

	if (connected_ns == 0) {
		return false;
	}

	/* Each mark is the time from the start, summed over redirects. */
	const int64_t answered_ns = get(handle, NAMELOOKUP) * CBOX_US;
	/* Newer versions connect on the first address family's answer, and mark the last one's. */
	const int64_t resolved_ns = MIN(answered_ns, connected_ns);
	const int64_t secured_ns = get(handle, APPCONNECT) * CBOX_US;

	/* If that never came, there is no mark, and no telling the two phases apart. */
	if (resolved_ns > 0) {
		cbox_operation_add_phase(totals, CBOX_PHASE_DNS, resolved_ns);
		cbox_operation_add_phase(totals, CBOX_PHASE_TCP, connected_ns - resolved_ns);
	}
	/* So if some hops used TLS and some did not, the difference means nothing. */
	if (secured_ns > 0 && (connects == 1 || get(handle, REDIRECTS) == 0)) {
		cbox_operation_add_phase(totals, CBOX_PHASE_TLS, secured_ns - connected_ns);
	}
	return true;
}
