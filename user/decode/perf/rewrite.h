/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Two kinds of sample in perf's files do not hold what their fields say. The rewriter turns them
 * into ordinary samples as they are read, so that no later stage needs to know of them.
 *
 * - `perf record --off-cpu` gives the waits that it added up a far-off time. From perf 6.16 a
 *   wait's thread, length and stack are in the raw data of a sample of whoever ran next.
 * - Under `--call-graph fp,defer` a chain ends in a cookie, and its user half is in the
 *   CALLCHAIN_DEFERRED record with that cookie.
 */
#ifndef PROFRING_DECODE_PERF_REWRITE_H
#define PROFRING_DECODE_PERF_REWRITE_H

#include "decode/perf/recording.h"

/* The records that share a cookie. Either kind may come first, since they can be of two CPUs. */
struct deferred {
	u64 key;
	struct buffer samples;
	VEC(u64) chain;
	bool has_chain;
};

struct deferred_set {
	TABLE(struct deferred) cookies;
	size_t bytes;
};

/* Zeroed, it is ready. */
struct rewriter {
	/* Records that are ready, from @next on. */
	struct buffer ready;
	size_t next;
	/* When @recent is full it replaces @older, whose samples give up on their user halves. */
	struct deferred_set recent, older;
	u64 held, last_time;
};

/* Sets @recording->rewritten if @event needs it. Call it when an event is added or named. */
void rewriter_check_event(struct recording *recording, struct event *event);

/* Takes a copy of the next record of the file, or with NULL notes the end. */
void rewriter_add(struct rewriter *rewriter, const struct recording *recording,
		  const struct record *record, struct warnings *warnings);

/* The next record, good until rewriter_add(); or NULL when it needs more. */
const struct record *rewriter_next(struct rewriter *rewriter);

/* Frees everything, and leaves it ready. */
void rewriter_reset(struct rewriter *rewriter);

#endif
