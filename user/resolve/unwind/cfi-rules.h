/* SPDX-License-Identifier: GPL-2.0 */
/* Unwind rules, from call frame information. Under the object's lock. */
#ifndef PROFRING_RESOLVE_UNWIND_CFI_RULES_H
#define PROFRING_RESOLVE_UNWIND_CFI_RULES_H

#include "resolve/objects/state.h"

/* The loader of PART_FRAMES, for an object that has a binary. */
void frames_load(struct object_state *state);
void frames_free(struct frame_tables *frames);

/* As object_frame_rule(), for a link-time address. */
bool frames_find(struct object_state *state, u64 addr, struct frame_rule *rule);

#endif
