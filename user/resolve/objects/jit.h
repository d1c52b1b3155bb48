/* SPDX-License-Identifier: GPL-2.0 */
/*
 * perf-PID.map, in which a JIT compiler lists its code as lines of "START SIZE name".
 *
 * The lines carry no time, so where an address is reused the last one wins. A recorder does better
 * by watching the map grow: when a line covers older code it writes a mapping of its own, whose
 * inode is the number of that line. Such a mapping is a *generation* of the process's JIT object.
 */
#ifndef PROFRING_RESOLVE_OBJECTS_JIT_H
#define PROFRING_RESOLVE_OBJECTS_JIT_H

#include <sys/types.h>

#include "resolve/elf/list.h"

/* Adds to @list. Lines of another form are skipped, and do not count. */
void jit_map_parse(const char *text, size_t size, struct symbol_list *list);

/* The start of a line. */
struct jit_position {
	off_t offset;
	u64 lines;
};

/*
 * Adds the lines from @at up to @end. A last one with no newline is added, but @at stays before it.
 */
void jit_map_read(int fd, struct jit_position *at, off_t end, struct symbol_list *list);

struct jit_line {
	u64 start;
	/* The furthest end of this line and of those that start before it. */
	u64 reach;
	u32 index;
};

/* Every line of a map, those that were covered too. A zeroed one is empty. */
struct jit_history {
	VEC(struct jit_line) lines;
};

void jit_history_build(struct jit_history *history, const struct symbol_list *list);

/* The last of the first @known lines to cover @addr, or else the first of the others. */
const struct symbol *jit_history_find(const struct jit_history *history,
				      const struct symbol_list *list, u64 addr, u64 known);

#endif
