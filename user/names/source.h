/* SPDX-License-Identifier: GPL-2.0 */
/* Source lines and inlined functions, from DWARF. For one thread at a time. */
#ifndef PROFRING_NAMES_SOURCE_H
#define PROFRING_NAMES_SOURCE_H

#include "names/state.h"

/* The loader of PART_SOURCE. Leaves it NULL where there is no debug information. */
void source_load(struct object_state *state);
void source_free(struct source *source);

/* As object_source(), for a link-time address and a @limit of at least 1. */
size_t source_find(struct source *source, u64 addr, struct source_frame *frames, size_t limit);

#endif
