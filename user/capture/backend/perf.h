/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The back end that is perf_event_open. It serves the module's sessions too, with the records that
 * describe processes. Those have a ring of their own on each CPU, which no flood of samples fills.
 */
#ifndef PROFRING_CAPTURE_BACKEND_PERF_H
#define PROFRING_CAPTURE_BACKEND_PERF_H

#include <poll.h>

#include "capture/events/plan.h"
#include "capture/backend/ring.h"
#include "capture/options/targets.h"

enum lane {
	LANE_PROCESSES,
	LANE_SAMPLES,
	LANES,
};

/* The ids of the kinds that watch the whole machine. The kernel's ids count up from 1. */
#define WAKEUPS_ID (1ULL << 61)
#define NEW_TASKS_ID (WAKEUPS_ID + 1)

/* What is opened for each thread on each CPU. */
struct perf_kind {
	const char *name;
	struct perf_event_attr attr;
	const char *filter;
	/* The kind is the plan's event of the same index. */
	bool planned;
	int cgroup_fd;
	enum lane lane;
	/* The kind that leads its group, perhaps itself. */
	u32 leader;
	/* The event that gets its counters' ids, or NULL if its records never leave the session. */
	const struct event *event;
	/* Its samples may be of another thread than the counter's. */
	bool crosses_threads;
	/* The kind is opened once on each CPU, for all threads, and its records get this id. Or 0. */
	u64 machine_id;
	/* The kind has been turned off; it has been closed for good. */
	bool off, detached;
};

/* One cell of the table of CPUs and threads. */
struct perf_counter {
	u64 id;
	int fd;
	u32 kind;
	/* How much of the counter's loss has been reported. */
	u64 lost;
	/* Once it has been closed, which @fd of -1 says: all of its loss. */
	u64 lost_in_all;
	/* An older counter counts all that this one does: see is_duplicate(). */
	bool redundant;
	/* Another counter has taken this one's place, or none will. */
	bool replaced;
	/* The id that its records get, since a file cannot declare more once it has begun. Or 0. */
	u64 alias;
};

struct perf_ring {
	/* An event of our own that owns the ring, as any thread that is watched may exit. */
	int fd;
	struct perf_event_mmap_page *page;
	struct ring ring;
	/* In order of id. */
	VEC(struct perf_counter) counters;
	/* This round's copies of the records whose counters have an alias. */
	struct buffer aliased;
	/* Of the newest record. No gap that is still unreported began before its time. */
	struct trailer last;
	/* The least room that the ring has had. */
	u64 least_room;
	/* perf_flush_ring_loss() is done with the ring, and wrote its own records with this id. */
	bool flushed;
	u64 flush_id;
};

struct latest_record {
	struct trailer origin;
	/* A hash of its fields, for a kind that crosses threads. */
	u64 payload;
};

struct perf_cpu {
	u32 cpu;
	/* A lane that is not in use here has no page. */
	struct perf_ring lanes[LANES];
	/* One for each kind. */
	VEC(struct latest_record) latest;
	/* This round's LOST records. */
	struct buffer made;
	/* LOST records for the next round. */
	struct buffer losses;
};

struct perf {
	const struct event_plan *plan;
	struct recording *recording;
	VEC(struct perf_kind) kinds;
	VEC(struct perf_cpu) cpus;
	u32 pages[LANES];
	/* The lane of samples is in use. */
	bool samples;
	/* The rings are mapped only in the parent of this process. */
	bool inherited;
	/* Each lane's counters have been given their rings; and some counter has an alias. */
	bool started[LANES], aliases;
	/* The kernel counts lost records for each ring only, as before Linux 6.0. */
	bool loss_by_ring;
	/* Some thread was attached that may have inherited the same events. */
	bool may_overlap;
	u64 lost_process_records;
};

struct perf_request {
	const struct event_plan *plan;
	const struct session_options *options;
	/* Open the plan's events, and not only what the module cannot give. */
	bool samples;
	bool mappings;
	/* Where process records are wanted, and where samples are. */
	const struct cpu_mask *online, *chosen;
	/* Made smaller if it cannot be had and the user did not ask for it. */
	u32 pages;
};

/* Maps the rings. @recording has the plan's events, and gets the ids of their counters. */
struct perf *perf_open(const struct perf_request *request, struct recording *recording,
		       struct error *err);
void perf_close(struct perf *perf);
/* perf_close(), for undo_if_no_memory(). */
void perf_undo(void *perf);

/**
 * perf_attach() - open one lane's counters for a thread, or with a tid of -1 for the whole system
 * @at_exec: they wait for the thread's next exec
 *
 * Return: 0 or a negative errno, which is -ESRCH if the thread has gone.
 */
int perf_attach(struct perf *perf, enum lane lane, const struct found_thread *thread, bool at_exec,
		struct error *err);

/*
 * Opens @kind, which has a machine_id, on every CPU. For a session that has not started. Returns 0
 * or a negative errno.
 */
int perf_watch_machine(struct perf *perf, const struct perf_kind *kind, struct error *err);

/* Some of one lane's counters. */
struct perf_target {
	enum lane lane;
	/* A thread, or -1. */
	pid_t tid;
	bool at_exec;
	/* Only the kinds that have a machine_id, in place of the others. */
	bool machine;
	/* Only the kinds of this cgroup, unless it is 0. */
	int cgroup_fd;
};

/*
 * Opens the counters of @target on @cpu in a running session. Those of the whole system replace
 * the ones before, and each of their events gets a gap from @since.
 */
int perf_reattach(struct perf *perf, struct perf_cpu *cpu, const struct perf_target *target,
		  u64 since, struct error *err);

/* Maps the rings of a CPU that has come online for the first time. */
int perf_add_cpu(struct perf *perf, u32 cpu, bool chosen, struct error *err);

int perf_start(struct perf *perf, enum lane lane, struct error *err);
void perf_stop(struct perf *perf);

/* Closes the counters of the @kind-th kind, whose records and loss so far are still given out. */
void perf_detach(struct perf *perf, u32 kind);

/* Closes all but the first @keep counters of @ring. */
void perf_close_counters(struct perf_ring *ring, size_t keep);

/* Whether the plan's event @name is on, unfiltered, on this back end, and has never been hit. */
bool perf_never_hit(const struct perf *perf, const char *name);

/* What @counter has lost since the last call. */
u64 perf_take_loss(struct perf_counter *counter);

/* An event that counts nothing, with the clock and the trailer of all the others. */
struct perf_event_attr perf_dummy_attr(void);

/* Under @perf->loss_by_ring: counts the kernel's record @lost, which came after @before. */
void perf_take_ring_loss(struct perf *perf, struct perf_cpu *cpu, struct perf_ring *ring,
			 const struct record *lost, struct trailer before);

/*
 * Under @perf->loss_by_ring, once stopped: brings out the last LOST record of each empty ring.
 * Returns whether some ring has still to be drained for that.
 */
bool perf_flush_ring_loss(struct perf *perf);

/* Fixes the extent of a lane in the next round. */
void perf_mark(struct perf *perf, enum lane lane);

/**
 * perf_collect() - add a lane's records up to the mark, and its loss, to @extents
 * @last: the counters have been stopped
 */
void perf_collect(struct perf *perf, enum lane lane, bool last, struct extents *extents);
void perf_release(struct perf *perf);

#endif
