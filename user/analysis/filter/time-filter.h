/* SPDX-License-Identifier: GPL-2.0 */
/* --time: the ranges of a recording to keep. */
#ifndef PROFRING_ANALYSIS_FILTER_TIME_FILTER_H
#define PROFRING_ANALYSIS_FILTER_TIME_FILTER_H

#include "base/error.h"

enum time_base {
	TIME_ABSOLUTE,
	TIME_FROM_START,
	/* Billionths of the recording's length. */
	TIME_SHARE,
};

struct time_range {
	u64 from, to;
	enum time_base from_base, to_base;
	/* The last range of one --time. */
	bool ends_flag;
};

/* From @from to before @until, and if @closed the instant @until too. */
struct time_window {
	u64 from, until;
	bool closed;
};

struct time_windows {
	struct time_window *items;
	size_t len, room;
};

/* A zeroed struct time_filter keeps everything. */
struct time_filter {
	bool active, relative;
	VEC(struct time_range) ranges;
	/* A further limit on all the ranges. */
	struct time_window zoom;
	/* The earliest of all the extents that were set, and the latest. */
	u64 first, last;
	/* The ranges in nanoseconds, in order and apart. */
	struct time_windows windows;
};

/*
 * @typed has a line for each --time, or is NULL. Unless @until is 0, only the time from @from to
 * before @until is kept.
 */
int time_filter_init(struct time_filter *filter, const char *typed, u64 from, u64 until,
		     struct error *err);
void time_filter_free(struct time_filter *filter);

/* Shares are of this extent. "+SECONDS" counts from the earliest extent that was ever set. */
void time_filter_set_extent(struct time_filter *filter, u64 first, u64 last);

bool time_filter_has(const struct time_filter *filter, u64 time);

/* Narrows the time from @from to before @until to its first part that is kept. False if none is. */
bool time_filter_clip(const struct time_filter *filter, u64 *from, u64 *until);

#endif
