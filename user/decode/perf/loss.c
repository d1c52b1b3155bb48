// SPDX-License-Identifier: GPL-2.0
/* Reconciles the records that tell of loss, so that each lost record is counted once. */
#include "decode/perf/loss.h"

static struct ring_time *ring_of(struct losses *losses, u64 cpu)
{
	return table_add(&losses->rings, &cpu);
}

bool losses_add(struct losses *losses, const struct recording *recording,
		const struct record *record)
{
	struct lost_record lost;
	struct sample sample;
	int size;

	if (record->type == PERF_RECORD_SAMPLE) {
		if (!sample_parse(recording, record, &sample))
			ring_of(losses, sample.cpu)->last_sample = sample.time;
		return true;
	}
	size = sample_parse_trailer(recording, record, &sample);
	if (size < 0 || !lost_parse(recording, record, size, &sample, &lost))
		return false;
	/* The recorder gives a count of 0 to a gap in which it had no counter. */
	if (!lost.count && lost.exact)
		vec_push(&losses->windows, { lost.first_time, lost.last_time, lost.event->index });
	if (!lost.count || lost.filtered)
		return true;
	loss_sum_add(&losses->sum, &lost);
	/* The counts that perf record adds have a trailer of zeros, but for the id. */
	if (!lost.of_ring && !sample.time)
		sample.cpu = NO_ID;
	else if (lost.exact)
		vec_push(&losses->windows, { lost.first_time, lost.last_time, lost.event->index });
	else
		vec_push(&losses->windows,
			 { min(ring_of(losses, sample.cpu)->last_sample, sample.time),
			   sample.time ?: U64_MAX, NO_ID });
	vec_push(lost.of_ring ? &losses->of_rings : &losses->of_events,
		 { lost.count, lost.first_time, lost.last_time, sample.cpu, lost.event->index });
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

/*
 * A ring that stays full to the end writes no LOST, and its loss shows only in perf record's
 * counts. Which ring that was is not known, so the window opens where the first ring fell silent.
 */
static void add_last_windows(struct losses *losses)
{
	u64 since = losses->rings.len ? U64_MAX : 0, untimed = 0;

	table_for_each(ring, &losses->rings)
		since = min(since, ring->last_sample);
	vec_for_each(gap, &losses->of_events)
		untimed += gap->last_time ? 0 : gap->count;
	vec_for_each(gap, &losses->of_events) {
		if (!gap->last_time && untimed > losses->sum.of_rings)
			vec_push(&losses->windows, { since, U64_MAX, gap->event });
	}
}

void losses_settle(struct losses *losses, size_t nr_events)
{
	/* What LOST_SAMPLES gives each event, and what LOST counts beyond all that. */
	u64 *owed = xcalloc(nr_events, sizeof(*owed));
	u64 beyond = loss_sum_total(&losses->sum) - losses->sum.of_events;

	add_last_windows(losses);
	vec_for_each(gap, &losses->of_events)
		owed[gap->event] += gap->count;
	vec_for_each(gap, &losses->of_rings) {
		u64 count = draw(&owed[gap->event], gap->count);

		add_gap(losses, *gap, count + draw(&beyond, gap->count - count));
	}
	vec_for_each(gap, &losses->of_events)
		add_gap(losses, *gap, draw(&owed[gap->event], gap->count));
	vec_sort(&losses->settled, gaps_by_time);
	free(owed);
	vec_free(&losses->of_rings);
	vec_free(&losses->of_events);
}

void losses_free(struct losses *losses)
{
	vec_free(&losses->of_rings);
	vec_free(&losses->of_events);
	table_free(&losses->rings);
	vec_free(&losses->settled);
	vec_free(&losses->windows);
}
