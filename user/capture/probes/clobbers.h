/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernel cannot probe some instructions, such as AVX's and BMI's, so a call that starts with those
 * is probed after them. What they may have changed is then no longer the call's argument.
 */
#ifndef PROFRING_CAPTURE_PROBES_CLOBBERS_H
#define PROFRING_CAPTURE_PROBES_CLOBBERS_H

#include "capture/probes/instructions.h"

struct value;

/* It starts zeroed. */
struct clobbers {
	/* As in struct instruction. */
	u16 registers;
	bool memory;
	/* Some instruction is not understood, and may have changed anything. */
	bool unknown;
};

void clobbers_add(struct clobbers *clobbers, const struct instruction *unfit);

/* Takes the places from @value that may have changed. Returns whether it had any such. */
bool value_drop_clobbered(struct value *value, struct clobbers clobbers);

#endif
