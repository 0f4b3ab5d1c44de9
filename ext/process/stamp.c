#include "stamp.h"

#include "ext/globals.h"

#include <SAPI.h>
#include <ext/standard/url.h>

#include "spool/record.h"

cbox_str cbox_request_variable(const char *name)
{
	const char *value = sapi_module.getenv != NULL ? sapi_module.getenv(name, strlen(name)) : NULL;

	if (value != NULL) {
		return cbox_str_of(value);
	}

	/* A copy, since another thread's putenv() may free the original. */
	tsrm_env_lock();
	cbox_str found = cbox_str_of(getenv(name));
	if (CBOX_THREADED && found.size > 0) {
		found.bytes = memcpy(zend_arena_alloc(&CG(arena), found.size + 1), found.bytes, found.size + 1);
	}
	tsrm_env_unlock();
	return found;
}

static void take_attribute(cbox_stamp *stamp, cbox_str key, cbox_str encoded)
{
	char *bytes = estrndup(encoded.bytes, encoded.size);
	const cbox_str value = {bytes, php_raw_url_decode(bytes, encoded.size)};

	if (cbox_str_equals(key, CBOX_LITERAL("service.name"))) {
		CBOX_TEXT_SET(stamp->service, value);
	} else if (cbox_str_equals(key, CBOX_LITERAL("service.version"))) {
		CBOX_TEXT_SET(stamp->service_version, value);
	} else if (cbox_str_equals(key, CBOX_LITERAL("deployment.environment.name")) ||
		   (cbox_str_equals(key, CBOX_LITERAL("deployment.environment")) && stamp->environment.size == 0)) {
		CBOX_TEXT_SET(stamp->environment, value);
	}
	efree(bytes);
}

/* key=value,key=value with the values percent-encoded. */
static void take_attributes(cbox_stamp *stamp, cbox_str list)
{
	for (size_t at = 0; at < list.size;) {
		const char *pair = list.bytes + at;
		const size_t size = strcspn(pair, ",");
		const char *equals = memchr(pair, '=', size);

		if (equals != NULL) {
			const size_t key_size = (size_t)(equals - pair);

			take_attribute(stamp, cbox_str_trim((cbox_str){pair, key_size}),
				       cbox_str_trim((cbox_str){equals + 1, size - key_size - 1}));
		}
		at += size + 1;
	}
}

void cbox_stamp_name(cbox_str service, cbox_str version, cbox_str environment)
{
	cbox_stamp *stamp = &CBOX_G(stamp);

	if (service.size > 0) {
		CBOX_TEXT_SET(stamp->service, service);
	}
	if (version.size > 0) {
		CBOX_TEXT_SET(stamp->service_version, version);
	}
	if (environment.size > 0) {
		CBOX_TEXT_SET(stamp->environment, environment);
	}
	cbox_journal_stamp();
}

void cbox_stamp_begin_request(void)
{
	const cbox_settings *settings = &CBOX_G(settings);
	cbox_stamp *stamp = &CBOX_G(stamp);
	cbox_str service = cbox_str_of(settings->service);

	if (service.size == 0) {
		service = cbox_str_trim(cbox_request_variable("OTEL_SERVICE_NAME"));
	}
	CBOX_TEXT_SET(stamp->script, cbox_str_of(SG(request_info).path_translated));
	CBOX_TEXT_SET(stamp->service, CBOX_LITERAL(""));
	CBOX_TEXT_SET(stamp->service_version, CBOX_LITERAL(""));
	CBOX_TEXT_SET(stamp->environment, CBOX_LITERAL(""));
	take_attributes(stamp, cbox_request_variable("OTEL_RESOURCE_ATTRIBUTES"));
	cbox_stamp_name(service, cbox_str_of(settings->service_version), cbox_str_of(settings->environment));
}

void cbox_stamp_identify(void)
{
	cbox_stamp *stamp = &CBOX_G(stamp);

	stamp->pid = (uint32_t)getpid();
	stamp->uid = geteuid();
	cbox_stamp_set_host(stamp);
	CBOX_TEXT_SET(stamp->sapi, cbox_str_of(sapi_module.name));
	CBOX_TEXT_SET(stamp->php_version, cbox_str_of(zend_get_module_version("core")));
}
