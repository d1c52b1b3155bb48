/* SPDX-License-Identifier: GPL-2.0 */
/* A span's critical path, as amounts of time that are put down to causes. */
#ifndef PROFRING_ANALYSIS_WHY_PATH_H
#define PROFRING_ANALYSIS_WHY_PATH_H

#include "analysis/span/payload.h"
#include "analysis/why/history.h"

/* One thread of a chain of wakers, below the one that it made wait. */
struct link {
	struct {
		/* In paths.links; NO_INDEX for the span's own thread. */
		u32 parent;
		/* In stacks.places, plus one. */
		u32 place;
		u64 state;
	} key;
};

enum cause_kind {
	/* A wait, at which the chain ends. */
	CAUSE_WAIT,
	CAUSE_WAIT_FOR_INTERRUPT,
	CAUSE_STILL_WAITING,
	CAUSE_UNEXPLAINED,
	/*
	 * Time on a CPU, or waiting for one. Its length is exact, and samples tell what ran. Each
	 * sample has this as its @pool, and is given its share of the pool once all are added up.
	 */
	CAUSE_POOL,
	CAUSE_SAMPLE,
	/* A sample on any CPU, during a device's span. */
	CAUSE_MEANWHILE,
	/* The amount is a number of records, and @stack is their index in history.events. */
	CAUSE_RECORDS,
};

struct cause {
	struct {
		/* In paths.links, stacks.kept and paths.causes; NO_INDEX where there is none. */
		u32 link, stack, pool;
		u16 pairer, kind;
	} key;
	/* Over all the spans that were added up. */
	u64 total;
	/* The place of its part in the last path that had one. */
	u32 part;
};

struct part {
	u32 cause;
	u64 amount;
};

struct parts {
	struct part *items;
	size_t len, room;
};

struct critical_paths {
	struct why_history history;
	TABLE(struct link) links;
	TABLE(struct cause) causes;
	/* The parts of the last span, with no cause twice. */
	struct parts parts;
	/* Some goroutine's span has time that is not known to be its own. */
	bool lost_goroutine;
};

static inline const struct place *link_place(const struct critical_paths *paths,
					     const struct link *link)
{
	return paths->history.stacks.places.items[link->key.place - 1].place;
}

static inline enum why_end cause_ending(const struct cause *cause)
{
	static const enum why_end ends[] = {
		[CAUSE_WAIT_FOR_INTERRUPT] = END_INTERRUPT,
		[CAUSE_STILL_WAITING] = END_STILL_WAITING,
		[CAUSE_UNEXPLAINED] = END_UNEXPLAINED,
		[CAUSE_POOL] = END_UNEXPLAINED,
		[CAUSE_MEANWHILE] = END_MEANWHILE,
		[CAUSE_RECORDS] = END_PLAIN,
	};

	return ends[cause->key.kind];
}

/* Appends the steps from the span's own thread down to the link of this @index. */
void chain_add_links(struct why_cause *cause, const struct critical_paths *paths, u32 index);

struct pairer;

/* Puts @span's path in @paths->parts. The history has had every sample up to the span's end. */
void critical_path_find(struct critical_paths *paths, const struct pairer *pairer,
			const struct span *span);
void critical_paths_free(struct critical_paths *paths);

#endif
