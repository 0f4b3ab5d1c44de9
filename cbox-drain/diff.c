/* cbox-drain diff: compares two traces, captures or profiles. */
#include "views/diff.h"

#include "commands.h"
#include "views/view.h"

void cbox_command_diff(const cbox_options *options, cbox_spools *spools)
{
	cbox_catalog catalog;
	cbox_text out = {0};

	cbox_catalog_open(&catalog, spools);
	cbox_view_diff(&out, &catalog, options);
	cbox_view_print(&out);
	cbox_text_free(&out);
	cbox_catalog_close(&catalog);
}
