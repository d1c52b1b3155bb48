/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The two files in which a JIT compiler lists its code, read as they grow: perf-PID.map, with lines
 * of "START SIZE name", and jit-PID.dump, which also has times, lines and unwind tables.
 */
#ifndef PROFRING_RESOLVE_OBJECTS_JIT_FILE_H
#define PROFRING_RESOLVE_OBJECTS_JIT_FILE_H

#include <sys/types.h>

#include "resolve/objects/jit-table.h"

/* How far a file has been read. A zeroed struct jit_position is at the start. */
struct jit_position {
	off_t offset;
	/* The number of the last function. */
	u64 number;
};

/* Adds the lines before @end. A last one with no newline is added only if the file is @whole. */
void jit_map_read(int fd, off_t end, bool whole, struct jit_position *at, struct jit_table *table);

/*
 * Adds the functions whose records end before @end, with their times if the recording is
 * @monotonic and the file is too. False if it is no jitdump.
 */
bool jitdump_read(int fd, off_t end, bool monotonic, struct jit_position *at,
		  struct jit_table *table);

#endif
