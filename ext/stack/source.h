/*
 * Code that is included through a stream wrapper has its URL for a file name. That can hold a
 * password, or the code itself with its literals, as with data:// and Laravel's queued closures.
 */
#ifndef CBOX_SOURCE_H
#define CBOX_SOURCE_H

#include "spool/base.h"

/*
 * Cuts such a URL after its scheme, in a file's name or in that of a closure or
 * an anonymous class, which can end with one. phar:// and file:// stay whole.
 */
cbox_str cbox_source_conceal_sigsafe(cbox_str name);

#endif
