/* SPDX-License-Identifier: GPL-2.0 */
/* A sample that reads a group of counters stands for one sample of each member that has moved. */
#ifndef PROFRING_DECODE_PERF_GROUP_H
#define PROFRING_DECODE_PERF_GROUP_H

#include "base/table.h"
#include "decode/perf/sample.h"

struct group_counter {
	/* The id, and for an inherited counter the thread. */
	u64 key[2];
	u64 value;
};

/* Each counter's last value. Zero it first. */
struct group_counters {
	TABLE(struct group_counter) last;
};

/**
 * group_sample() - make @sample that of the @i-th of @leader's counters
 *
 * Its period is the counter's change since the last call, so samples must come in order.
 *
 * Return: false if the counter stood still, or if it is no event's: then @sample->event is NULL.
 */
bool group_sample(struct group_counters *counters, const struct recording *recording,
		  const struct sample *leader, u32 i, struct sample *sample);

/*
 * If any event of a group asks for branch counters, the kernel adds them to the branch stacks of
 * all. This makes each event's attr say so, once the recording has described its groups.
 */
void group_share_branch_counters(struct recording *recording);

static inline void group_counters_free(struct group_counters *counters)
{
	table_free(&counters->last);
}

#endif
