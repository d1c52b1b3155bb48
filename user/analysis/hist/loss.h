/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a recording lost. LOST tells when, but perf's names whichever event wrote next to the
 * ring. LOST_SAMPLES names the right event, and perf record adds some at the end that count
 * the same loss again. So the total is the larger of the two sums, not their sum.
 */
#ifndef PROFRING_ANALYSIS_HIST_LOSS_H
#define PROFRING_ANALYSIS_HIST_LOSS_H

#include "decode/records.h"
#include "analysis/hist/report.h"

struct loss_note {
	struct gap gap;
	u32 event;
};

struct loss_notes {
	struct loss_note *items;
	size_t len, room;
};

/* A zeroed one is empty. */
struct losses {
	struct loss_notes records, samples;
};

/* Takes a LOST or LOST_SAMPLES record. False if it is malformed. */
bool losses_add(struct losses *losses, const struct recording *recording,
		const struct record *record);

/* Adds the loss to @histograms[@index_of[event]], and empties @losses. */
void losses_settle(struct losses *losses, size_t nr_events, const u32 *index_of,
		   struct histogram *histograms);
void losses_free(struct losses *losses);

#endif
