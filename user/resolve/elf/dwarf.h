/* SPDX-License-Identifier: GPL-2.0 */
/* Source lines and inlined functions, from DWARF. */
#ifndef PROFRING_RESOLVE_ELF_DWARF_H
#define PROFRING_RESOLVE_ELF_DWARF_H

#include "resolve/objects/state.h"

/* The loader of PART_SOURCE. Leaves it NULL where there is no debug information. */
void source_load(struct object_state *state);
void source_free(struct source *source);

struct source_query {
	struct source_frame *frames;
	/* At least 1. */
	size_t limit;
	/* Files and lines are wanted, which cost more than functions do. */
	bool lines;
	/* Holds the address, within one symbol. Is narrowed to where the functions are the same. */
	struct range around;
};

/* As object_source(), from any thread, for an object that has a source. */
size_t source_find(struct object_state *state, u64 addr, struct source_query *query);

#endif
