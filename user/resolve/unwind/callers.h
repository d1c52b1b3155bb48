/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All that a sample says of its callers, as one chain: the recorded one, with its user part taken
 * from the branch stack or unwound from a copy of the stack where that is how it was recorded.
 */
#ifndef PROFRING_RESOLVE_UNWIND_CALLERS_H
#define PROFRING_RESOLVE_UNWIND_CALLERS_H

#include "resolve/unwind/unwind.h"

/* One thread's. Zero it first. */
struct callers {
	/* Innermost first, with markers. Good until the next sample's are found. */
	const unaligned_u64 *words;
	size_t len;
	/* The words from this one on were unwound. */
	size_t first_unwound;

	struct unwinder *unwinder;
	VEC(u64) joined;
};

void callers_join(struct callers *callers, const struct recording *recording,
		  const struct maps *user, const struct sample *sample, size_t limit);

/* @user are the maps of @sample's process. At most @limit frames are unwound. */
static inline void callers_find(struct callers *callers, const struct recording *recording,
				const struct maps *user, const struct sample *sample, size_t limit)
{
	callers->words = sample->chain;
	callers->len = callers->first_unwound = sample->chain_len;
	if (sample->nr_branches || sample->user_regs)
		callers_join(callers, recording, user, sample, limit);
}

/* Leaves @callers as if zeroed. */
void callers_free(struct callers *callers);

#endif
