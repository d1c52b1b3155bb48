/* SPDX-License-Identifier: GPL-2.0 */
/* The ways in which control passes between the instructions of one function. */
#ifndef PROFRING_CAPTURE_PROBES_FLOW_H
#define PROFRING_CAPTURE_PROBES_FLOW_H

#include <elfutils/libdw.h>

#include "capture/probes/instructions.h"

/* The code of a program or of the kernel, at the addresses that its debug information has. */
struct code_reader {
	/* Replaces the contents of @code. False if it has only the first part of the range. */
	bool (*decode)(void *context, u64 start, u64 end, struct instructions *code);
	/* Whether a call of @start may return. With NULL, each is taken to. */
	bool (*returns)(void *context, u64 start);
	void *context;
};

struct edge {
	/* Indexes of instructions. */
	u32 from, to;
	/* It closes a loop. */
	bool back;
};

struct edge_range {
	const struct edge *start, *end;
};

#define for_each_edge(each, range) \
	for (const struct edge *each = (range).start; each < (range).end; each++)

static inline size_t count_edges(struct edge_range range)
{
	return range.end - range.start;
}

struct flow_node {
	struct edge_range in, out;
	/* No instruction leads here: the function's entry, a case of a switch or a landing pad. */
	bool root;
};

struct flow {
	/* By address, with the function's cold parts. */
	struct instructions code;
	/* One for each instruction. */
	struct flow_node *nodes;
	struct edge *by_source, *by_target;
	u32 entry;
};

/* False if the code of @function cannot be read. The caller frees @flow in either case. */
bool flow_init(struct flow *flow, const struct code_reader *reader, Dwarf_Die *function);
void flow_free(struct flow *flow);

/* The index of the first instruction that starts at @addr or later. */
u32 flow_index(const struct flow *flow, u64 addr);

#endif
