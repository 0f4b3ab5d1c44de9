/* --ack: the caller says on stdin what became of each line. */
#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "sinks/sink.h"

#define ANSWER_BYTES 200

/* A byte at a time, so that the next answer stays in the pipe. Returns the size, with the newline, or -errno. */
static ssize_t read_answer(char answer[ANSWER_BYTES])
{
	ssize_t size = 0;

	while (size < ANSWER_BYTES && (size == 0 || answer[size - 1] != '\n')) {
		const ssize_t count = read(STDIN_FILENO, answer + size, 1);

		if (count > 0) {
			size++;
		} else if (count == 0) {
			break;
		} else if (errno == EAGAIN) {
			poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, -1);
		} else if (errno != EINTR) {
			return -errno;
		}
	}
	return size;
}

static cbox_outcome send_line(cbox_sink *sink, cbox_str line)
{
	const cbox_outcome written = cbox_sink_stdout().send(sink, line);
	char bytes[ANSWER_BYTES];

	if (written != CBOX_SEND_TAKEN) {
		return written;
	}

	const ssize_t size = read_answer(bytes);
	if (size <= 0) {
		return cbox_sink_problem(sink, CBOX_SEND_BROKEN, "no 'ok' on stdin: %s",
					 size == 0 ? "it ended" : strerror((int)-size));
	}

	const cbox_str answer = cbox_str_trim((cbox_str){bytes, (size_t)size});
	if (cbox_str_is_word(answer, "ok")) {
		return CBOX_SEND_TAKEN;
	}
	return cbox_sink_problem(sink, cbox_str_is_word(answer, "reject") ? CBOX_SEND_REFUSED : CBOX_SEND_BROKEN,
				 "the answer on stdin was '%.*s', not 'ok'", (int)answer.size, answer.bytes);
}

cbox_sink cbox_sink_acknowledged(void)
{
	return (cbox_sink){.send = send_line, .is_piped = true};
}
