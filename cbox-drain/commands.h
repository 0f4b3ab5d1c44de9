/* The commands. Each reports trouble through cbox_fail(), which sets the exit status. */
#ifndef CBOX_DRAIN_COMMANDS_H
#define CBOX_DRAIN_COMMANDS_H

#include "core/users.h"

/* How often --follow looks. */
#define CBOX_ROUND_NS CBOX_SECOND

void cbox_command_drain(const cbox_options *options, cbox_spools *spools);
void cbox_command_list(const cbox_options *options, cbox_spools *spools);
void cbox_command_show(const cbox_options *options, cbox_spools *spools);
void cbox_command_requeue(const cbox_options *options, cbox_spools *spools);
void cbox_command_export(const cbox_options *options, cbox_spools *spools);
void cbox_command_diff(const cbox_options *options, cbox_spools *spools);
void cbox_command_inspect(const cbox_options *options, cbox_spools *spools);
void cbox_command_metrics(const cbox_options *options, cbox_spools *spools);

/* It opens the spools itself, since why one cannot be opened is what it reports. `spools` is NULL. */
void cbox_command_doctor(const cbox_options *options, cbox_spools *spools);

/* It makes the spool that is missing. `spools` is NULL. */
void cbox_command_track(const cbox_options *options, cbox_spools *spools);

/* With --all-users. These run as root, which opens no spool. */
void cbox_all_users_drain(const cbox_options *options, const cbox_users *users);
void cbox_all_users_list(const cbox_options *options, const cbox_users *users);
void cbox_all_users_metrics(const cbox_options *options, const cbox_users *users);

#endif
