#include "signal_stack.h"

#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef AT_MINSIGSTKSZ
#define AT_MINSIGSTKSZ 51
#endif

#define STACK_BYTES ((size_t)256 * 1024)

/* It has a guard page below it. */
void cbox_signal_stack_provide(stack_t *ours, size_t least_size)
{
	const size_t page = (size_t)sysconf(_SC_PAGESIZE);
	const size_t size = STACK_BYTES + (4 * getauxval(AT_MINSIGSTKSZ) / page + 2) * page;
	stack_t current;

	if (ours->ss_sp != NULL || sigaltstack(NULL, &current) < 0 ||
	    (!(current.ss_flags & SS_DISABLE) && current.ss_size >= least_size)) {
		return;
	}
	void *map = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
	if (map != MAP_FAILED) {
		mprotect(map, page, PROT_NONE);
		*ours = (stack_t){.ss_sp = map, .ss_size = size};
		sigaltstack(ours, NULL);
	}
}

void cbox_signal_stack_remove(stack_t *ours)
{
	const stack_t none = {.ss_flags = SS_DISABLE};
	stack_t current;

	/* Whoever replaced it may put it back later, so then it has to stay mapped. */
	if (ours->ss_sp != NULL && sigaltstack(NULL, &current) == 0 && current.ss_sp == ours->ss_sp &&
	    sigaltstack(&none, NULL) == 0) {
		munmap(ours->ss_sp, ours->ss_size);
	}
	ours->ss_sp = NULL;
}
