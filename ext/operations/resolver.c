#include "resolver.h"

#include "ext/globals.h"

#include <dlfcn.h>
#include <netdb.h>
#include <php_network.h>

#include "ext/process/image.h"

typedef __typeof__(getaddrinfo) resolver;

static struct {
	_Atomic bool tried;
	cbox_import import;
	resolver *_Atomic original;
} redirect;

static int timed_getaddrinfo(const char *node, const char *service, const struct addrinfo *hints, struct addrinfo **out)
{
	cbox_thread *thread = cbox_threads_current();

	/* A host that is linked with PHP into one file shares this import, on threads that are not PHP's. */
	if (thread == NULL) {
		return redirect.original(node, service, hints, out);
	}

	cbox_lookups *lookups = &thread->streams.lookups;
	const int64_t began_ns = cbox_clock_ns(CLOCK_MONOTONIC);
	const int result = redirect.original(node, service, hints, out);

	lookups->ns += cbox_clock_ns(CLOCK_MONOTONIC) - began_ns;
	lookups->calls++;
	lookups->failures += result != 0;
	return result;
}

static void install(void)
{
	if (!cbox_import_find((uintptr_t)php_network_getaddresses, "getaddrinfo", &redirect.import)) {
		return;
	}

	void *original = *redirect.import.entry;
	if (!redirect.import.is_bound) {
		/* From the program's scope, which has LD_PRELOAD in it. PHP loads us with a scope that does not. */
		void *program = dlopen(NULL, RTLD_LAZY);

		original = dlsym(program, "getaddrinfo");
		dlclose(program);
	}
	redirect.original = (resolver *)original;
	if (original == NULL || !cbox_import_set(&redirect.import, (void *)timed_getaddrinfo)) {
		redirect.original = NULL;
	}
}

cbox_lookups cbox_resolver_read(void)
{
	if (!redirect.tried) {
		cbox_threads_lock();
		if (!redirect.tried) {
			install();
			redirect.tried = true;
		}
		cbox_threads_unlock();
	}
	return CBOX_G(streams).lookups;
}

void cbox_resolver_restore(void)
{
	if (redirect.original != NULL && *redirect.import.entry == (void *)timed_getaddrinfo) {
		cbox_import_set(&redirect.import, (void *)redirect.original);
	}
	redirect.tried = false;
}
