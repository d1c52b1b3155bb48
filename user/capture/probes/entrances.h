/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where control enters an inlined call, so that each call passes one entrance.
 *
 * gcc marks where a call starts, but that instruction may also be the head of the call's own loop.
 * Other compilers only say which instructions are the call's. The lowest will not do, as that may be
 * a rare branch, and the compiler may have copied the call's start for several ways into it.
 *
 * A compiler may run a sum or a load of the call ahead of time, but no branch or call. So the first
 * block on a path that has one of those begins a call, and one of the caller's ends it. A call that
 * has none begins again only with a turn of a loop around it.
 */
#ifndef PROFRING_CAPTURE_PROBES_ENTRANCES_H
#define PROFRING_CAPTURE_PROBES_ENTRANCES_H

#include "capture/probes/flow.h"
#include "capture/probes/program.h"

/* A function into which calls have been inlined. */
struct caller {
	struct flow flow;
	/* For each instruction, what the line table says of it. */
	u8 *lines;
};

/* @unit has the line table. If the code cannot be read, @lines is NULL, and @caller is still to be freed. */
void caller_init(struct caller *caller, const struct code_reader *reader, Dwarf_Die *function,
		 Dwarf_Die *unit);
void caller_free(struct caller *caller);

struct entrance {
	/* The instruction to probe. If that is a branch to the call, @condition says which of its ways. */
	u64 addr;
	u32 condition;
	/* The instruction of the call that this leads to. */
	u64 start;
	/* The bytes of padding before that. */
	u32 padding;
	/* At @addr, the parameters may not be as they are said to be at @start, or may have changed. */
	bool moved;
};

struct entrances {
	struct entrance *items;
	size_t len, room;
};

/*
 * Adds the entrances of @call in order: one or more for each of gcc's @marks, if there are any. If it
 * has none but is @marked_elsewhere, mere sums and loads are what gcc has run ahead of that call.
 */
void entrances_find(struct entrances *entrances, const struct caller *caller, Dwarf_Die *call,
		    const struct addresses *marks, bool marked_elsewhere);

#endif
