/* SPDX-License-Identifier: GPL-2.0 */
/* User call chains, from a sample's registers, its copy of the stack and its frame pointers. */
#ifndef PROFRING_RESOLVE_UNWIND_UNWIND_H
#define PROFRING_RESOLVE_UNWIND_UNWIND_H

#include "resolve/unwind/cut.h"
#include "resolve/space/offset-cache.h"

/* Holds a cache of rules, so each thread has its own. */
struct unwinder;

struct unwinder *unwinder_new(const struct recording *recording);
void unwinder_free(struct unwinder *unwinder);

/* The user part of a chain that the kernel made: the sampled address, then return addresses. */
struct fp_chain {
	const unaligned_u64 *words;
	size_t len;
};

struct unwound {
	/* The sampled user address, then an address within each call, as perf gives them. */
	u64 *ips;
	size_t len, limit;
	enum stack_cut cut;
};

/**
 * unwind_user() - walk @sample's user stack
 * @recorded: may be empty. It carries the walk on past the copy, and to another stack.
 * @out: the caller sets its @ips and @limit. It stays empty for an unknown architecture.
 */
void unwind_user(struct unwinder *unwinder, const struct maps *maps, const struct sample *sample,
		 struct fp_chain recorded, struct unwound *out);

/* The caller that @recorded lacks, as a leaf keeps it only in @sample's link register; or 0. */
u64 unwind_link_register(struct unwinder *unwinder, const struct maps *maps,
			 const struct sample *sample, struct fp_chain recorded);

/*
 * On x86, -g samples BP and SP and copies the top of the stack, where a function that has set up no
 * frame has its return address. The C library's sleeps, reads and polls fit in this many bytes.
 */
#define STACK_TOP_REGISTERS (3ULL << 6)
#define STACK_TOP_SIZE 256

/* Whether a sample's copy of the stack only serves to complete its chain of frame pointers. */
static inline bool attr_copies_top(const struct perf_event_attr *attr)
{
	return attr->sample_regs_user == STACK_TOP_REGISTERS &&
	       attr->sample_type & PERF_SAMPLE_STACK_USER;
}

/* How many bytes of the stack a sample has for unwind_user(). */
static inline u32 attr_stack_to_unwind(const struct perf_event_attr *attr)
{
	return attr_copies_top(attr) ? 0 : attr->sample_stack_user;
}

/* The callers that a chain of frame pointers lacks after its first word. */
struct hidden_callers {
	/* Return addresses, innermost first. */
	u64 words[STACK_TOP_SIZE / sizeof(u32)];
	size_t len, limit;
	/* The chain's second word is where the last of those functions returns to. */
	bool joined;
};

/*
 * Unwinds @sample, which has attr_copies_top(), from @pc in @map to a function with a frame. The
 * caller sets @out->limit.
 */
void unwind_stack_top(struct unwinder *unwinder, const struct maps *maps,
		      const struct sample *sample, const struct map *map, u64 pc,
		      struct hidden_callers *out);

/*
 * Code at @pc that has set up no frame leaves its caller's in the frame pointer, so the next word,
 * @returns_to, is where the caller returns. Gives a return address in that caller, or 0.
 */
u64 unwind_hidden_caller(struct unwinder *unwinder, const struct map *map, u64 pc,
			 const struct map *outer, u64 returns_to);

/* What it means that a chain of frame pointers ends at an address. */
enum chain_end {
	END_UNMAPPED,
	END_ROOT,
	/* Nothing is known of the code there. */
	END_UNKNOWN,
	END_KEEPS_FP,
	END_LACKS_FP,
	END_JIT,
};

/* @map holds @ip, and may have no object. */
enum chain_end unwind_chain_end(struct unwinder *unwinder, const struct map *map, u64 ip);

/* The tags of unwinder_answers(), and what an entry then holds. */
enum {
	/* Its id is the chain_end of the function. */
	ASK_END,
	/* Its id and row are the distance and size of the function called, if that keeps a frame. */
	ASK_CALLEE,
	/* Its id is the chain_end of the one instruction. */
	ASK_FRAME,
};

/* What unwind_hidden_caller() and unwind_chain_end() have learned, for those who look ahead. */
const struct offset_cache *unwinder_answers(struct unwinder *unwinder);

/* Whether @pc is outside the function that was called from @returns_to, as a hidden caller needs. */
static inline bool is_beyond_callee(const struct offset_entry *callee, u64 pc, u64 returns_to)
{
	return callee->row && pc - (returns_to + (s32)callee->id) >= callee->row;
}

#endif
