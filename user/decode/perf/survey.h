/* SPDX-License-Identifier: GPL-2.0 */
/* The first reading of a file's records by many threads, where only the samples' extent matters. */
#ifndef PROFRING_DECODE_PERF_SURVEY_H
#define PROFRING_DECODE_PERF_SURVEY_H

#include "decode/perf/input.h"

/* What is known of samples without counting them. */
struct skimmed {
	/*
	 * @first_time is where the earliest wait began, if that is earlier than any sample. perf's
	 * waits do not move it, since one of them may be the sum of many.
	 */
	u64 count, bytes, first_time, last_time, longest_wait;
	/* A bit for each PERF_RECORD_MISC_KERNEL, _USER and so on. */
	u32 cpumodes;
};

#define SKIMMED_NOTHING ((struct skimmed){ .first_time = U64_MAX })

/* Adds a sample of @recording. False if its fields overrun it. */
bool skimmed_add(struct skimmed *skimmed, const struct recording *recording,
		 const struct record *record);

bool recording_has_waits(const struct recording *recording);

struct survey {
	unsigned int jobs;
	/* Gets the samples that are passed over. */
	struct skimmed *samples;
	/*
	 * Gets the other records, in file order and from the caller's thread, with @samples->count
	 * as of each. Returns what is wrong with @record, or NULL.
	 */
	const char *(*take)(void *context, const struct record *record);
	void *context;
};

/*
 * Passes over a stretch of the records that input_next() would give next. It may be none: a stretch
 * ends before any record that needs more work, and a compressed or swapped input has no stretches.
 */
int input_survey(struct input *input, const struct survey *survey, struct error *err);

#endif
