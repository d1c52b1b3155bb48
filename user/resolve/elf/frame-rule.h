/* SPDX-License-Identifier: GPL-2.0 */
/* How to get from one instruction to its caller. */
#ifndef PROFRING_RESOLVE_ELF_FRAME_RULE_H
#define PROFRING_RESOLVE_ELF_FRAME_RULE_H

#include "base/types.h"

/* By their DWARF numbers. arm64 has the most that matter: x0 to x30, and sp. */
#define FRAME_REGISTERS 32

/* Stand for the canonical frame address, as a base, and for the return address, as a target. */
#define FRAME_CFA FRAME_REGISTERS
#define FRAME_RETURN (FRAME_REGISTERS + 1)
/* As a base: the value of the DWARF expression that follows a length byte at code[offset]. */
#define FRAME_EXPRESSION (FRAME_REGISTERS + 2)

#define FRAME_CODE_SIZE 256

/* Register @target of the caller is @base + @offset, or with @load the word at that address. */
struct frame_step {
	u8 target, base;
	bool load;
	s32 offset;
};

/* A register with no step keeps its value. */
struct frame_rule {
	/* @cfa_addend is added after the load. */
	struct frame_step cfa;
	s32 cfa_addend;
	u8 nr_steps;
	/* The caller was interrupted, so its address is not one to return to. */
	bool signal;
	/* The function may have moved to another stack, which the steps know nothing of. */
	bool switches;
	u16 code_size;
	/* The first step gives FRAME_RETURN. The outermost frame has none at all. */
	struct frame_step steps[FRAME_REGISTERS + 1];
	u8 code[FRAME_CODE_SIZE];
};

static inline void rule_add_step(struct frame_rule *rule, u8 target, u8 base, bool load, s32 offset)
{
	rule->steps[rule->nr_steps++] = (struct frame_step){ target, base, load, offset };
}

#endif
