// SPDX-License-Identifier: GPL-2.0
/* A sample's callers as one chain, and why that ends where it does. */
#include "resolve/chain-rules.h"

/* With their number in its low bits, this follows the words that sample_stow_user_chain() moved. */
#define STOWED_TAG 0x7066726e67460000ULL

/* So many words are compared at once. */
#define COMPARED_WORDS 4

void sample_stow_user_chain(const struct sample *sample)
{
	struct fp_chain user = user_part(sample);
	size_t size = (user.len + 1) * sizeof(u64);
	u8 *marker, *end;
	u64 *moved;

	if (!user.len || user.words == sample->chain || !sample->user_stack)
		return;
	marker = (u8 *)(user.words - 1);
	end = (u8 *)sample->user_stack + *stack_room(sample);
	moved = xmalloc(size);
	memcpy(moved, user.words, size - sizeof(u64));
	moved[user.len] = STOWED_TAG + user.len;
	((unaligned_u64 *)sample->chain)[-1] -= user.len + 1;
	*stack_room(sample) += size;
	memmove(marker, marker + size, end - marker - size);
	memcpy(end - size, moved, size);
	free(moved);
}

static struct fp_chain stowed_user_part(const struct resolver *resolver,
					const struct sample *sample)
{
	u64 room = resolver->recording->swapped ? 0 : *stack_room(sample), len;
	const unaligned_u64 *end = (const void *)(sample->user_stack + room);

	if (room < sample->user_stack_size + sizeof(u64))
		return (struct fp_chain){};
	len = end[-1] - STOWED_TAG;
	if (len >= (room - sample->user_stack_size) / sizeof(u64))
		return (struct fp_chain){};
	return (struct fp_chain){ end - 1 - len, len };
}

/* Starts over with the sample's kernel frames, and a user marker after them. */
static void start_with_kernel(struct resolver *resolver, const struct sample *sample)
{
	resolver->joined.len = 0;
	for (u32 i = 0; i < sample->chain_len && sample->chain[i] != (u64)PERF_CONTEXT_USER; i++)
		vec_push(&resolver->joined, sample->chain[i]);
	if (!resolver->joined.len && sample->cpumode == PERF_RECORD_MISC_KERNEL) {
		vec_push(&resolver->joined, PERF_CONTEXT_KERNEL);
		vec_push(&resolver->joined, sample->ip);
	}
	vec_push(&resolver->joined, PERF_CONTEXT_USER);
}

/* In call-stack mode, the branch stack holds the calls that have not returned. */
static void add_branch_calls(struct resolver *resolver, const struct sample *sample)
{
	vec_push(&resolver->joined, sample->branches[0].to);
	for (u32 i = 0; i < sample->nr_branches; i++)
		vec_push(&resolver->joined, sample->branches[i].from);
}

static enum stack_cut add_unwound(struct resolver *resolver, const struct maps *maps,
				  const struct sample *sample, struct fp_chain user, size_t limit)
{
	struct unwound unwound = {};

	if (!user.len)
		user = stowed_user_part(resolver, sample);
	/* Every frame but the first two has its return address in the copy, or in the chain. */
	unwound.limit = min(limit, sample->user_stack_size / sizeof(u32) + user.len + 3);
	vec_reserve(&resolver->joined, unwound.limit);
	unwound.ips = resolver->joined.items + resolver->joined.len;
	unwind_user(unwinder_of(resolver), maps, sample, user, &unwound);
	resolver->joined.len += unwound.len;
	return unwound.cut;
}

/* Puts @caller, unless it is 0, after the first of the user's words. */
static void add_caller(struct resolver *resolver, const struct sample *sample, struct fp_chain user,
		       u64 caller, struct chain *chain)
{
	if (likely(!caller))
		return;
	resolver->joined.len = 0;
	vec_append(&resolver->joined, sample->chain, user.words + 1 - sample->chain);
	vec_push(&resolver->joined, caller);
	vec_append(&resolver->joined, user.words + 1, user.len - 1);
	chain->words = resolver->joined.items;
	chain->len = chain->first_exact = resolver->joined.len;
}

static inline void add_hidden_caller(struct resolver *resolver, const struct maps *maps,
				     const struct sample *sample, struct chain *chain)
{
	struct fp_chain user = user_part(sample);

	if (user.len > 1 && may_hide_callers(&sample->event->attr))
		add_caller(resolver, sample, user,
			   hidden_caller(resolver, maps, user.words[0], user.words[1]), chain);
}

/* Returns whether the chain is still one of frame pointers. */
static __noinline bool join(struct resolver *resolver, const struct thread_view *view,
			    const struct sample *sample, size_t limit, struct chain *chain)
{
	const struct perf_event_attr *attr = &sample->event->attr;
	struct fp_chain user = user_part(sample);
	/* User frames that the kernel was not asked for are from a writer that unwound. */
	bool unwound = user.len && attr->exclude_callchain_user;

	if (sample->nr_branches && attr_has_branch_calls(attr)) {
		start_with_kernel(resolver, sample);
		chain->first_exact = resolver->joined.len;
		add_branch_calls(resolver, sample);
	} else if (sample->user_regs && sample->user_stack && !unwound) {
		start_with_kernel(resolver, sample);
		chain->first_exact = resolver->joined.len;
		chain->cut = add_unwound(resolver, view->user, sample, user, limit);
		/* A machine that cannot be unwound keeps the chain that it has. */
		if (resolver->joined.len == chain->first_exact && user.len) {
			chain->first_exact = chain->len;
			return true;
		}
	} else {
		if (!unwound && user.words)
			add_caller(resolver, sample, user,
				   unwind_link_register(unwinder_of(resolver), view->user, sample,
							user),
				   chain);
		return true;
	}
	chain->words = resolver->joined.items;
	chain->len = resolver->joined.len;
	return chain->first_exact == chain->len;
}

static enum chain_end end_of(struct resolver *resolver, const struct maps *maps,
			     const struct chain *chain)
{
	return end_at(resolver, maps, chain->words[chain->len - 1]);
}

/* How many words of @chain are the user's. A chain begins in user mode. */
static inline size_t user_words(const struct chain *chain)
{
	size_t at = 0;

	if (is_chain_marker(chain->words[0]))
		while (at < chain->len && chain->words[at++] != (u64)PERF_CONTEXT_USER)
			;
	return chain->len - at;
}

/* Sets @chain->shared, and makes @chain the last. */
static inline void compare_with_last(struct last_chain *last, const struct thread_view *view,
				     bool of_frame_pointers, struct chain *chain)
{
	const unaligned_u64 *end = chain->words + chain->len;
	size_t user_at = find_user(chain->words, chain->len), shared = 0;
	size_t user = likely(user_at) ? chain->len - user_at : user_words(chain);
	/* In a chain of another shape, a word's place does not tell whose it is. */
	size_t most = user_at ? min(chain->len, last->len) : 0;
	u64 *last_end;

	if (unlikely(chain->len > last->size)) {
		last->size = 2 * chain->len;
		last->room = xrealloc(last->room, last->size, sizeof(u64));
		most = 0;
	}
	last_end = last->room + last->size;
	if (last->user_maps != view->user || last->kernel_maps != view->kernel ||
	    last->of_frame_pointers != of_frame_pointers)
		most = 0;
	/* The word after a marker is no return address, and the marker says whose the words are. */
	if (most && user == last->user && chain->words[0] == (u64)PERF_CONTEXT_KERNEL &&
	    *(last_end - last->len) == (u64)PERF_CONTEXT_KERNEL)
		most -= min(most, 2);
	else
		most = most && user && last->user ? min(user, last->user) - 1 : 0;
	while (shared + COMPARED_WORDS <= most &&
	       !memcmp(end - shared - COMPARED_WORDS, last_end - shared - COMPARED_WORDS,
		       COMPARED_WORDS * sizeof(u64)))
		shared += COMPARED_WORDS;
	while (shared < most && *(end - 1 - shared) == *(last_end - 1 - shared))
		shared++;
	memcpy(last_end - chain->len, chain->words, (chain->len - shared) * sizeof(u64));
	last->len = user_at ? chain->len : 0;
	last->user = user;
	last->user_maps = view->user;
	last->kernel_maps = view->kernel;
	last->of_frame_pointers = of_frame_pointers;
	chain->shared = shared;
}

/*
 * Where a frame pointer holds something else, the kernel follows it into any data. Returns how many
 * words there are from the first of the user's callers that lies in no code to the chain's end.
 */
static inline size_t count_data(struct resolver *resolver, const struct maps *maps,
				const struct chain *chain)
{
	const struct last_chain *last = &resolver->last;
	size_t known = chain->shared >= last->data ? chain->shared : 0;

	for (size_t i = chain->len - last->user + 1; i < chain->len - known; i++) {
		if (unlikely(!is_code(resolver, maps, chain->words[i])))
			return chain->len - i;
	}
	return known ? last->data : 0;
}

/* Keeps the callers that follow the data, which begins at @first, if they lead to the root. */
static __noinline bool skip_to_root(struct resolver *resolver, const struct maps *maps,
				    size_t first, struct chain *chain)
{
	size_t from = chain->len;

	if (from == first + 1 || end_of(resolver, maps, chain) != END_ROOT)
		return false;
	while (is_code(resolver, maps, chain->words[from - 1]))
		from--;
	if (chain->words != resolver->joined.items) {
		resolver->joined.len = 0;
		vec_append(&resolver->joined, chain->words, chain->len);
	}
	memmove(resolver->joined.items + first, resolver->joined.items + from,
		(chain->len - from) * sizeof(u64));
	chain->words = resolver->joined.items;
	chain->len -= from - first;
	return true;
}

/* Returns whether the chain had words of data, and has lost them. */
static inline bool drop_data(struct resolver *resolver, const struct maps *maps,
			     const struct sample *sample, struct chain *chain)
{
	struct last_chain *last = &resolver->last;
	struct chain code = *chain;
	bool broken;

	last->data = count_data(resolver, maps, chain);
	if (!last->data)
		return false;
	code.len -= last->data;
	broken = leads_to_data(&sample->event->attr, code.words[code.len - 1],
			       end_of(resolver, maps, &code));
	if (!broken || skip_to_root(resolver, maps, code.len, chain))
		last->len = chain->shared = 0;
	else
		chain->len = code.len;
	return broken;
}

static inline enum stack_cut find_cut(struct resolver *resolver, const struct thread_view *view,
				      const struct sample *sample, struct chain *chain)
{
	bool broken = drop_data(resolver, view->user, sample, chain);
	enum chain_end end;

	/* Data may end in words that look like a stored cut. */
	if (chain->cut && !broken)
		return chain->cut;
	end = end_of(resolver, view->user, chain);
	if (unlikely(view->is_compat) && end != END_ROOT && user_words(chain) &&
	    !strcmp(resolver->recording->host.arch ?: "", "aarch64"))
		return CUT_ARM32;
	return cut_of(end, broken, has_kernel_depth(sample), view->has_jvm);
}

static void drop_last_markers(struct chain *chain)
{
	size_t stored = 0;

	while (chain->len && is_chain_marker(chain->words[chain->len - 1]))
		stored += chain->words[--chain->len] == CUT_MARKER;
	if (stored && stored < NR_CUTS)
		chain->cut = stored;
}

/* The frames beyond one that keeps no frame pointer may be any of those further up. */
static __noinline void cut_at_java(const struct maps *maps, struct chain *chain)
{
	for (struct chain_cursor cursor = CHAIN_START; chain_next(chain, &cursor);) {
		const struct map *map =
			cursor.cpumode == PERF_RECORD_MISC_USER ? maps_find(maps, cursor.ip) : NULL;

		if (!map || map->object->desc.kind != OBJECT_JIT)
			continue;
		if (jit_jvm_frames(map->object) == JVM_OMITS_FP) {
			chain->len = cursor.next;
			chain->cut = CUT_JVM;
		} else if (jit_jvm_frames(map->object) == JVM_KEEPS_FP && chain->cut == CUT_JVM) {
			/* The option is given already, but a few stubs have no frame even so. */
			chain->cut = CUT_NO_RULE;
		}
		return;
	}
}

static void keep_frames(struct chain *chain, size_t limit)
{
	size_t words = 0;

	while (words < chain->len && limit)
		limit -= !is_chain_marker(chain->words[words++]);
	if (words < chain->len)
		chain->cut = CUT_MAX_STACK;
	chain->len = words;
}

/* Whether the kernel was asked to copy the user's stack, and could read none of it. */
static inline bool lacks_stack(const struct sample *sample)
{
	return sample->user_regs && !sample->user_stack_size &&
	       sample->event->attr.sample_type & PERF_SAMPLE_STACK_USER &&
	       sample->cpumode == PERF_RECORD_MISC_KERNEL;
}

/*
 * Once execve() has replaced a program, the thread has the old registers and no stack, and nothing
 * is cut. The old program's mappings are unknown if the recording began with that call.
 */
static __noinline void drop_old_program(const struct maps *maps, struct chain *chain)
{
	const struct symbol *symbol;
	const struct map *map;
	u64 ip;

	if (chain->len < 2 || user_words(chain) != 1)
		return;
	ip = chain->words[chain->len - 1];
	map = maps_find(maps, ip);
	symbol = map ? object_symbol(map->object, ip + map->shift) : NULL;
	if (map && !(symbol && strstr(symbol->name, "execve")))
		return;
	chain->len--;
	chain->cut = CUT_NONE;
}

void resolver_chain(struct resolver *resolver, const struct thread_view *view,
		    const struct sample *sample, struct chain *chain)
{
	size_t limit = resolver_limit(resolver), dropped;
	bool of_frame_pointers = true;
	struct sample completed;

	resolver_follow_trims(resolver, view);
	if (unlikely(sample->user_regs) && attr_copies_top(&sample->event->attr)) {
		completed = *sample;
		resolver_complete(resolver, view, &completed);
		sample = &completed;
	}
	*chain = (struct chain){ sample->chain, sample->chain_len, sample->chain_len, CUT_NONE, 0 };
	if (unlikely(sample->nr_branches || sample->user_regs))
		of_frame_pointers = join(resolver, view, sample, limit, chain);
	else
		add_hidden_caller(resolver, view->user, sample, chain);
	if (unlikely(lacks_stack(sample)))
		drop_old_program(view->user, chain);
	drop_last_markers(chain);
	if (!chain->len) {
		resolver->last.len = 0;
		return;
	}
	compare_with_last(&resolver->last, view, of_frame_pointers, chain);
	dropped = chain->len;
	if (of_frame_pointers)
		chain->cut = find_cut(resolver, view, sample, chain);
	if (unlikely(view->has_jvm))
		cut_at_java(view->user, chain);
	if (unlikely(lacks_stack(sample)) && chain->cut && user_words(chain) == 1)
		chain->cut = CUT_NO_STACK;
	if (unlikely(chain->len > limit))
		keep_frames(chain, limit);
	dropped -= chain->len;
	chain->shared -=
		dropped == resolver->last.dropped ? min(chain->shared, dropped) : chain->shared;
	resolver->last.dropped = dropped;
}

void resolver_release(struct resolver *resolver)
{
	unwinder_free(resolver->unwinder);
	vec_free(&resolver->joined);
	vec_free(&resolver->completed);
	free(resolver->last.room);
	*resolver = (struct resolver){ .recording = resolver->recording,
				       .max_stack = resolver->max_stack };
}

void resolver_set_recording(struct resolver *resolver, const struct recording *recording)
{
	const struct recording *last = resolver->recording;

	if (last && (last->swapped != recording->swapped ||
		     strcmp(last->host.arch ?: "", recording->host.arch ?: "") != 0))
		resolver_release(resolver);
	/* The last recording's maps may be gone, and others may have their addresses. */
	if (last != recording) {
		resolver->maps = (struct map_cache){};
		resolver->last.len = 0;
	}
	resolver->recording = recording;
}

void chain_store(const struct chain *chain, size_t room, struct buffer *out)
{
	size_t most = room / sizeof(u64) - min(room / sizeof(u64), NR_CUTS);
	u64 len = min(chain->len, most), marker = CUT_MARKER;
	enum stack_cut cut = len < chain->len ? CUT_MAX_STACK : chain->cut;
	u64 total = len ? len + cut : 0;

	buffer_add(out, &total, sizeof(total));
	if (len)
		buffer_add(out, chain->words, len * sizeof(u64));
	while (len++ < total)
		buffer_add(out, &marker, sizeof(marker));
}
