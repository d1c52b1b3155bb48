/* SPDX-License-Identifier: GPL-2.0 */
/* Placing a probe on what follows the entry of a program's function. */
#ifndef PROFRING_CAPTURE_PROBES_PLACE_EXITS_H
#define PROFRING_CAPTURE_PROBES_PLACE_EXITS_H

#include "capture/probes/placer.h"

/* Adds the jumps and calls by which a call of @copy comes to an entry again. */
void placer_add_reentries(struct placer *placer, const struct copy *copy);

/* After the reentries of all copies. Returns the bits of PROBE_TAIL. */
u32 placer_add_exits(struct placer *placer, struct copy *copy);

/* Where a tail call's target is unknown, the result shows at the instruction after a direct call. */
void placer_add_exits_in_callers(struct placer *placer, struct program *program);

/* After all exits: the kernel runs the last site on an instruction first, and that is the innermost call's. */
void placer_order_exits(struct placer *placer);

#endif
