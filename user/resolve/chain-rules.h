/* SPDX-License-Identifier: GPL-2.0 */
/* The rules for a chain of frame pointers, which chain.c applies to one and chain-group.c to many. */
#ifndef PROFRING_RESOLVE_CHAIN_RULES_H
#define PROFRING_RESOLVE_CHAIN_RULES_H

#include "resolve/resolver.h"
#include "resolve/unwind/unwind.h"

/*
 * A stored chain ends with this marker as many times as the number of its cut. perf discards a
 * chain that has a marker which it does not know, but passes over this one.
 */
#define CUT_MARKER ((u64)PERF_CONTEXT_HV)

static inline struct unwinder *unwinder_of(struct resolver *resolver)
{
	if (unlikely(!resolver->unwinder))
		resolver->unwinder = unwinder_new(resolver->recording);
	return resolver->unwinder;
}

static inline size_t resolver_limit(const struct resolver *resolver)
{
	return resolver->max_stack ?: RESOLVER_MAX_STACK;
}

/* How many frames the kernel records at most. The sysctl's default serves if the attr is silent. */
static inline size_t kernel_depth(const struct perf_event_attr *attr)
{
	return attr->sample_max_stack ?: 127;
}

static inline bool has_kernel_depth(const struct sample *sample)
{
	size_t limit = kernel_depth(&sample->event->attr), frames = 0;

	if (sample->chain_len < limit)
		return false;
	for (u32 i = 0; i < sample->chain_len; i++)
		frames += !is_chain_marker(sample->chain[i]);
	return frames == limit;
}

/* A chain begins in user mode, so one with no marker is all the user's. */
static inline struct fp_chain user_part(const struct sample *sample)
{
	u32 i = 0;

	if (sample->chain_len && is_chain_marker(sample->chain[0]))
		while (i < sample->chain_len && sample->chain[i++] != (u64)PERF_CONTEXT_USER)
			;
	return (struct fp_chain){ i < sample->chain_len ? sample->chain + i : NULL,
				  sample->chain_len - i };
}

/*
 * Where the user's words begin, or 0 unless the chain is the kernel's words, the user's, or both, each
 * after its marker. The last word must be no marker.
 */
static __always_inline u32 find_user(const unaligned_u64 *words, u32 len)
{
	u32 at = 1;

	if (unlikely(len < 2 || is_chain_marker(words[1])))
		return 0;
	if (words[0] == (u64)PERF_CONTEXT_USER)
		return at;
	while (++at < len && !is_chain_marker(words[at]))
		;
	if (unlikely(words[0] != (u64)PERF_CONTEXT_KERNEL))
		return 0;
	if (at == len)
		return len;
	return words[at] == (u64)PERF_CONTEXT_USER && !is_chain_marker(words[at + 1]) ? at + 1 : 0;
}

static inline bool is_code(struct resolver *resolver, const struct maps *maps, u64 word)
{
	return map_cache_find(&resolver->maps, maps, word)->executable;
}

static inline bool is_in_file(const struct map *map)
{
	return map->executable && map->object->desc.kind == OBJECT_FILE;
}

/*
 * Whether the chains of samples that have no registers are as the kernel made them. A recorder that
 * has completed or unwound its chains leaves the mask of the registers that it used in the attr.
 */
static inline bool may_hide_callers(const struct perf_event_attr *attr)
{
	return !attr->exclude_callchain_user && !attr->sample_regs_user;
}

/* What unwind_hidden_caller() gives for a chain that goes from @pc to @returns_to. */
static inline u64 hidden_caller(struct resolver *resolver, const struct maps *maps, u64 pc,
				u64 returns_to)
{
	struct map map = *map_cache_find(&resolver->maps, maps, pc);
	const struct map *outer = map_cache_find(&resolver->maps, maps, returns_to);

	if (!is_in_file(&map) || !is_in_file(outer))
		return 0;
	return unwind_hidden_caller(unwinder_of(resolver), &map, pc, outer, returns_to);
}

static inline enum chain_end end_at(struct resolver *resolver, const struct maps *maps, u64 ip)
{
	return (s64)ip <= 0 ? END_UNMAPPED :
			      unwind_chain_end(unwinder_of(resolver),
					       map_cache_find(&resolver->maps, maps, ip), ip);
}

/*
 * Whether words in no code are data, when they follow @ip with its @end. After code that is not at
 * hand it may be the mappings that are missing. A writer that unwound has left no data.
 */
static inline bool leads_to_data(const struct perf_event_attr *attr, u64 ip, enum chain_end end)
{
	return !attr->exclude_callchain_user &&
	       (!ip || (end != END_UNMAPPED && end != END_UNKNOWN));
}

/*
 * Why a chain stops, which is @broken if it went on into data and @full if it has the kernel's depth.
 * Only what is known to be no root counts as a cut, so code that is not at hand gives none.
 */
static inline enum stack_cut cut_of(enum chain_end end, bool broken, bool full, bool has_jvm)
{
	if (end == END_ROOT)
		return CUT_NONE;
	if (!broken && full)
		return CUT_RECORDED_DEPTH;
	if (end == END_JIT)
		return has_jvm ? CUT_JVM : CUT_NONE;
	return end == END_LACKS_FP || (broken && end == END_KEEPS_FP) ? CUT_FRAME_POINTER :
									CUT_NONE;
}

#endif
