/* cbox-drain inspect: serves the web page until it is told to stop. */
#include "commands.h"
#include "inspector/server.h"

void cbox_command_inspect(const cbox_options *options, cbox_spools *spools)
{
	cbox_inspector_serve(options->dir, spools, options->port);
}
