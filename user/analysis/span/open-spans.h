/* SPDX-License-Identifier: GPL-2.0 */
/* The begins that await their ends: a stack for each key, in at most OPEN_SPANS_MIB. */
#ifndef PROFRING_ANALYSIS_SPAN_OPEN_SPANS_H
#define PROFRING_ANALYSIS_SPAN_OPEN_SPANS_H

#include "analysis/span/pairer.h"

struct open_span {
	u64 key, time;
	/* In the hash chain, which holds only the top of each stack. */
	struct open_span *next;
	/* In the key's stack. */
	struct open_span *outer, *inner;
	/* Among all open spans. */
	struct open_span *older, *newer;
	struct record record;
};

/* A zeroed set is empty. */
struct open_spans {
	struct open_span **chains;
	size_t nr_chains, count, bytes;
	struct open_span *oldest, *newest;
	u64 abandoned;
	/* Ended spans, linked by @next, whose memory the next begins of their size can have. */
	struct open_span *spare, *ended;
	size_t nr_spare;
};

/* Copies @record. */
void open_spans_push(struct open_spans *open, u64 key, u64 time, const struct record *record);

/* Takes the latest begin of @key, good until the next is taken; or returns NULL. */
const struct open_span *open_spans_pop(struct open_spans *open, u64 key);

void open_spans_free(struct open_spans *open);

#endif
