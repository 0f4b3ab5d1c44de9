#include "gauges.h"

#include <fcntl.h>

#include "spool/file.h"

#define CLOCK_SOURCE "/sys/devices/system/clocksource/clocksource0/current_clocksource"

bool cbox_tsc_is_trusted(void)
{
	char name[16];
	struct stat st;
	const int fd = cbox_file_open(AT_FDCWD, CLOCK_SOURCE, O_RDONLY, &st);

	if (fd < 0) {
		return false;
	}
	const ssize_t size = cbox_file_read(fd, name, sizeof(name), 0);
	close(fd);
	return size > 0 && cbox_str_equals((cbox_str){name, (size_t)size}, CBOX_LITERAL("tsc\n"));
}

const cbox_heap_counters *cbox_heap_counters_find(void)
{
	const struct {
		int is_custom;
		void *storage;
		cbox_heap_counters counters;
	} *heap = (const void *)zend_mm_get_heap();

	if (!is_zend_mm() || heap->counters.usage != zend_memory_usage(false) ||
	    heap->counters.peak != zend_memory_peak_usage(false)) {
		return NULL;
	}
	return &heap->counters;
}
