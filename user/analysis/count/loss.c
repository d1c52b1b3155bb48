// SPDX-License-Identifier: GPL-2.0
#include "analysis/count/loss.h"

bool losses_add(struct losses *losses, const struct recording *recording,
		const struct record *record)
{
	struct gaps *gaps = record->type == PERF_RECORD_LOST ? &losses->records : &losses->samples;
	struct lost_record lost;
	struct sample trailer;
	int size = sample_parse_trailer(recording, record, &trailer);

	if (size < 0 || !lost_parse(recording, record, size, &trailer, &lost))
		return false;
	/* The counts that perf record adds have a trailer of zeros, but for the id. */
	if (record->type == PERF_RECORD_LOST_SAMPLES && !trailer.time)
		trailer.cpu = NO_ID;
	if (lost.count &&
	    !(record->type == PERF_RECORD_LOST_SAMPLES && record->misc & LOST_SAMPLES_FILTERED))
		vec_push(gaps, (struct gap){ lost.count, lost.first_time, lost.last_time,
					     trailer.cpu, lost.event->index });
	return true;
}

static u64 draw(u64 *account, u64 wanted)
{
	u64 drawn = min(*account, wanted);

	*account -= drawn;
	return drawn;
}

static void add_gap(struct losses *losses, struct gap gap, u64 count)
{
	gap.count = count;
	if (count)
		vec_push(&losses->settled, gap);
}

int gaps_by_time(const void *left, const void *right)
{
	const struct gap *a = left, *b = right;
	int order = compare(a->first_time, b->first_time) ?: compare(a->cpu, b->cpu);

	return order ?: compare(a->count, b->count);
}

void losses_settle(struct losses *losses, size_t nr_events)
{
	/* What LOST_SAMPLES gives each event, and what LOST counts beyond all that. */
	u64 *owed = xcalloc(nr_events, sizeof(*owed)), beyond = 0;

	vec_for_each(gap, &losses->records)
		beyond += gap->count;
	vec_for_each(gap, &losses->samples) {
		owed[gap->event] += gap->count;
		draw(&beyond, gap->count);
	}
	vec_for_each(gap, &losses->records) {
		u64 count = draw(&owed[gap->event], gap->count);

		add_gap(losses, *gap, count + draw(&beyond, gap->count - count));
	}
	vec_for_each(gap, &losses->samples)
		add_gap(losses, *gap, draw(&owed[gap->event], gap->count));
	vec_sort(&losses->settled, gaps_by_time);
	free(owed);
	vec_free(&losses->records);
	vec_free(&losses->samples);
}

void losses_free(struct losses *losses)
{
	vec_free(&losses->records);
	vec_free(&losses->samples);
	vec_free(&losses->settled);
}
