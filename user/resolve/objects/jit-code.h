/* SPDX-License-Identifier: GPL-2.0 */
/* The names of a process's JIT code, in each generation, from a map that may still be growing. */
#ifndef PROFRING_RESOLVE_OBJECTS_JIT_CODE_H
#define PROFRING_RESOLVE_OBJECTS_JIT_CODE_H

#include "resolve/objects/state.h"

/* The loader of PART_LIST, for the object of generation 0. */
void jit_code_load(struct object_state *origin);
void jit_code_free(struct jit_chunk *newest);

/* From any thread. @around gets addresses that have the same symbol. */
const struct symbol *jit_code_find(const struct object_state *state, u64 addr,
				   struct range *around);

#endif
