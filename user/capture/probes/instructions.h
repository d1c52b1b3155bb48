/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Machine code, decoded as far as probes need: each instruction's length, and where control goes.
 * capstone 4 stops at instructions that glibc uses, such as AVX-512's, and a recorder may lack it.
 */
#ifndef PROFRING_CAPTURE_PROBES_INSTRUCTIONS_H
#define PROFRING_CAPTURE_PROBES_INSTRUCTIONS_H

#include "base/vec.h"

/* The first byte of a direct call on x86-64, and its top six bits on arm64. */
#define X86_CALL 0xe8
#define ARM64_CALL 0x25

/* No more code than this is decoded at once. */
#define MAX_FUNCTION_SIZE (64U << 20)

enum instruction_kind {
	INSN_PLAIN,
	INSN_NOP,
	/* The target of an indirect call is 0. */
	INSN_CALL,
	INSN_JUMP,
	/* A conditional jump. */
	INSN_BRANCH,
	INSN_INDIRECT_JUMP,
	INSN_RETURN,
	/* Control goes no further, or the bytes are data. */
	INSN_TRAP,
};

/* What an instruction does with the register in which a call leaves its result. */
enum result_use {
	RESULT_UNTOUCHED,
	RESULT_READ,
	/* It may be overwritten, and is not known to be read. */
	RESULT_LOST,
};

struct instruction {
	u64 addr;
	/* Where a direct call or jump goes. For any other instruction, an address that it names. */
	u64 target;
	/* Of a branch, for capture/probes/conditions.h; 0 if no register says which way it goes. */
	u32 condition;
	u8 size;
	enum instruction_kind kind : 8;
	enum result_use result : 8;
	/* It restores a register from the stack, or raises the stack pointer. */
	bool pops;
	/* It is known to write to memory, other than through the stack pointer. */
	bool stores;
	/* An indirect jump that adds an offset from a table to a base, as a switch does. */
	bool switches;
	/* An indirect jump through an array, which starts at @target if that is known. */
	bool indexed;
	/* The kernel refuses a probe here, or would run the instruction wrongly. */
	bool unfit;
	/* Of an unfit one on x86-64: a bit for each register that it leaves alone. 0 if that is not known. */
	u16 kept;
};

struct instructions {
	struct instruction *items;
	size_t len, room;
};

/* Each adds the instructions of @code, which lies at @addr. False if it stopped before the end. */
bool decode_x86_64(struct instructions *list, const u8 *code, size_t size, u64 addr);
bool decode_arm64(struct instructions *list, const u8 *code, size_t size, u64 addr);

/* Where the bytes at @addr would lead if they were a direct call or jump, or else 0. */
u64 x86_64_target(const u8 *code, size_t size, u64 addr);
u64 arm64_target(const u8 *code, size_t size, u64 addr);

static inline bool goes_to_target(const struct instruction *insn)
{
	return insn->kind == INSN_JUMP || insn->kind == INSN_BRANCH;
}

static inline bool falls_through(const struct instruction *insn)
{
	return insn->kind <= INSN_CALL || insn->kind == INSN_BRANCH;
}

static inline int compare_instruction(const void *addr, const void *insn)
{
	return compare(*(const u64 *)addr, ((const struct instruction *)insn)->addr);
}

/* The instruction that starts at @addr, or NULL. */
static inline const struct instruction *instruction_at(const struct instructions *list, u64 addr)
{
	return list->len ? bsearch(&addr, list->items, list->len, sizeof(*list->items),
				   compare_instruction) :
			   NULL;
}

#endif
