/* Takes the place of server.c in a build without libmicrohttpd. */
#include "core/message.h"
#include "inspector/server.h"

void cbox_inspector_serve(const char *dir, cbox_spools *spools, uint16_t port)
{
	(void)dir;
	(void)spools;
	(void)port;
	cbox_fail("inspect needs libmicrohttpd, and this cbox-drain was built without it: install libmicrohttpd-dev "
		  "and build again");
}
