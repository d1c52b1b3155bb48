// SPDX-License-Identifier: GPL-2.0
#include "analysis/hist/loss.h"

/* In LOST_SAMPLES' misc: a BPF filter dropped them, as it was asked to. */
#define DROPPED_BY_FILTER (1 << 15)

bool losses_add(struct losses *losses, const struct recording *recording,
		const struct record *record)
{
	struct loss_notes *notes =
		record->type == PERF_RECORD_LOST ? &losses->records : &losses->samples;
	struct lost_record lost;
	struct sample trailer;
	int size = sample_parse_trailer(recording, record, &trailer);

	if (size < 0 || !lost_parse(recording, record, size, &trailer, &lost))
		return false;
	/* The counts that perf record adds have a trailer of zeros, but for the id. */
	if (record->type == PERF_RECORD_LOST_SAMPLES && !trailer.time)
		trailer.cpu = NO_ID;
	if (lost.count &&
	    !(record->type == PERF_RECORD_LOST_SAMPLES && record->misc & DROPPED_BY_FILTER))
		vec_push(notes, (struct loss_note){ { lost.count, lost.first_time, lost.last_time,
						      trailer.cpu, lost.event->index },
						    lost.event->index });
	return true;
}

static u64 draw(u64 *account, u64 wanted)
{
	u64 drawn = min(*account, wanted);

	*account -= drawn;
	return drawn;
}

static void add_gap(struct histogram *histogram, struct gap gap, u64 count)
{
	gap.count = count;
	histogram->lost += count;
	if (count)
		vec_push(&histogram->gaps, gap);
}

void losses_settle(struct losses *losses, size_t nr_events, const u32 *index_of,
		   struct histogram *histograms)
{
	/* What LOST_SAMPLES gives each event, and what LOST counts beyond all that. */
	u64 *owed = xcalloc(nr_events, sizeof(*owed)), beyond = 0;

	vec_for_each(note, &losses->records)
		beyond += note->gap.count;
	vec_for_each(note, &losses->samples) {
		owed[note->event] += note->gap.count;
		draw(&beyond, note->gap.count);
	}
	vec_for_each(note, &losses->records) {
		u64 count = draw(&owed[note->event], note->gap.count);

		count += draw(&beyond, note->gap.count - count);
		add_gap(&histograms[index_of[note->event]], note->gap, count);
	}
	vec_for_each(note, &losses->samples)
		add_gap(&histograms[index_of[note->event]], note->gap,
			draw(&owed[note->event], note->gap.count));
	free(owed);
	losses_free(losses);
}

void losses_free(struct losses *losses)
{
	vec_free(&losses->records);
	vec_free(&losses->samples);
}
