/* Paths in a deployment whose every release has a folder of its own: releases/<release>, linked as current. */
#ifndef CBOX_DRAIN_RELEASE_H
#define CBOX_DRAIN_RELEASE_H

#include "core/text.h"

/* True if `script` is under `root`, or under the same folder of another release. */
bool cbox_release_is_under(cbox_str script, cbox_str root);

/* Adds a text that is the same for this file in every release. */
void cbox_release_add_path_without(cbox_text *out, cbox_str path);

#endif
