// SPDX-License-Identifier: GPL-2.0
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/audit.h"

static unsigned char pattern[PROBE_PERIOD + PROFRING_MAX_PAYLOAD];

static int add_with_options(int fd, const char *name)
{
	const struct perf_event_attr attr = { .sample_type = RAW_SAMPLE | PERF_SAMPLE_CALLCHAIN };
	const struct profring_test any = { .size = 1,
					   .on_true = PROFRING_FILTER_ACCEPT,
					   .on_false = PROFRING_FILTER_ACCEPT };
	struct profring_next_event event = {};

	REQUIRE(find_event(fd, name, &event));
	return add_event(fd, event.type, attr, &any, event.flags & PROFRING_EVENT_TYPED ? 1 : 0);
}

/* For a reader of its own, which numbers the events in the order of their bits. */
void audit_init(struct audit *audit, unsigned int events)
{
	struct probe_totals totals = {};

	for (size_t i = pattern[0] ? sizeof(pattern) : 0; i < sizeof(pattern); i++)
		pattern[i] = probe_byte(0, i);
	memset(audit, 0, sizeof(*audit));
	audit->with_options = events & WITH_OPTIONS;
	audit->joining = events & JOINING;
	audit->dense = events & DENSE;
	/* An event that is off produces nothing, so its totals stand still. */
	REQUIRE(!probe(PROBE_TOTALS, &totals));
	for (int event = 0; event < PROBE_EVENTS; event++) {
		if (!(events & 1U << event))
			continue;
		audit->events[audit->nr_events++] = event;
		for (int cpu = 0; cpu < PROBE_CPUS; cpu++)
			audit->tallies[event][cpu].first = totals.produced[event][cpu];
	}
}

void audit_start(struct audit *audit, unsigned int events, size_t size, __u32 flags)
{
	static const char *const names[] = PROBE_NAMES;
	int (*add)(int, const char *) = events & DENSE ? add_dense : add_producer;

	if (events & WITH_OPTIONS)
		add = add_with_options;
	audit_init(audit, events);
	reader_open(&audit->reader, size, flags);
	for (int i = 0; i < audit->nr_events; i++)
		REQUIRE(add(audit->reader.fd, names[audit->events[i]]) == i);
	reader_start(&audit->reader);
}

static size_t check_chain(const __u64 *chain)
{
	REQUIRE(chain[0] > 2 && chain[0] <= PROFRING_MAX_CHAIN + 2);
	REQUIRE(chain[1] == (__u64)PERF_CONTEXT_KERNEL && (__s64)chain[2] < 0);
	return (1 + chain[0]) * sizeof(*chain);
}

static void check_sample(struct audit *audit, enum probe_event event, struct tally *tally,
			 const struct profring_sample *sample)
{
	size_t chain = audit->with_options ? check_chain((const __u64 *)(sample + 1)) : 0;
	size_t skip = event >= PROBE_TYPED ? FIELDS_OFFSET : 0;
	const unsigned char *at = (const unsigned char *)raw_of(sample) + chain + skip;
	size_t size = sample->header.size - RAW_OFFSET - chain - skip;
	struct probe_payload payload;

	memcpy(&payload, at, sizeof(payload));
	REQUIRE(((const __u32 *)(at - skip))[-1] == size + skip);
	REQUIRE(payload.size <= size && size - payload.size < 8 && payload.depth < 4);
	REQUIRE(payload.check == probe_check(payload.seq));
	if (audit->joining && !tally->delivered)
		tally->first = payload.seq - tally->lost;
	REQUIRE(event == PROBE_SHARED ||
		payload.seq == tally->first + tally->delivered + tally->lost);
	REQUIRE(payload.size == sizeof(payload) ||
		!memcmp(at + sizeof(payload), pattern + payload.seq % PROBE_PERIOD,
			payload.size - sizeof(payload)));
	for (size_t i = payload.size; i < size; i++)
		REQUIRE(!at[i]);
	tally->delivered++;
	tally->last_time = sample->time;
	audit->delivered++;
	audit->at_depth[event][payload.depth]++;
}

static void check_gap(struct audit *audit, enum probe_event event, struct tally *tally,
		      const struct profring_lost *gap)
{
	REQUIRE(gap->header.size == sizeof(*gap) && gap->identifier == gap->id && gap->lost);
	REQUIRE(gap->first_time && gap->first_time <= gap->last_time &&
		gap->last_time <= gap->time);
	REQUIRE(event == PROBE_SHARED || gap->first_time >= tally->last_time);
	tally->lost += gap->lost;
	tally->last_time = gap->last_time;
	audit->lost += gap->lost;
	audit->last_gap = *gap;
}

void audit_record(struct audit *audit, int cpu, const void *record)
{
	const struct profring_sample *sample = record;
	const struct profring_lost *gap = record;
	__u64 index = sample->id - PROFRING_ID_BASE, time;
	enum probe_event event;

	REQUIRE(index < (__u64)audit->nr_events);
	event = audit->events[index];
	if (sample->header.type == PERF_RECORD_SAMPLE) {
		REQUIRE(sample->cpu == (__u32)cpu);
		REQUIRE(sample->reserved <= (audit->dense ? PROFRING_CONTEXT_NMI : 0));
		audit->in_context[event][sample->reserved]++;
		check_sample(audit, event, &audit->tallies[event][cpu], sample);
		time = sample->time;
	} else {
		REQUIRE(gap->header.type == PERF_RECORD_LOST && gap->cpu == (__u32)cpu);
		check_gap(audit, event, &audit->tallies[event][cpu], gap);
		time = gap->time;
	}
	REQUIRE(time >= audit->last_time[cpu]);
	audit->last_time[cpu] = time;
}

void audit_drain(struct audit *audit)
{
	struct reader *reader = &audit->reader;

	for (int cpu = 0; cpu < PROBE_CPUS; cpu++) {
		__u64 end = reader->rings[cpu].position + reader->size;
		const void *record;

		/* Room comes back record by record, so that writers meet the tail often. */
		while (reader->rings[cpu].position < end && (record = reader_next(reader, cpu))) {
			audit_record(audit, cpu, record);
			reader_release(reader, cpu);
		}
	}
}

void audit_drain_for(struct audit *audit, __u64 ns)
{
	for (__u64 end = now() + ns; now() < end;) {
		audit_drain(audit);
		REQUIRE(call(audit->reader.fd, PROFRING_IOC_FLUSH, NULL) >= 0);
	}
}

size_t audit_snapshot(struct audit *audit)
{
	size_t room = PROFRING_SNAPSHOT_SIZE(audit->reader.size, audit->nr_events), total = 0;
	char *buffer = malloc(room);

	REQUIRE(buffer);
	for (int cpu = 0; cpu < PROBE_CPUS; cpu++) {
		struct profring_snapshot request = { cpu, 0, (uintptr_t)buffer, room };
		__u64 start = now();
		bool seemed_hung;

		REQUIRE(!call(audit->reader.fd, PROFRING_IOC_SNAPSHOT, &request));
		seemed_hung = now() - start >= 100 * MSEC;
		for (size_t at = 0, length; at < request.size; at += length)
			audit_record(audit, cpu,
				     expand(&audit->reader.expander, cpu, buffer + at, &length));
		/* A record that was open all that time comes later, behind newer ones. */
		if (seemed_hung)
			audit->last_time[cpu] = 0;
		total += request.size;
	}
	free(buffer);
	return total;
}

void audit_finish(struct audit *audit)
{
	int more;

	REQUIRE(!call(audit->reader.fd, PROFRING_IOC_STOP, NULL));
	do {
		if (audit->reader.rings[0].head) {
			more = call(audit->reader.fd, PROFRING_IOC_FLUSH, NULL);
			audit_drain(audit);
		} else {
			more = audit_snapshot(audit) != 0;
		}
		REQUIRE(more >= 0);
	} while (more);
	reader_close(&audit->reader);
}

bool audit_balances(const struct audit *audit)
{
	struct probe_totals totals = {};
	bool balances = true;

	REQUIRE(!probe(PROBE_TOTALS, &totals));
	for (int i = 0; i < audit->nr_events * PROBE_CPUS; i++) {
		int event = audit->events[i / PROBE_CPUS], cpu = i % PROBE_CPUS;
		const struct tally *tally = &audit->tallies[event][cpu];
		__u64 produced = totals.produced[event][cpu] - tally->first;

		if (tally->delivered + tally->lost == produced)
			continue;
		fprintf(stderr, "# event %d, CPU %d: %llu delivered + %llu lost != %llu produced\n",
			event, cpu, tally->delivered, tally->lost, produced);
		balances = false;
	}
	return balances;
}
