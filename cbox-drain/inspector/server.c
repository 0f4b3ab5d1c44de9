#include "inspector/server.h"

#include <errno.h>
#include <microhttpd.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/message.h"
#include "core/stop.h"
#include "inspector/router.h"

#define SECRET_BYTES 24
#define IDLE_SECONDS 30U
#define WAIT_MS 500

static const char *const headers[][2] = {
	{"Content-Security-Policy",
	 "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'; "
	 "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; "
	 "trusted-types flame"},
	{"Cache-Control", "no-store"},
	{"Cross-Origin-Opener-Policy", "same-origin"},
	{"Cross-Origin-Resource-Policy", "same-origin"},
	{"Referrer-Policy", "no-referrer"},
	{"X-Content-Type-Options", "nosniff"},
};

static cbox_str header_of(struct MHD_Connection *connection, const char *name)
{
	return cbox_str_of(MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name));
}

static enum MHD_Result answer(void *inspector, struct MHD_Connection *connection, const char *path, const char *method,
			      const char *version, const char *upload, size_t *upload_size, void **seen)
{
	(void)version;
	(void)upload;
	/* An answer before the end of the request would close the connection. No route reads a body. */
	if (*seen == NULL || *upload_size > 0) {
		*seen = inspector;
		*upload_size = 0;
		return MHD_YES;
	}

	const cbox_request request = {cbox_str_of(method), cbox_str_of(path), header_of(connection, "Host"),
				      header_of(connection, CBOX_SECRET_HEADER)};
	const cbox_reply reply = cbox_inspector_answer(inspector, &request);
	struct MHD_Response *response =
		cbox_need(MHD_create_response_from_buffer(reply.body.size, reply.body.bytes, MHD_RESPMEM_MUST_FREE));
	bool is_sound = MHD_add_response_header(response, "Content-Type", reply.type) == MHD_YES;

	for (size_t i = 0; i < CBOX_COUNT(headers); i++) {
		is_sound &= MHD_add_response_header(response, headers[i][0], headers[i][1]) == MHD_YES;
	}
	const enum MHD_Result result = is_sound ? MHD_queue_response(connection, reply.status, response) : MHD_NO;
	MHD_destroy_response(response);
	return result;
}

/* Our own socket, since the library does not say why it could not bind. Returns -1 after cbox_fail(). */
static int listen_on(uint16_t *port)
{
	struct sockaddr_in address = {
		.sin_family = AF_INET, .sin_port = htons(*port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
	socklen_t size = sizeof(address);
	const int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
	    bind(fd, (struct sockaddr *)&address, size) == 0 && listen(fd, SOMAXCONN) == 0 &&
	    getsockname(fd, (struct sockaddr *)&address, &size) == 0) {
		*port = ntohs(address.sin_port);
		return fd;
	}
	cbox_fail("cannot listen on 127.0.0.1:%u: %s", *port, strerror(errno));
	if (fd >= 0) {
		close(fd);
	}
	return -1;
}

static void run(struct MHD_Daemon *daemon, uint16_t port, const char *secret)
{
	cbox_stop_catch();
	cbox_mute_repeats();
	if (printf("http://127.0.0.1:%u/#key=%s\n", port, secret) < 0 || fflush(stdout) != 0) {
		cbox_fail("cannot write to stdout: %s", strerror(errno));
		return;
	}
	if (isatty(STDOUT_FILENO)) {
		cbox_note("open this address in a browser, and keep it to yourself; Ctrl-C ends the inspector");
	}
	while (!cbox_stop_take()) {
		if (MHD_run_wait(daemon, WAIT_MS) != MHD_YES) {
			cbox_fail("the web server has failed");
			return;
		}
	}
}

void cbox_inspector_serve(const char *dir, cbox_spools *spools, uint16_t port)
{
	uint8_t random[SECRET_BYTES];
	char secret[2 * SECRET_BYTES + 1];
	cbox_inspector inspector;

	if (getentropy(random, sizeof(random)) < 0) {
		cbox_fail("cannot make a secret: %s", strerror(errno));
		return;
	}
	cbox_hex_encode(secret, random, sizeof(random));

	const int fd = listen_on(&port);
	if (fd < 0) {
		return;
	}
	cbox_inspector_open(&inspector, dir, spools, cbox_str_of(secret));

	/* It starts no thread: requests are answered one at a time, in run(). */
	struct MHD_Daemon *daemon =
		MHD_start_daemon(MHD_USE_EPOLL, 0, NULL, NULL, answer, &inspector, MHD_OPTION_LISTEN_SOCKET, fd,
				 MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, MHD_OPTION_END);
	if (daemon == NULL) {
		cbox_fail("cannot start the web server");
	} else {
		run(daemon, port, secret);
		MHD_stop_daemon(daemon);
	}
	cbox_inspector_close(&inspector);
}
