#include "sinks/sink.h"

#include <stdio.h>

cbox_outcome cbox_sink_problem(cbox_sink *sink, cbox_outcome outcome, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	(void)vsnprintf(sink->problem, sizeof(sink->problem), format, arguments);
	va_end(arguments);
	return outcome;
}

void cbox_sink_close(cbox_sink *sink)
{
	if (sink->close != NULL) {
		sink->close(sink);
	}
}
