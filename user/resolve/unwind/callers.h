/* SPDX-License-Identifier: GPL-2.0 */
/* The resolver under its former names, until the recorder has moved to resolve/resolver.h. */
#ifndef PROFRING_RESOLVE_UNWIND_CALLERS_H
#define PROFRING_RESOLVE_UNWIND_CALLERS_H

#include "resolve/resolver.h"

struct callers {
	const unaligned_u64 *words;
	size_t len;
	struct resolver resolver;
};

static inline void callers_find(struct callers *callers, const struct recording *recording,
				const struct maps *user, const struct sample *sample, size_t limit)
{
	struct chain chain;

	callers->resolver.recording = recording;
	callers->resolver.max_stack = limit;
	resolver_chain(&callers->resolver, &(struct thread_view){ .user = user }, sample, &chain);
	callers->words = chain.words;
	callers->len = chain.len;
}

static inline void callers_free(struct callers *callers)
{
	resolver_release(&callers->resolver);
}

#endif
