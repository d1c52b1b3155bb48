// SPDX-License-Identifier: GPL-2.0
/*
 * Reading the perf back end's rings. The kernel's LOST record counts a whole ring's loss against
 * whichever event writes next, and never comes if none does. So it is dropped, and ours are made
 * from each counter's own total. perf-ring-loss.c serves a kernel that has no such totals.
 */
#include "base/search.h"
#include "base/table.h"
#include "capture/backend/perf.h"
#include "decode/perf/sample.h"
#include "decode/perf/waits.h"

#include <sys/ioctl.h>
#include <unistd.h>

/* A clock's sample with registers and a call chain of a thousand frames. */
#define MAX_STACKLESS_SAMPLE (12 << 10)

static struct perf_counter *find_counter(const struct perf_ring *ring, u64 id)
{
	struct perf_counter *counters = ring->counters.items;
	size_t at = count_leading(i, ring->counters.len, counters[i].id < id);

	return at < ring->counters.len && counters[at].id == id ? &counters[at] : NULL;
}

/* After a long time, the same tid may be another thread's. */
static bool follows_other_counter(const struct trailer *latest, struct trailer origin)
{
	return latest->id && latest->id != origin.id && latest->tid == origin.tid &&
	       origin.tid != U32_MAX && origin.time - latest->time < NSEC_PER_SEC;
}

/*
 * A wake-up may also be written through the counter of the thread that it wakes, so two counters
 * that write in turn prove nothing, and both stay on. The same payload through another counter is
 * the same hit, as a new hit would go through the first counter again.
 */
static bool repeats_hit(const struct perf *perf, struct latest_record *latest,
			const struct record *record, struct trailer origin)
{
	struct sample sample;
	u64 payload;

	if (record->type != PERF_RECORD_SAMPLE || sample_parse(perf->recording, record, &sample))
		return false;
	payload = hash_bytes(sample.raw, sample.raw_size);
	if (follows_other_counter(&latest->origin, origin) && payload == latest->payload)
		return true;
	*latest = (struct latest_record){ origin, payload };
	return false;
}

/*
 * The kernel does not tell whether a thread born during the attach inherited a counter, so it gets
 * one of its own and may have two. Then one thread writes through both in turn, which proves that
 * all who have the younger have the older too. The younger is switched off, and one record of that
 * first pair is dropped.
 */
static bool is_duplicate(struct perf *perf, struct perf_cpu *cpu, struct perf_ring *ring,
			 const struct record *record, struct trailer origin)
{
	struct perf_counter *counter = find_counter(ring, origin.id), *younger;
	const struct perf_kind *kind;
	struct trailer *latest;
	bool twice;

	if (!counter || counter->redundant)
		return counter;
	kind = &perf->kinds.items[counter->kind];
	/* --off-cpu takes the first report of each wake-up by itself. */
	if (kind->crosses_threads)
		return kind->planned && !wait_kind(kind->event) &&
		       repeats_hit(perf, &cpu->latest.items[counter->kind], record, origin);
	latest = &cpu->latest.items[counter->kind].origin;
	twice = follows_other_counter(latest, origin);
	if (twice) {
		younger = find_counter(ring, max(origin.id, latest->id));
		younger->redundant = true;
		ioctl(younger->fd, PERF_EVENT_IOC_DISABLE, 0);
		origin.id = min(origin.id, latest->id);
	}
	*latest = origin;
	return twice;
}

u64 perf_take_loss(struct perf_counter *counter)
{
	u64 before = counter->lost;
	struct {
		u64 value, lost;
	} totals;

	if (counter->fd < 0)
		counter->lost = counter->lost_in_all;
	else if (!counter->redundant &&
		 read(counter->fd, &totals, sizeof(totals)) == sizeof(totals))
		counter->lost = totals.lost;
	return counter->lost - before;
}

/*
 * Newer kernels also call it loss when a clock's timer fires late, though the next sample's period
 * makes up for it. While the ring has always had room for a sample, that is all the total can be.
 */
static bool only_late_ticks(const struct perf_ring *ring, const struct perf_event_attr *attr)
{
	return attr_is_clock(attr) &&
	       ring->least_room > attr->sample_stack_user + MAX_STACKLESS_SAMPLE;
}

/* Notes and returns the least room that the ring can have had while its tail was at @tail. */
static u64 note_room(struct perf_ring *ring, u64 tail)
{
	u64 used = __atomic_load_n(ring->ring.shared_head, __ATOMIC_SEQ_CST) - tail;
	u64 room = ring->ring.size - min(used, ring->ring.size);

	ring->least_room = min(ring->least_room, room);
	return room;
}

static void count_loss(struct perf *perf, struct perf_cpu *cpu, enum lane lane)
{
	struct perf_ring *ring = &cpu->lanes[lane];

	note_room(ring, *ring->ring.shared_tail);
	if (perf->loss_by_ring)
		return;
	vec_for_each(counter, &ring->counters) {
		struct loss_gap gap = { .count = perf_take_loss(counter),
					.first_time = ring->last.time };

		gap.last_time = monotonic_now();
		if (lane == LANE_PROCESSES)
			perf->lost_process_records += gap.count;
		else if (gap.count &&
			 !only_late_ticks(ring, &perf->kinds.items[counter->kind].attr))
			put_lost(&cpu->losses, counter->alias ?: counter->id, cpu->cpu, &gap);
	}
}

void perf_mark(struct perf *perf, enum lane lane)
{
	vec_for_each(cpu, &perf->cpus) {
		if (cpu->lanes[lane].page)
			ring_mark(&cpu->lanes[lane].ring);
	}
}

/* @record, or a copy with its counter's alias for an id. The ring itself is read-only. */
static const struct record *with_alias(struct perf_ring *ring, const struct record *record)
{
	const struct perf_counter *counter = find_counter(ring, record_origin(record).id);
	u64 *words;

	if (!counter || !counter->alias)
		return record;
	/* The copies of one round must not move. */
	if (!ring->aliased.len)
		vec_reserve(&ring->aliased, ring->ring.size);
	words = (u64 *)(ring->aliased.items + ring->aliased.len);
	buffer_add(&ring->aliased, record, record->size);
	words[record->type == PERF_RECORD_SAMPLE ? 1 : record->size / sizeof(u64) - 1] =
		counter->alias;
	if (record->type == PERF_RECORD_THROTTLE || record->type == PERF_RECORD_UNTHROTTLE)
		words[2] = counter->alias;
	return (const struct record *)words;
}

/* Adds the marked records to @extents, less duplicates. Returns whether any was a LOST record. */
static bool take_records(struct perf *perf, struct perf_cpu *cpu, struct perf_ring *ring,
			 struct extents *extents)
{
	const struct record *newest = NULL;
	struct extent extent;
	bool loss = false;

	ring->aliased.len = 0;
	while (ring_next(&ring->ring, &extent)) {
		extent_for_each(own, &extent) {
			const struct record *record = perf->aliases ? with_alias(ring, own) : own;

			if (record->type == PERF_RECORD_LOST) {
				loss = true;
				if (perf->loss_by_ring)
					perf_take_ring_loss(perf, cpu, ring, record,
							    newest ? record_origin(newest) :
								     ring->last);
			} else if (ring->flush_id && record_origin(record).id == ring->flush_id) {
				continue;
			} else if (!perf->may_overlap ||
				   !is_duplicate(perf, cpu, ring, record, record_origin(own))) {
				extents_add(extents, record, record->size);
			}
			newest = record;
		}
	}
	if (newest)
		ring->last = record_origin(newest);
	return loss;
}

static void collect_samples(struct perf *perf, struct perf_cpu *cpu, bool last,
			    struct extents *extents)
{
	struct buffer spare = cpu->made;

	if (take_records(perf, cpu, &cpu->lanes[LANE_SAMPLES], extents) || last)
		count_loss(perf, cpu, LANE_SAMPLES);
	cpu->made = cpu->losses;
	cpu->losses = spare;
	cpu->losses.len = 0;
	extents_add(extents, cpu->made.items, cpu->made.len);
}

void perf_collect(struct perf *perf, enum lane lane, bool last, struct extents *extents)
{
	vec_for_each(cpu, &perf->cpus) {
		if (!cpu->lanes[lane].page)
			continue;
		if (lane == LANE_SAMPLES)
			collect_samples(perf, cpu, last, extents);
		else if (take_records(perf, cpu, &cpu->lanes[lane], extents) || last)
			count_loss(perf, cpu, lane);
	}
}

/* Making room ends a gap, so that is when a ring that was nearly full has its loss counted. */
static void release_ring(struct perf *perf, struct perf_cpu *cpu, enum lane lane)
{
	struct perf_ring *ring = &cpu->lanes[lane];
	u64 tail = *ring->ring.shared_tail;

	ring_release(&ring->ring);
	if (note_room(ring, tail) < ring->ring.size / 4)
		count_loss(perf, cpu, lane);
}

void perf_release(struct perf *perf)
{
	vec_for_each(cpu, &perf->cpus) {
		for (enum lane lane = 0; lane < LANES; lane++) {
			if (cpu->lanes[lane].page)
				release_ring(perf, cpu, lane);
		}
	}
}
