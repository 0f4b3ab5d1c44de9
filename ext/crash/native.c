#include "native.h"

#include <dlfcn.h>
#include <unistd.h>

#define UNW_LOCAL_ONLY
#include <libunwind.h>

#include "ext/process/image.h"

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

void cbox_native_load(void)
{
	cbox_image self;

	if (unwinder.tried) {
		return;
	}
	unwinder.tried = true;
	if (cbox_image_find((uintptr_t)&unwinder, &self)) {
		unwinder.extension_base = self.bias;
		unwinder.extension_size = self.end - self.bias;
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

static void describe_module(const cbox_image *image, cbox_module *out)
{
	char program[sizeof(out->path.bytes)];
	cbox_str path = cbox_str_of(image->path);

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
	out->bias = image->bias;
	CBOX_TEXT_SET(out->path, path);
	CBOX_TEXT_SET(out->build_id, cbox_image_build_id(image));
}

static uint32_t find_module(cbox_native_stack *stack, uint64_t address)
{
	const uint32_t count = stack->module_count;
	cbox_image image;

	if (!cbox_image_find(address, &image)) {
		return CBOX_NO_MODULE;
	}
	for (uint32_t i = 0; i < count; i++) {
		if (stack->modules[i].bias == image.bias) {
			return i;
		}
	}
	if (count == CBOX_MODULES) {
		return CBOX_NO_MODULE;
	}
	describe_module(&image, &stack->modules[count]);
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
