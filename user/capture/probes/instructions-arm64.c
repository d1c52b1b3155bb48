// SPDX-License-Identifier: GPL-2.0
/* The control flow of arm64 instructions. */
#include <endian.h>

#include "capture/probes/instructions.h"

#define SP 31
#define NOP 0xd503201f

/* What the instructions so far have put in each register. */
struct registers {
	/* From ADRP. */
	u64 pages[32];
	/* Since the last jump: the address that a register was loaded from. */
	u64 slots[32];
	/* Since the last jump, a bit for each register: it is a sum of two, or an array's item. */
	u32 sums, items;
};

static s64 signed_bits(u32 word, u32 first, u32 count)
{
	return (s64)((u64)word << (64 - first - count)) >> (64 - count);
}

static void decode_flow(struct instruction *insn, u32 word)
{
	if ((word & 0x7c000000) == 0x14000000) {
		insn->kind = word >> 31 ? INSN_CALL : INSN_JUMP;
		insn->target = insn->addr + 4 * signed_bits(word, 0, 26);
	} else if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000) {
		insn->kind = INSN_BRANCH;
		insn->condition = word;
		insn->target = insn->addr + 4 * signed_bits(word, 5, 19);
	} else if ((word & 0x7e000000) == 0x36000000) {
		insn->kind = INSN_BRANCH;
		insn->condition = word;
		insn->target = insn->addr + 4 * signed_bits(word, 5, 14);
	} else if ((word & 0xfe9f0000) == 0xd61f0000) {
		static const enum instruction_kind kinds[] = { INSN_INDIRECT_JUMP, INSN_CALL,
							       INSN_RETURN, INSN_TRAP };

		insn->kind = kinds[word >> 21 & 3];
		/* The kernel cannot simulate the forms that authenticate a pointer. */
		insn->unfit = word & 0x800;
	} else if ((word & 0xffe0001f) == 0xd4200000 || word <= 0xffff) {
		insn->kind = INSN_TRAP;
		insn->unfit = true;
	} else {
		insn->kind = word == NOP ? INSN_NOP : INSN_PLAIN;
		/* Exclusive loads and stores, system calls, and writes to system registers. */
		insn->unfit = (word & 0x3f800000) == 0x08000000 ||
			      (word & 0xff000000) == 0xd4000000 ||
			      (word & 0xfff00000) == 0xd5100000;
	}
}

static void follow_registers(struct instruction *insn, u32 word, struct registers *known)
{
	u32 to = word & 31, from = word >> 5 & 31, offset = word >> 10 & 0xfff;

	if ((word & 0x1f000000) == 0x10000000) {
		s64 distance = 4 * signed_bits(word, 5, 19) + (word >> 29 & 3);

		if (word >> 31)
			known->pages[to] = (insn->addr & ~0xfffULL) + distance * 4096;
		else
			insn->target = insn->addr + distance;
	} else if ((word & 0xff800000) == 0x91000000) {
		/* ADD of an immediate. */
		insn->pops = to == SP && from == SP;
		insn->target = known->pages[from] ? known->pages[from] + offset : 0;
	} else if ((word & 0xffc00000) == 0xf9400000) {
		/* LDR with an offset. */
		insn->target = known->pages[from] ? known->pages[from] + 8ULL * offset : 0;
		known->slots[to] = insn->target;
		known->sums &= ~(1U << to);
	} else if ((word & 0xffe00c00) == 0xf8600800) {
		/* LDR with an index. */
		known->items |= 1U << to;
		known->sums &= ~(1U << to);
	} else if ((word & 0xff000000) == 0x8b000000) {
		known->sums |= 1U << to;
	} else if ((word & 0xffc00000) == 0xa8c00000 || (word & 0xffe00c00) == 0xf8400400) {
		/* LDP and LDR that raise their base afterwards. */
		insn->pops = from == SP;
	} else if (insn->kind == INSN_INDIRECT_JUMP) {
		insn->target = known->slots[from];
		insn->switches = known->sums >> from & 1;
		insn->indexed = known->items >> from & 1;
	}
	if (insn->kind > INSN_NOP) {
		memset(known->slots, 0, sizeof(known->slots));
		known->sums = known->items = 0;
	}
}

/* A store of one register or of a pair. */
static bool is_store(u32 word)
{
	bool literal = (word >> 28 & 3) == 1 && !(word >> 24 & 1), pair = (word >> 28 & 3) == 2;

	return (word >> 25 & 5) == 4 && !literal &&
	       !(word >> 22 & (pair || word >> 26 & 1 ? 1 : 3));
}

/* The classes are those of the architecture manual's top-level table of encodings. */
static enum result_use use_of_result(const struct instruction *insn, u32 word)
{
	bool in_d = !(word & 31), in_n = !(word >> 5 & 31), in_a = !(word >> 10 & 31);
	bool in_m = !(word >> 16 & 31), read, lost = in_d;

	if (insn->kind > INSN_NOP) {
		/* CBZ and TBZ, or a jump or a call through a register. */
		read = insn->kind == INSN_BRANCH ? word >> 29 & 1 && in_d : !insn->target && in_n;
		lost = false;
	} else if ((word >> 26 & 7) == 4) {
		/* With an immediate. ADR and MOVZ have no source. */
		read = in_n && (word >> 23 & 7) > 1 && (word >> 23 & 7) != 5;
	} else if ((word >> 25 & 7) == 5) {
		/* On registers. CCMP has no target, and it and REV may have no second source. */
		bool compares = (word >> 21 & 0xff) == 0xd2;

		read = in_n || (in_a && (word >> 24 & 31) == 27) ||
		       (in_m && !(compares && word >> 11 & 1) && (word >> 21 & 0x3ff) != 0x2d6);
		lost &= !compares;
	} else if ((word >> 25 & 5) == 4) {
		/* A load or a store: of a literal, of a pair, or of one register. */
		bool literal = (word >> 28 & 3) == 1 && !(word >> 24 & 1),
		     pair = (word >> 28 & 3) == 2;
		bool moves = !(word >> 26 & 1) && (in_d || (pair && in_a));

		read = (in_n && !literal) || (moves && is_store(word)) ||
		       (in_m && (word & 0x3b200c00) == 0x38200800);
		lost = moves;
	} else {
		read = false;
	}
	return read ? RESULT_READ : lost ? RESULT_LOST : RESULT_UNTOUCHED;
}

/* Go and assembly keep constants among their code, for LDR to load by their distance. */
static void mark_constants(struct instruction *insns, size_t count, const unaligned_u32 *words)
{
	for (size_t i = 0; i < count; i++) {
		u32 word = le32toh(words[i]), size = word >> 30;
		size_t at = i + signed_bits(word, 5, 19);

		if ((word & 0x3b000000) != 0x18000000 || insns[i].kind == INSN_TRAP || size == 3)
			continue;
		for (u32 left = word >> 26 & 1 ? 1U << size : 1 + (size == 1); left && at < count;
		     left--, at++)
			insns[at] = (struct instruction){
				.addr = insns[at].addr, .size = 4, .kind = INSN_TRAP, .unfit = true
			};
	}
}

bool decode_arm64(struct instructions *list, const u8 *code, size_t size, u64 addr)
{
	const unaligned_u32 *words = (const void *)code;
	struct registers known = {};
	size_t count = size / 4;

	vec_reserve(list, count);
	for (size_t i = 0; i < count; i++) {
		struct instruction insn = { .addr = addr + 4 * i, .size = 4 };

		decode_flow(&insn, le32toh(words[i]));
		follow_registers(&insn, le32toh(words[i]), &known);
		insn.result = use_of_result(&insn, le32toh(words[i]));
		insn.stores = is_store(le32toh(words[i])) && (le32toh(words[i]) >> 5 & 31) != SP;
		vec_push(list, insn);
	}
	mark_constants(list->items + list->len - count, count, words);
	return !(size % 4);
}

u64 arm64_target(const u8 *code, size_t size, u64 addr)
{
	struct instruction insn = { .addr = addr };

	if (size >= sizeof(u32))
		decode_flow(&insn, le32toh(*(const unaligned_u32 *)code));
	return insn.target;
}
