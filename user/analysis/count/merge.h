/* SPDX-License-Identifier: GPL-2.0 */
/* Running the workers, and merging their tables into a report's in an order that does not depend on the threads. */
#ifndef PROFRING_ANALYSIS_COUNT_MERGE_H
#define PROFRING_ANALYSIS_COUNT_MERGE_H

#include "analysis/count/worker.h"

/* A worker, and where each of its rows went: an index in its histogram's rows, or NO_INDEX. */
struct worker_result {
	struct worker *worker;
	u32 *row_of, nr_rows;
};

struct merge {
	struct report *report;
	const struct plan *plan;
	struct dictionary *dictionary;
	VEC(struct worker_result) results;
};

/* Counts @job's input with the workers of @merge, and adds more workers if they would help. */
int count_input(struct job *job, struct merge *merge, struct error *err);
/* Counts what the query's feed, which is open, makes of @job's input. */
int count_feed(struct job *job, struct merge *merge, struct error *err);

bool suits_one_pass(const struct plan *plan);
/* Counts along with the paused scan, and ends that. False if neither is of any use after all. */
bool count_in_one_pass(struct job *job, struct merge *merge);

/* In this order. The last two need the dictionary published. */
void merge_totals(struct merge *merge);
void merge_rows(struct merge *merge);
void merge_unnamed(struct merge *merge);
void merge_hits(struct merge *merge);
void merge_trees(struct merge *merge);

/* What people would rather read than the number @word of @key, in the dictionary; or NULL. */
const char *merge_label(struct merge *merge, const struct histogram *histogram,
			const struct key *key, u64 word);

#endif
