/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which way a conditional jump goes. A probe on it records the register that it tests, and so can
 * stand for one of its two ways. A condition is the opcode on x86-64, and the instruction on arm64.
 */
#ifndef PROFRING_CAPTURE_PROBES_CONDITIONS_H
#define PROFRING_CAPTURE_PROBES_CONDITIONS_H

#include "base/strings.h"

u32 condition_negate(u32 condition);

/* In tracefs's syntax. */
const char *condition_register(u32 condition, struct strings *texts);

/* Whether the jump is taken if that register has @value. */
bool condition_holds(u32 condition, u64 value);

#endif
