/* Record files, made in memory. Each allocation ends where the file does, so that ASan sees a read past it. */
#ifndef CBOX_FUZZ_RECIPE_H
#define CBOX_FUZZ_RECIPE_H

#include "core/text.h"

cbox_text record_encode(const cbox_record *record);

/*
 * A profile, trace or capture from any bytes: the kind and flags; a line of details; a line of "name@file," items; then
 * for each node its place and costs. `id` is the first byte of its id.
 */
cbox_text record_grow(cbox_str input, uint8_t id);

#endif
