/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A session on the probe's numbered events that checks all it reads: every byte, the order of
 * times, and that each lost record stands exactly where that many numbers are missing.
 */
#ifndef LIB_AUDIT_H
#define LIB_AUDIT_H

#include "lib/ring_reader.h"

#define ALL_EVENTS ((1U << PROBE_EVENTS) - 1)

/* Beside the events' bits: give them call chains, and typed ones a filter that passes all. */
#define WITH_OPTIONS (1U << PROBE_EVENTS)
#define DENSE (2U << PROBE_EVENTS)
/* The events are on already, for another session, so each CPU's first record gives the start. */
#define JOINING (4U << PROBE_EVENTS)

struct tally {
	__u64 first; /* the number of the session's first record */
	__u64 delivered, lost;
	__u64 last_time;
};

struct audit {
	struct reader reader;
	enum probe_event events[PROBE_EVENTS]; /* by index in the session */
	int nr_events;
	bool with_options, joining, dense;
	struct tally tallies[PROBE_EVENTS][PROBE_CPUS];
	__u64 last_time[PROBE_CPUS];
	__u64 delivered, lost;
	__u64 at_depth[PROBE_EVENTS][4];
	__u64 in_context[PROBE_EVENTS][PROFRING_CONTEXT_NMI + 1];
	struct profring_lost last_gap;
};

/* Starts a session on the events whose bits are set. */
void audit_start(struct audit *audit, unsigned int events, size_t size, __u32 flags);
void audit_init(struct audit *audit, unsigned int events);
void audit_record(struct audit *audit, int cpu, const void *record);

/* Reads at most a ring's worth from each CPU. */
void audit_drain(struct audit *audit);
void audit_drain_for(struct audit *audit, __u64 ns);

/* For an overwriting session, held or stopped.  Returns the bytes read. */
size_t audit_snapshot(struct audit *audit);

/* Stops the session, reads the rest, and closes it. */
void audit_finish(struct audit *audit);

/* Whether delivered + lost = produced, for each event on each CPU. */
bool audit_balances(const struct audit *audit);

#endif
