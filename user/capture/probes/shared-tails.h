/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where two paths end in the same inlined call, gcc keeps the code once and both marks. The path that
 * has lost its code then passes its own mark, and at once the other's.
 */
#ifndef PROFRING_CAPTURE_PROBES_SHARED_TAILS_H
#define PROFRING_CAPTURE_PROBES_SHARED_TAILS_H

#include "capture/probes/instances.h"

/* The marks that one function has at one address. */
struct marks_at {
	struct mark_key {
		u64 addr;
		const char *name;
	} key;
	/* The calls that start here, and the marks, which include those of an unrolled loop's copies. */
	u32 calls, count;
	/* How many marks are of a call that a later mark counts. */
	u32 repeated;
	/* Code of the function with an effect follows, and it is that of several calls. */
	bool has_effect, shared;
};

/* Control runs on from a call's @mark to a @join with no effect on the way. It may pass several. */
struct way_to_join {
	struct mark_key mark, join;
	/* Where libdw has the call's entry. */
	const void *die;
};

/* It starts zeroed. */
struct shared_tails {
	TABLE(struct marks_at) marks;
	VEC(struct way_to_join) ways;
};

/* Takes note of @call, which has its mark at @call->addr in @flow. */
void shared_tails_note(struct shared_tails *tails, const struct flow *flow, struct instance *call);

/* Takes the marks that count a call twice out of @found, and frees @tails. */
void shared_tails_settle(struct shared_tails *tails, struct instances *found);

#endif
