/* SPDX-License-Identifier: GPL-2.0 */
/* An event's call tree with its nodes merged by name: as a flame graph, and around one function. */
#ifndef PROFRING_ANALYSIS_DERIVE_CALLS_H
#define PROFRING_ANALYSIS_DERIVE_CALLS_H

#include "analysis/model/function.h"

struct call;

/* Heaviest first. */
struct calls {
	struct call *items;
	size_t len, room;
};

struct call {
	/* A function's name or a thread's. */
	const char *name;
	/* NULL for a thread, and for the root above all threads. */
	const struct site *site;
	/* A stack counts once, however often it makes the call. */
	struct count total;

	/* The rest is only for a flame graph. */
	struct call *parent;
	u32 depth;
	VEC(u32) nodes;
	struct calls callees;
};

struct neighbours {
	struct count total;
	/* A thread stands for the caller of an outermost frame. */
	struct calls callers, callees;
};

/* The whole of @histogram, which has its nodes. */
void call_init_root(struct call *root, const struct histogram *histogram);

/* Finds @call's callees at the first asking. They do not move afterwards. */
struct calls *call_callees(const struct report *report, const struct histogram *histogram,
			   struct call *call);
void call_free(struct call *call);

void neighbours_find(struct neighbours *found, const struct report *report,
		     const struct histogram *histogram, struct function_name function);
void neighbours_free(struct neighbours *found);

#endif
