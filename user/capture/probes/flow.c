// SPDX-License-Identifier: GPL-2.0
/* Making a function's edges, and finding its loops by a depth-first search. */
#include "capture/probes/flow.h"

#include "base/search.h"

/* Damaged debug information may give a function any number of ranges. */
#define MAX_INSTRUCTIONS (1 << 24)

struct edges {
	struct edge *items;
	size_t len, room;
};

u32 flow_index(const struct flow *flow, u64 addr)
{
	return count_leading(i, flow->code.len, flow->code.items[i].addr < addr);
}

static void add_edge(const struct flow *flow, struct edges *edges, u32 from, u64 addr)
{
	const struct instruction *to = instruction_at(&flow->code, addr);

	if (to)
		vec_push(edges, { .from = from, .to = to - flow->code.items });
}

/* The code behind a call that never returns is another path's. */
static bool goes_on(const struct code_reader *reader, const struct instruction *insn)
{
	return insn->kind == INSN_CALL && insn->target && reader->returns ?
		       reader->returns(reader->context, insn->target) :
		       falls_through(insn);
}

/* Padding that nothing leads to has no edges, so that it does not hide a root behind it. */
static void list_edges(struct flow *flow, const struct code_reader *reader, struct edges *edges)
{
	const struct instruction *code = flow->code.items;
	bool *jumped_to = xcalloc(flow->code.len, sizeof(*jumped_to));
	bool falls = false;

	vec_for_each(insn, &flow->code) {
		if (goes_to_target(insn) && instruction_at(&flow->code, insn->target))
			jumped_to[flow_index(flow, insn->target)] = true;
	}
	for (u32 i = 0; i < flow->code.len; i++) {
		bool led_to = falls || jumped_to[i];
		u64 next = code[i].addr + code[i].size;

		flow->nodes[i].root = i == flow->entry || (!led_to && code[i].kind != INSN_NOP);
		falls = (led_to || flow->nodes[i].root) && i + 1 < flow->code.len &&
			code[i + 1].addr == next && goes_on(reader, &code[i]);
		if (falls)
			add_edge(flow, edges, i, next);
		if (goes_to_target(&code[i]) && !(falls && code[i].target == next))
			add_edge(flow, edges, i, code[i].target);
	}
	free(jumped_to);
}

enum visit {
	UNSEEN,
	ON_PATH,
	DONE,
};

struct step {
	u32 node;
	const struct edge *next;
};

static void search_from(struct flow *flow, u32 start, u8 *visits)
{
	VEC(struct step) path = {};

	if (visits[start] == UNSEEN)
		vec_push(&path, { start, flow->nodes[start].out.start });
	while (path.len) {
		struct step *step = vec_last(&path);
		struct edge *edge = (struct edge *)step->next++;

		visits[step->node] = edge == flow->nodes[step->node].out.end ? DONE : ON_PATH;
		if (visits[step->node] == DONE)
			path.len--;
		else if (visits[edge->to] == UNSEEN)
			vec_push(&path, { edge->to, flow->nodes[edge->to].out.start });
		else
			edge->back = visits[edge->to] == ON_PATH;
	}
	vec_free(&path);
}

static void find_loops(struct flow *flow)
{
	u8 *visits = xcalloc(flow->code.len, sizeof(*visits));

	search_from(flow, flow->entry, visits);
	for (u32 i = 0; i < flow->code.len; i++) {
		if (flow->nodes[i].root)
			search_from(flow, i, visits);
	}
	/* A case of a switch may also be the head of a loop. */
	for (u32 i = 0; i < flow->code.len; i++) {
		flow->nodes[i].root |= visits[i] == UNSEEN && flow->code.items[i].kind != INSN_NOP;
		if (flow->nodes[i].root)
			search_from(flow, i, visits);
	}
	free(visits);
}

static int compare_targets(const void *left, const void *right)
{
	const struct edge *a = left, *b = right;

	return compare(a->to, b->to) ?: compare(a->from, b->from);
}

/* Gives each node its range of @edges, which are in the order of their sources or their targets. */
static void share_out(struct flow *flow, const struct edge *edges, size_t count, bool by_target)
{
	const struct edge *at = edges;

	for (u32 i = 0; i < flow->code.len; i++) {
		struct edge_range *range = by_target ? &flow->nodes[i].in : &flow->nodes[i].out;

		for (range->start = at; at < edges + count && (by_target ? at->to : at->from) == i;)
			at++;
		range->end = at;
	}
}

static int compare_addresses(const void *left, const void *right)
{
	return compare_instruction(&((const struct instruction *)left)->addr, right);
}

/* Returns the start of the first range, which is the function's entry. */
static u64 decode_ranges(struct flow *flow, const struct code_reader *reader, Dwarf_Die *function)
{
	struct instructions part = {};
	Dwarf_Addr base, start, end, entry = 0;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(function, at, &base, &start, &end)) > 0;) {
		entry = entry ?: start;
		reader->decode(reader->context, start, end, &part);
		if (part.len && flow->code.len < MAX_INSTRUCTIONS)
			vec_append(&flow->code, part.items, part.len);
	}
	vec_free(&part);
	vec_sort(&flow->code, compare_addresses);
	return entry;
}

bool flow_init(struct flow *flow, const struct code_reader *reader, Dwarf_Die *function)
{
	struct edges edges = {};
	u64 entry;

	*flow = (struct flow){};
	entry = decode_ranges(flow, reader, function);
	if (!instruction_at(&flow->code, entry))
		return false;
	flow->entry = flow_index(flow, entry);
	flow->nodes = xcalloc(flow->code.len, sizeof(*flow->nodes));
	vec_reserve(&edges, 1);
	list_edges(flow, reader, &edges);
	flow->by_source = edges.items;
	share_out(flow, flow->by_source, edges.len, false);
	find_loops(flow);
	flow->by_target = xmemdup(edges.items, edges.room * sizeof(struct edge));
	qsort(flow->by_target, edges.len, sizeof(struct edge), compare_targets);
	share_out(flow, flow->by_target, edges.len, true);
	return true;
}

void flow_free(struct flow *flow)
{
	vec_free(&flow->code);
	free(flow->nodes);
	free(flow->by_source);
	free(flow->by_target);
	*flow = (struct flow){};
}
