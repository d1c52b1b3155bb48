/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a recording lost. LOST tells when, but perf's names whichever event wrote next to the
 * ring. LOST_SAMPLES names the right event, and perf record adds some at the end that count
 * the same loss again. So the total is the larger of the two sums, not their sum.
 */
#ifndef PROFRING_ANALYSIS_COUNT_LOSS_H
#define PROFRING_ANALYSIS_COUNT_LOSS_H

#include "analysis/model/report.h"
#include "decode/perf/records.h"

struct gaps {
	struct gap *items;
	size_t len, room;
};

/* A zeroed one is empty. */
struct losses {
	struct gaps records, samples;
	/* After losses_settle(): all of the loss once, by time. */
	struct gaps settled;
};

/* Takes a LOST or LOST_SAMPLES record. False if it is malformed. */
bool losses_add(struct losses *losses, const struct recording *recording,
		const struct record *record);

void losses_settle(struct losses *losses, size_t nr_events);
void losses_free(struct losses *losses);

/* For qsort(). */
int gaps_by_time(const void *left, const void *right);

#endif
