/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From a sample to its frames, for every view and for the recorder:
 *
 *	resolver_chain()	gathers the sample's callers, and says if they stop short of the root
 *	chain_next()		gives each address with its mode, and whether it is a return address
 *	resolve_address()	gives its function, the functions inlined there, and their lines
 *
 * Nothing here caches names. Users put a cache of their own in front of resolve_address().
 */
#ifndef PROFRING_RESOLVE_RESOLVER_H
#define PROFRING_RESOLVE_RESOLVER_H

#include "base/buffer.h"
#include "resolve/unwind/cut.h"
#include "resolve/space/map-cache.h"

/* How many addresses of a chain are kept, unless the user gives --max-stack. */
#define RESOLVER_MAX_STACK 1024
#define RESOLVER_MAX_INLINED 64

enum {
	/* The address is one to return to, so it stands for the call before it. */
	RESOLVE_RETURN = 1,
	RESOLVE_INLINES = 2,
	/* Files and lines, which cost more than functions do. */
	RESOLVE_LINES = 4,
};

/* All that a sample says of its callers. */
struct chain {
	/* Innermost first, with PERF_CONTEXT_* markers, though none comes last. May be empty. */
	const unaligned_u64 *words;
	size_t len;
	/* The words from this one on lie within their calls already. */
	size_t first_exact;
	enum stack_cut cut;
	/* So many of the outermost words are those of the resolver's last chain, and mean the same. */
	size_t shared;
};

/* The chain that a resolver was last given. The next mostly has the same outer words. */
struct last_chain {
	/* The words lie at the end of @room, with any that were read from data. */
	u64 *room;
	size_t size, len;
	/* How many words are the user's, were read from data, and were left out for any reason. */
	size_t user, data, dropped;
	const struct maps *user_maps, *kernel_maps;
	bool of_frame_pointers;
};

/* Each thread has a resolver of its own. Set the first two members, and zero the rest. */
struct resolver {
	const struct recording *recording;
	/* 0 stands for RESOLVER_MAX_STACK. */
	u32 max_stack;

	/* Of the views that the caches were filled from. */
	u32 trims;
	struct unwinder *unwinder;
	VEC(u64) joined, completed;
	struct last_chain last;
	struct map_cache maps;
};

/*
 * The recorded chain, with its user part taken from the branch stack or unwound from the copy of
 * the stack where that is how it was recorded. @chain is good until the next call.
 */
void resolver_chain(struct resolver *resolver, const struct thread_view *view,
		    const struct sample *sample, struct chain *chain);

/*
 * The first step of resolver_chain() for a sample that has attr_copies_top(): trades its registers
 * and its copy for the callers that its chain lacks. The new chain is good until the next call.
 */
void resolver_complete(struct resolver *resolver, const struct thread_view *view,
		       struct sample *sample);

/* Frees its caches, as is due before it serves other spaces. It can be used again. */
void resolver_release(struct resolver *resolver);

/* Goes on with @recording. What is known of code is kept for a like machine, so the last must live on. */
void resolver_set_recording(struct resolver *resolver, const struct recording *recording);

/* Drops the caches if the maps that they were filled from are gone. */
static inline void resolver_follow_trims(struct resolver *resolver, const struct thread_view *view)
{
	if (unlikely(resolver->trims != view->trims)) {
		resolver_release(resolver);
		resolver->trims = view->trims;
	}
}

/* RESOLVE_RETURN or 0, for the @i-th word. After a marker comes where a thread was stopped. */
static inline unsigned int chain_word_flags(const struct chain *chain, size_t i)
{
	return i && i < chain->first_exact && !is_chain_marker(chain->words[i - 1]) ?
		       RESOLVE_RETURN :
		       0;
}

struct chain_cursor {
	u64 ip;
	u32 cpumode;
	/* RESOLVE_RETURN or 0. */
	unsigned int flags;
	size_t next;
};

#define CHAIN_START ((struct chain_cursor){ .cpumode = PERF_RECORD_MISC_USER })

/* Moves @cursor, which begins as CHAIN_START, to the next address outward. */
static inline bool chain_next(const struct chain *chain, struct chain_cursor *cursor)
{
	while (cursor->next < chain->len) {
		size_t i = cursor->next++;

		cursor->ip = chain->words[i];
		cursor->cpumode = chain_cpumode(cursor->ip, cursor->cpumode);
		cursor->flags = chain_word_flags(chain, i);
		if (!is_chain_marker(cursor->ip))
			return true;
	}
	return false;
}

/* Appends @chain as PERF_SAMPLE_CALLCHAIN has it, with its cut, in at most @room bytes. */
void chain_store(const struct chain *chain, size_t room, struct buffer *out);

/*
 * For a recorder that keeps both a copy of the stack and the kernel's chain of frame pointers. perf
 * would show the one after the other, so this moves the user part of the chain, in place, to the
 * unused end of the copy, where only resolver_chain() looks. @sample, parsed from the record that
 * is changed, is no good afterwards.
 */
void sample_stow_user_chain(const struct sample *sample);

struct resolved_address {
	/* NULL where nothing is mapped. */
	struct object *object;
	/* The real function, or NULL. */
	const struct symbol *symbol;
	/* The address in @object, and the one that was looked up for it. */
	u64 addr, call;
	/* With the same flags, any address in @object from @low until before @high gives the same. */
	u64 low, high;
	/* The functions inlined here, innermost first, each with its line. */
	size_t nr_inlined;
	struct source_frame inlined[RESOLVER_MAX_INLINED];
	/* The line in @symbol; without RESOLVE_INLINES, the innermost line. NULL if unknown. */
	const char *file;
	u32 line;
};

/* @map holds @ip. It is NULL, or has no object, where nothing is mapped. From any thread. */
void resolve_address(const struct map *map, u64 ip, unsigned int flags,
		     struct resolved_address *resolved);

#endif
