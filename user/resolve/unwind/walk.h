/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of the unwinder share. */
#ifndef PROFRING_RESOLVE_UNWIND_WALK_H
#define PROFRING_RESOLVE_UNWIND_WALK_H

#include <byteswap.h>

#include "resolve/space/offset-cache.h"
#include "resolve/unwind/unwind.h"

/* Marks a register of perf's that unwinding has no use for. */
#define UNUSED_REGISTER (FRAME_RETURN + 1)

struct machine {
	/* By perf's number, each register's DWARF number. The program counter is FRAME_RETURN. */
	u8 numbers[FRAME_REGISTERS + 1];
	u8 nr_sampled;
	u8 word, sp, fp;
	/* The number by which DWARF expressions name the program counter. */
	u8 pc;
	/* A call leaves its return address in this register, perhaps signed; with 0, on the stack. */
	u8 link;
	u16 elf_machine;
};

/* A frame_rule, with its steps and expressions in the unwinder's pools. */
struct cached_rule {
	struct {
		struct object *object;
		u64 addr;
	} key;
	struct frame_step cfa;
	s32 cfa_addend;
	u32 first_step;
	u8 nr_steps;
	bool signal, switches;
	/* The object has no rule here, so whatever this one finds has to be checked. */
	bool guessed;
	/* Nor is its code at hand, and the guess is merely that it keeps a frame pointer. */
	bool supposed;
};

/* Whether a word is the return address of a given function, by the call before it. */
enum evidence {
	NO_CALL,
	/* The call is of another function, which is not seen to jump to this one. */
	OTHER_CALL,
	/* The callee cannot be told. */
	SOME_CALL,
	THE_CALL,
};

struct known_call {
	struct {
		struct object *caller, *callee;
		u64 returns_to, pc;
	} key;
	enum evidence evidence;
};

/* By the start of a function. */
struct known_end {
	struct {
		struct object *object;
		u64 addr;
	} key;
	enum chain_end end;
};

struct unwinder {
	const struct recording *recording;
	/* For 32-bit and for 64-bit samples. Either may be NULL. */
	const struct machine *narrow, *wide;
	TABLE(struct cached_rule) rules;
	/* For each of the two, the rule of any function that keeps a frame pointer. */
	struct cached_rule fp_rules[2];
	VEC(struct frame_step) steps;
	struct buffer code;
	TABLE(struct known_call) calls;
	TABLE(struct known_end) ends;
	/* Answers to the questions of frame-pointers.c. Made when it is first needed. */
	struct offset_cache answers;
};

/* One frame of one sample. A copy can be moved on to try a way out. */
struct walk {
	struct unwinder *unwinder;
	const struct machine *machine;
	const struct maps *maps;
	u64 registers[UNUSED_REGISTER + 1];
	/* The copy of the stack, the address that it began at, and how many offsets start a word. */
	const u8 *stack;
	u64 bottom, reach;
	bool swapped;
	/* The program counter is one to return to. */
	bool returned;
	/* Where the last step looked for a return address, or 0. */
	u64 return_slot;
};

/* Leaves @value alone when the word at @addr was not copied. */
static inline bool walk_load(const struct walk *walk, u64 addr, u64 *value)
{
	u64 at = addr - walk->bottom;

	if (at >= walk->reach)
		return false;
	if (likely(walk->machine->word == 8)) {
		addr = *(const unaligned_u64 *)(walk->stack + at);
		*value = unlikely(walk->swapped) ? bswap_64(addr) : addr;
	} else {
		addr = *(const unaligned_u32 *)(walk->stack + at);
		*value = unlikely(walk->swapped) ? bswap_32(addr) : addr;
	}
	return true;
}

/* A return address may already be in the next function, but its call is not. */
static inline u64 walk_ip(const struct walk *walk)
{
	return walk->registers[FRAME_RETURN] - walk->returned;
}

/* machine.c */
void machines_choose(struct unwinder *unwinder);
/* False when @sample is of no known machine. */
bool walk_start(struct walk *walk, struct unwinder *unwinder, const struct maps *maps,
		const struct sample *sample);
/* Takes any signature off a return address. */
u64 walk_strip(const struct walk *walk, u64 addr);

/* rules.c. A rule is good until the next lookup. @returned only improves a guess. */
const struct cached_rule *rule_add(struct unwinder *unwinder, const struct machine *machine,
				   struct object *object, u64 addr, bool returned);
bool rule_keeps_fp(const struct unwinder *unwinder, const struct machine *machine,
		   const struct cached_rule *rule);

/* @map holds the walk's address. */
static inline const struct cached_rule *walk_rule(const struct walk *walk, const struct map *map)
{
	struct cached_rule wanted;

	wanted.key.object = map->object;
	wanted.key.addr = walk_ip(walk) + map->shift;
	return table_find(&walk->unwinder->rules, &wanted.key) ?:
		       rule_add(walk->unwinder, walk->machine, map->object, wanted.key.addr,
				walk->returned);
}

/* expression.c: @code is a length byte and that many more. The CFA is pushed first if @has_cfa. */
bool walk_evaluate(const struct walk *walk, const u8 *code, bool has_cfa, u64 *value);

enum step {
	STEP_TAKEN,
	STEP_ROOT,
	/* The rule needs a word that was not copied. */
	STEP_UNREAD,
	/* The rule leads back down the stack. */
	STEP_WRONG,
};

/* unwind.c: moves @walk to the caller's frame. Only STEP_TAKEN changes its registers. */
enum step walk_step(struct walk *walk, const struct cached_rule *rule);

/* scan.c: moves @walk, which is in @map, to a caller that the code bears out; else leaves it. */
bool walk_guess(struct walk *walk, const struct map *map);
/* Like walk_guess(), but tries only the rule that was guessed from the function's code. */
bool walk_guessed_rule(struct walk *walk, const struct map *map);

/* frame-pointers.c */
void join_fp_chain(const struct walk *walk, u64 first_fp, struct fp_chain recorded,
		   struct unwound *out);

#endif
