#include "native.h"

#include <dlfcn.h>
#include <elf.h>
#include <link.h>
#include <unistd.h>

#define UNW_LOCAL_ONLY
#include <libunwind.h>

#define QUOTE(name) #name
#define SYMBOL(name) QUOTE(name)

/*
 * Opened and not linked: it exports its own _Unwind_* functions, PHP loads
 * extensions globally, and a mix with libgcc's breaks C++ exceptions.
 */
#define LIBRARY "libunwind.so.8"

static struct {
	bool tried;
	void *library;
	__typeof__(unw_init_local2) *init;
	__typeof__(unw_step) *step;
	__typeof__(unw_get_reg) *get_register;
	uint64_t extension_base;
	uint64_t extension_size;
} unwinder;

typedef struct {
	uint64_t address;
	struct dl_phdr_info module;
	uint64_t end; /* Of its last segment. */
} search;

static int match_module(struct dl_phdr_info *module, size_t size, void *context)
{
	search *wanted = context;
	bool found = false;

	(void)size;
	for (size_t i = 0; i < module->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &module->dlpi_phdr[i];

		if (segment->p_type == PT_LOAD) {
			found = found || wanted->address - module->dlpi_addr - segment->p_vaddr < segment->p_memsz;
			wanted->end = module->dlpi_addr + segment->p_vaddr + segment->p_memsz;
		}
	}
	if (found) {
		memcpy(&wanted->module, module, CBOX_MIN(size, sizeof(wanted->module)));
	}
	return found;
}

void cbox_native_load(void)
{
	search self = {.address = (uintptr_t)&unwinder};

	if (unwinder.tried) {
		return;
	}
	unwinder.tried = true;
	if (dl_iterate_phdr(match_module, &self)) {
		unwinder.extension_base = self.module.dlpi_addr;
		unwinder.extension_size = self.end - self.module.dlpi_addr;
	}

	unwinder.library = dlopen(LIBRARY, RTLD_LOCAL | RTLD_NOW);
	if (unwinder.library == NULL) {
		dlerror(); /* Or the program's next dlerror() would report our failure. */
		return;
	}
	*(void **)&unwinder.init = dlsym(unwinder.library, SYMBOL(unw_init_local2));
	*(void **)&unwinder.step = dlsym(unwinder.library, SYMBOL(unw_step));
	*(void **)&unwinder.get_register = dlsym(unwinder.library, SYMBOL(unw_get_reg));
}

void cbox_native_unload(void)
{
	if (unwinder.library != NULL) {
		dlclose(unwinder.library);
	}
	memset(&unwinder, 0, sizeof(unwinder));
}

void cbox_native_locate_extension_sigsafe(cbox_fault *fault)
{
	fault->extension_base = unwinder.extension_base;
	fault->extension_size = unwinder.extension_size;
}

#if defined(__x86_64__)
#define PROGRAM_COUNTER gregs[REG_RIP]
#define STACK_POINTER gregs[REG_RSP]
#elif defined(__aarch64__)
#define PROGRAM_COUNTER pc
#define STACK_POINTER sp
#else
#error "cbox_telemetry supports x86-64 and aarch64"
#endif

uint64_t cbox_native_program_counter_sigsafe(const ucontext_t *context)
{
	return (uint64_t)context->uc_mcontext.PROGRAM_COUNTER;
}

uint64_t cbox_native_stack_pointer_sigsafe(const ucontext_t *context)
{
	return (uint64_t)context->uc_mcontext.STACK_POINTER;
}

static cbox_str find_build_id_in(const char *notes, size_t size, size_t alignment)
{
	for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
		const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)(notes + at);
		const size_t body = (at + sizeof(*note) + note->n_namesz + alignment - 1) & ~(alignment - 1);

		if (note->n_type == NT_GNU_BUILD_ID && body + note->n_descsz <= size &&
		    cbox_str_equals((cbox_str){(const char *)(note + 1), note->n_namesz}, CBOX_LITERAL("GNU\0"))) {
			return (cbox_str){notes + body, note->n_descsz};
		}
		at = (body + note->n_descsz + alignment - 1) & ~(alignment - 1);
	}
	return CBOX_LITERAL("");
}

static cbox_str find_build_id(const struct dl_phdr_info *module)
{
	cbox_str id = CBOX_LITERAL("");

	for (size_t i = 0; i < module->dlpi_phnum && id.size == 0; i++) {
		const ElfW(Phdr) *segment = &module->dlpi_phdr[i];

		if (segment->p_type == PT_NOTE) {
			/* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers. */
			id = find_build_id_in((const char *)(module->dlpi_addr + segment->p_vaddr), segment->p_memsz,
					      segment->p_align == 8 ? 8 : 4);
		}
	}
	return id;
}

static void describe_module(const struct dl_phdr_info *module, cbox_module *out)
{
	char program[sizeof(out->path.bytes)];
	cbox_str path = cbox_str_of(module->dlpi_name);

	/* The loader has no name for the program itself. */
	if (path.size == 0) {
		const cbox_str replaced = CBOX_LITERAL(" (deleted)");
		const ssize_t size = readlink("/proc/self/exe", program, sizeof(program));

		path = (cbox_str){program, (size_t)CBOX_MAX(size, 0)};
		if (path.size > replaced.size &&
		    cbox_str_equals((cbox_str){program + path.size - replaced.size, replaced.size}, replaced)) {
			path.size -= replaced.size;
		}
	}

	memset(out, 0, sizeof(*out));
	out->bias = module->dlpi_addr;
	CBOX_TEXT_SET(out->path, path);
	CBOX_TEXT_SET(out->build_id, find_build_id(module));
}

static uint32_t find_module(cbox_native_stack *stack, uint64_t address)
{
	const uint32_t count = stack->module_count;
	search wanted = {.address = address};

	if (!dl_iterate_phdr(match_module, &wanted)) {
		return CBOX_NO_MODULE;
	}
	for (uint32_t i = 0; i < count; i++) {
		if (stack->modules[i].bias == wanted.module.dlpi_addr) {
			return i;
		}
	}
	if (count == CBOX_MODULES) {
		return CBOX_NO_MODULE;
	}
	describe_module(&wanted.module, &stack->modules[count]);
	stack->module_count = count + 1;
	return count;
}

static void add_frame(cbox_native_stack *stack, uint64_t address)
{
	cbox_native_frame *frame = &stack->frames[stack->frame_count];

	*frame = (cbox_native_frame){.address = address, .module = CBOX_NO_MODULE};
	stack->frame_count++;
	frame->module = find_module(stack, address);
}

bool cbox_native_unwind(ucontext_t *context, cbox_native_stack *out)
{
	unw_cursor_t cursor;
	unw_word_t address;

	add_frame(out, cbox_native_program_counter_sigsafe(context));
	if (unwinder.init == NULL || unwinder.step == NULL || unwinder.get_register == NULL ||
	    unwinder.init(&cursor, (unw_context_t *)context, UNW_INIT_SIGNAL_FRAME) < 0) {
		return true;
	}
	while (unwinder.step(&cursor) > 0 && unwinder.get_register(&cursor, UNW_REG_IP, &address) == 0 &&
	       address != 0) {
		if (out->frame_count == CBOX_NATIVE_FRAMES) {
			return false;
		}
		add_frame(out, address);
	}
	return true;
}
