/* SPDX-License-Identifier: GPL-2.0 */
/* Counting the samples of a worker's batch, or those that the query's feed makes. */
#ifndef PROFRING_ANALYSIS_COUNT_SAMPLES_H
#define PROFRING_ANALYSIS_COUNT_SAMPLES_H

#include "analysis/count/worker.h"

/* Each returns 0, or a negative errno with the worker's error set. */
int count_samples(struct worker *worker);
int count_fed_samples(struct worker *worker);

/* Whether count_fixed_samples() can take the place of count_samples(). */
bool has_fixed_samples(const struct job *job);
int count_fixed_samples(struct worker *worker);

/* Decodes and counts one record of the batch, over the last @sample. */
int count_record(struct worker *worker, const struct record *record, struct sample *sample);

/* Adds a sample at the address of @entry, with no symbol or under GATHER_ADDRESSES, to its frame. */
static inline void count_in_frame(struct worker *worker, const struct offset_entry *entry,
				  struct count count)
{
	if (entry->row != HIDDEN_ROW)
		count_add(&worker->cache.frames.items[entry->id].self, count);
}

#endif
