#include "peek.h"

#include <errno.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SMALLEST_PAGE ((uintptr_t)4096)
#define KERNEL_SIGSET_SIZE 8

bool cbox_peek_direct(void *to, const void *from, size_t size)
{
	memcpy(to, from, size);
	return true;
}

/*
 * The kernel copies the set in before it looks at `how`, so this changes
 * nothing and fails with EFAULT or EINVAL. No seccomp filter forbids the call.
 */
static bool is_readable_sigsafe(uintptr_t page)
{
	const int saved_errno = errno;
	const bool readable =
		page != 0 && syscall(SYS_rt_sigprocmask, -1, page, NULL, KERNEL_SIGSET_SIZE) < 0 && errno == EINVAL;

	errno = saved_errno;
	return readable;
}

/* The memory is mapped, but may have been freed: the caller judges what it finds. So this is no call of memcpy(). */
__attribute__((no_sanitize("address"))) static void copy_unchecked(char *to, const volatile char *from, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		to[i] = from[i];
	}
}

bool cbox_peek_probing_sigsafe(void *to, const void *from, size_t size)
{
	const uintptr_t end = (uintptr_t)from + size;

	if (end < (uintptr_t)from) {
		return false;
	}
	for (uintptr_t page = (uintptr_t)from & ~(SMALLEST_PAGE - 1); page < end; page += SMALLEST_PAGE) {
		if (!is_readable_sigsafe(page)) {
			return false;
		}
	}
	copy_unchecked(to, from, size);
	return true;
}
