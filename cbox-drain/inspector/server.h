/* The inspector's socket. */
#ifndef CBOX_DRAIN_SERVER_H
#define CBOX_DRAIN_SERVER_H

#include "core/spools.h"

/* Prints the page's URL, and serves on 127.0.0.1 until SIGTERM or SIGINT. Port 0 is any free one. */
void cbox_inspector_serve(const char *dir, cbox_spools *spools, uint16_t port);

#endif
