/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The call paths of one row, as a tree that is unfolded only as far as it is shown.
 *
 * The rules are perf's. A row's own samples bring their whole chains. With --children, any other
 * sample brings the part of its chain that begins at the row's first frame.
 */
#ifndef PROFRING_ANALYSIS_DERIVE_PATHS_H
#define PROFRING_ANALYSIS_DERIVE_PATHS_H

#include "analysis/model/report.h"

struct path_step;

/* The paths that have come the same way so far. */
struct fork {
	/* Where they are now. */
	const struct site *site;
	struct count count;
	VEC(struct path_step) steps;
};

struct forks {
	struct fork *items;
	size_t len, room;
};

struct paths;

/* @downward: from callers to callees. A fork under @least_percent leads nowhere, unless it is alone. */
struct paths *paths_new(const struct report *report, const struct histogram *histogram,
			bool downward, double least_percent);
/* For another thread to follow paths at the same time. @paths outlives it. */
struct paths *paths_share(const struct paths *paths);
void paths_free(struct paths *paths);

/* Turns to the row with index @row, and gives the first frames of its paths, heaviest first. */
void paths_start(struct paths *paths, u32 row, struct forks *forks);

/* The frames that follow @from, heaviest first. Paths that end there are in none of them. */
void paths_follow(struct paths *paths, const struct fork *from, struct forks *forks);

void forks_free(struct forks *forks);

#endif
