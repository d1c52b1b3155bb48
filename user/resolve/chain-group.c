// SPDX-License-Identifier: GPL-2.0
/* The steps that a group of chains goes through. */
#include "resolve/chain-group.h"

#include "resolve/chain-rules.h"

/* So many words are compared between two tests of the limit. A sample has as many before its chain. */
#define COMPARED_WORDS 4

/* The first step refuses the chains of other shapes, and fetches what tells of a hidden caller. */
static __noinline void find_shapes(struct resolver *resolver, struct chain_group *group)
{
	const struct offset_cache answers = *unwinder_answers(unwinder_of(resolver));
	struct grouped_chain *end = group->chains + group->nr_chains;
	u32 longest = min(resolver_limit(resolver) - 1, GROUP_LONGEST_CHAIN);
	bool may_hide = may_hide_callers(&group->event->attr);
	const struct maps *maps = group->view->user;

	for (struct grouped_chain *chain = group->chains; chain < end; chain++) {
		const unaligned_u64 *words = chain->words;
		const struct cached_map *outer;
		u32 len = chain->len, at;

		while (len && unlikely(is_chain_marker(words[len - 1])) &&
		       words[len - 1] != CUT_MARKER)
			chain->len = --len;
		at = len && len <= longest && words[len - 1] != CUT_MARKER ? find_user(words, len) :
									     0;
		chain->user_at = at;
		chain->refused = !at;
		chain->callee_key = 0;
		if (!at || len - at < 2 || !may_hide)
			continue;
		outer = map_cache_entry(&resolver->maps, maps, words[at + 1]);
		if (!is_in_file(&outer->map))
			continue;
		chain->callee_key = words[at + 1] + outer->base + offset_tag_key(ASK_CALLEE);
		__builtin_prefetch(offset_set(&answers, chain->callee_key));
	}
}

/* The second step rules out most hidden callers, and fetches what tells of the others. */
static __noinline void find_suspects(struct resolver *resolver, struct chain_group *group)
{
	const struct offset_cache answers = *unwinder_answers(resolver->unwinder);
	struct grouped_chain *end = group->chains + group->nr_chains;

	for (struct grouped_chain *chain = group->chains; chain < end; chain++) {
		const unaligned_u64 *user = chain->words + chain->user_at;
		const struct offset_entry *callee;
		const struct map *map;

		if (!chain->callee_key)
			continue;
		callee = offset_match(offset_set(&answers, chain->callee_key), chain->callee_key);
		if (callee && !is_beyond_callee(callee, user[0], user[1])) {
			chain->callee_key = 0;
			continue;
		}
		map = map_cache_find(&resolver->maps, group->view->user, user[0]);
		offset_prefetch_both(&answers, offset_key(map, ASK_FRAME, user[0]));
	}
}

static __noinline u64 find_caller(struct resolver *resolver, const struct chain_group *group,
				  const struct grouped_chain *chain)
{
	const unaligned_u64 *user = chain->words + chain->user_at;

	return hidden_caller(resolver, group->view->user, user[0], user[1]);
}

/* How many words before @left and @right are equal, up to @most. */
static __always_inline u32 count_equal(const unaligned_u64 *left, const unaligned_u64 *right,
				       u32 most)
{
	for (ptrdiff_t at = 0; at > -(ptrdiff_t)most; at -= COMPARED_WORDS) {
#pragma GCC unroll 4
		for (int i = 0; i < COMPARED_WORDS; i++) {
			if (left[at - 1 - i] != right[at - 1 - i])
				return min(i - at, most);
		}
	}
	return most;
}

/* Returns how many words at the end of @chain are the last chain's and mean the same. */
static __always_inline u32 compare_with_last(struct chain_group *group,
					     const struct grouped_chain *chain, bool kernel)
{
	typeof(group->last) *last = &group->last;
	const unaligned_u64 *end = chain->words + chain->len;
	u32 user = chain->len - chain->user_at, most, same;

	/* The word after a marker is no return address, and the marker says whose the words are. */
	if (kernel && last->kernel && user == last->user)
		most = min(chain->len, last->len) - 2;
	else
		most = max(min(user, last->user), 1) - 1;
	same = count_equal(end, last->end, most);
	last->end = end;
	last->len = chain->len;
	last->user = user;
	last->kernel = kernel;
	return same >= last->data ? same : 0;
}

/* What the lookups of one cpumode have in common. */
struct mode {
	struct map_cache *cache;
	const struct maps *maps;
	struct offset_cache offsets;
	u64 tag_key, caller_key;
	u32 tag;
};

static struct mode mode_of(struct resolver *resolver, const struct chain_group *group,
			   const struct maps *maps, u32 tag)
{
	return (struct mode){ &resolver->maps,
			      maps,
			      *group->cache,
			      offset_tag_key(tag),
			      offset_tag_key(tag | RESOLVE_RETURN),
			      tag };
}

static __always_inline void add_lookup(const struct mode *mode, const struct cached_map *map,
				       u64 addr, bool returns, struct word_lookup *lookup)
{
	u64 key = addr + map->base + (returns ? mode->caller_key : mode->tag_key);

	lookup->key = key;
	lookup->tag = mode->tag | (returns ? RESOLVE_RETURN : 0);
	lookup->addr = addr;
	__builtin_prefetch(offset_set(&mode->offsets, key));
}

static __always_inline void add_address(const struct mode *mode, u64 addr, bool returns,
					struct word_lookup *lookup)
{
	add_lookup(mode, map_cache_entry(mode->cache, mode->maps, addr), addr, returns, lookup);
}

/*
 * Adds the return addresses from @word until @end, or until one that the cache does not know to be in
 * code, which is returned. With no call in it, the loop has all that it needs in registers.
 */
static __noinline const unaligned_u64 *add_known_callers(const struct mode *given,
							 const unaligned_u64 *word,
							 const unaligned_u64 *end,
							 struct word_lookup *lookup)
{
	const struct mode mode = *given;

	for (; word < end; word++) {
		const struct cached_map *map = map_cache_last(mode.cache, *word);

		if (unlikely(!cached_map_has(map, mode.maps, *word) || !map->map.executable))
			break;
		add_lookup(&mode, map, *word, true, lookup++);
	}
	return word;
}

/* Adds the return addresses from @first until @end, or with @code until one in no code. */
static __always_inline size_t add_callers(const struct mode *mode, const unaligned_u64 *first,
					  const unaligned_u64 *end, bool code,
					  struct word_lookup *lookups)
{
	const unaligned_u64 *word = first;

	while (word < end &&
	       (word = add_known_callers(mode, word, end, lookups + (word - first))) < end) {
		const struct cached_map *map = map_cache_entry(mode->cache, mode->maps, *word);

		if (code && !map->map.executable)
			break;
		add_lookup(mode, map, *word, true, lookups + (word - first));
		word++;
	}
	return word - first;
}

/* Adds the lookups of the user's words before @end, and returns how many. Finds any data among them. */
static __always_inline size_t add_user_words(const struct mode *mode, struct grouped_chain *chain,
					     const unaligned_u64 *end, u64 caller,
					     struct word_lookup *lookups)
{
	const unaligned_u64 *user = chain->words + chain->user_at;
	size_t count = 1, callers;

	add_address(mode, *user++, false, lookups);
	if (unlikely(caller))
		add_address(mode, caller, true, lookups + count++);
	callers = add_callers(mode, user, end, true, lookups + count);
	if (user + callers < end) {
		chain->data = chain->words + chain->len - (user + callers);
		chain->shared = 0;
	}
	return count + callers;
}

static __always_inline void prefetch_end(const struct offset_cache *answers,
					 const struct word_lookup *outermost)
{
	u64 key = outermost->key - offset_tag_key(outermost->tag) + offset_tag_key(ASK_END) - 1;

	__builtin_prefetch(offset_set(answers, key));
}

/* The third step finds the words that are new, and fetches what tells of each and of the end. */
static __noinline void add_lookups(struct resolver *resolver, struct chain_group *group)
{
	const struct mode kernel = mode_of(resolver, group, group->view->kernel, group->kernel_tag);
	const struct mode user = mode_of(resolver, group, group->view->user, group->user_tag);
	const struct offset_cache answers = *unwinder_answers(resolver->unwinder);
	struct grouped_chain *end = group->chains + group->nr_chains;
	struct word_lookup *lookups = group->lookups;

	for (struct grouped_chain *chain = group->chains; chain < end; lookups += chain++->fresh) {
		u64 caller = unlikely(chain->callee_key) ? find_caller(resolver, group, chain) : 0;
		u32 at = chain->user_at, same, new, count = 0;

		chain->fresh = 0;
		if (unlikely(chain->refused))
			continue;
		same = compare_with_last(group, chain, at > 1 && !caller);
		new = chain->len - same;
		chain->data = same ? group->last.data : 0;
		chain->shared = same - chain->data;
		if (at > 1) {
			u32 kernel_end = at - (at < chain->len);

			chain->shared -= new < at &&kernel_end < at;
			add_address(&kernel, chain->words[1], false, lookups);
			count = 1 + add_callers(&kernel, chain->words + 2,
						chain->words + min(new, kernel_end), false,
						lookups + 1);
		}
		if (new > at)
			count += add_user_words(&user, chain, chain->words + new, caller,
						lookups + count);
		chain->fresh = count;
		group->last.data = chain->data;
		if (!chain->shared)
			prefetch_end(&answers, &lookups[count - 1]);
	}
	group->nr_lookups = lookups - group->lookups;
}

/* The last step says why each chain ends. It refuses one whose words in no code may be callers. */
static __noinline void find_cuts(struct resolver *resolver, struct chain_group *group)
{
	const struct grouped_chain *end = group->chains + group->nr_chains;
	const struct perf_event_attr *attr = &group->event->attr;
	const struct maps *maps = group->view->user;
	enum chain_end verdict = END_UNMAPPED;
	size_t depth = kernel_depth(attr);
	u64 judged = 0;

	for (struct grouped_chain *chain = group->chains; chain < end; chain++) {
		u32 markers = 1 + (chain->user_at > 1 && chain->user_at < chain->len);
		u64 ip;

		if (unlikely(chain->refused))
			continue;
		ip = chain->words[chain->len - 1 - chain->data];
		if (ip != judged)
			verdict = end_at(resolver, maps, judged = ip);
		chain->cut = cut_of(verdict, chain->data, chain->len - markers == depth, false);
		if (chain->data)
			chain->refused =
				!leads_to_data(attr, ip, verdict) ||
				(chain->data > 1 &&
				 end_at(resolver, maps, chain->words[chain->len - 1]) == END_ROOT);
	}
}

void resolver_chain_group(struct resolver *resolver, struct chain_group *group)
{
	find_shapes(resolver, group);
	find_suspects(resolver, group);
	add_lookups(resolver, group);
	find_cuts(resolver, group);
}
