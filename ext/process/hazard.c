#include "hazard.h"

#include "ext/globals.h"

#include <sys/mman.h>
#include <zend_vm.h>

/* The digits of opcache.jit. */
#define TRACING 1254
#define FUNCTION 1205
#define GLOBAL_REGISTERS 2
#define TRIGGER_TRACING 5
#define LEVEL_WITH_REGISTERS 3

static struct {
	zend_ini_entry *setting;
	ZEND_INI_MH((*on_modify));
	/* Shared with every process that shares the JIT's code: one pool's setting compiles code that all of them run.
	 */
	_Atomic bool *has_compiled_unsafely;
	_Atomic bool stand_in;
} jit = {.has_compiled_unsafely = &jit.stand_in};

/*
 * With variables in registers across a loop, the JIT leaves for the interrupt
 * without storing them all: sums come out wrong and loops never end. The
 * function JIT does so on every version, and the tracing JIT on its new back end.
 */
static bool is_unsafe_mode(const zend_string *value)
{
	zend_long mode = ZEND_STRTOL(ZSTR_VAL(value), NULL, 10);

	if (zend_string_equals_literal_ci(value, "function")) {
		mode = FUNCTION;
	} else if (mode == 1 || zend_string_equals_literal_ci(value, "tracing") ||
		   (mode == 0 && zend_ini_parse_bool((zend_string *)value))) {
		mode = TRACING;
	}
	if (mode / 100 % 10 != GLOBAL_REGISTERS) {
		return false;
	}
	return mode / 10 % 10 == TRIGGER_TRACING ? PHP_VERSION_ID >= 80400 : mode % 10 >= LEVEL_WITH_REGISTERS;
}

static void judge(const zend_string *value)
{
	if (value != NULL && is_unsafe_mode(value)) {
		*jit.has_compiled_unsafely = true;
	}
}

static ZEND_INI_MH(on_jit_change)
{
	const zend_result result = jit.on_modify(entry, new_value, mh_arg1, mh_arg2, mh_arg3, stage);

	if (result == SUCCESS) {
		judge(new_value);
	}
	return result;
}

static zend_string *opcache_setting(const char *name)
{
	const zend_ini_entry *entry = zend_hash_str_find_ptr(EG(ini_directives), name, strlen(name));

	return entry != NULL && entry->value != NULL ? entry->value : ZSTR_EMPTY_ALLOC();
}

/* None of this can be turned on after start-up. */
static bool jit_can_run(void)
{
	return zend_ini_parse_bool(opcache_setting("opcache.enable")) &&
	       (!cbox_sapi_is_command_line() || zend_ini_parse_bool(opcache_setting("opcache.enable_cli"))) &&
	       strpbrk(ZSTR_VAL(opcache_setting("opcache.jit_buffer_size")), "123456789") != NULL &&
	       !zend_string_equals_literal_ci(opcache_setting("opcache.jit"), "disable");
}

void cbox_hazard_watch(void)
{
	if (!jit_can_run()) {
		return;
	}

	void *shared = mmap(NULL, sizeof(jit.stand_in), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (shared == MAP_FAILED) {
		jit.stand_in = true;
		return;
	}
	jit.has_compiled_unsafely = shared;
	jit.setting = zend_hash_str_find_ptr(EG(ini_directives), ZEND_STRL("opcache.jit"));
	jit.on_modify = jit.setting->on_modify;
	jit.setting->on_modify = on_jit_change;
	judge(jit.setting->value);
}

void cbox_hazard_unwatch(void)
{
	if (jit.setting == NULL) {
		return;
	}

	/* Looked up again, since opcache may have shut down before us. */
	zend_ini_entry *setting = zend_hash_str_find_ptr(EG(ini_directives), ZEND_STRL("opcache.jit"));
	if (setting != NULL && setting->on_modify == on_jit_change) {
		setting->on_modify = jit.on_modify;
	}
	munmap(jit.has_compiled_unsafely, sizeof(jit.stand_in));
	jit.has_compiled_unsafely = &jit.stand_in;
	jit.setting = NULL;
}

const char *cbox_hazard_sigsafe(void)
{
#ifdef ZEND_VM_KIND_TAILCALL
	if (zend_vm_kind() == ZEND_VM_KIND_TAILCALL) {
		return "PHP's tail-call VM can crash on an interrupt";
	}
#endif
	return *jit.has_compiled_unsafely
		       ? "this opcache.jit mode gives wrong results after an interrupt; use 1154 or 1105"
		       : NULL;
}
