// SPDX-License-Identifier: GPL-2.0
/* Following a function's flow, to tell the edges within an inlined call from those before it. */
#include "capture/probes/entrances.h"

#include "capture/probes/conditions.h"
#include "capture/probes/lines.h"
#include "capture/probes/types.h"

/* How many joins before a call are searched for the ways that have not been in the call. */
#define MAX_JOINS 64

/* What the line table says of an instruction. */
enum {
	/* Without this, it may be of any function. */
	HAS_LINE = 1 << 0,
	/* Nothing shows that it was moved away from its statement, which gcc leaves behind. */
	IN_PLACE = 1 << 1,
};

/* What an instruction is to the call. */
enum {
	OWN = 1 << 0,
	/* It runs only during a call. */
	PROOF = 1 << 1,
	MARK = 1 << 2,
	/* Control can come here before a call, and during one. */
	BEFORE = 1 << 3,
	DURING = 1 << 4,
	/* Control can come here before a call, but after some instruction of it. */
	BEGUN = 1 << 5,
	/* The loops that close here have been looked at, and one of them is the caller's or the call's. */
	LOOKED_AT = 1 << 6,
	HEADS_CALLERS_LOOP = 1 << 7,
	HEADS_OWN_LOOP = 1 << 8,
	/* The loop that it closes is the caller's. */
	CLOSES_CALLERS_LOOP = 1 << 9,
	SEEN = 1 << 10,
};

struct indexes {
	u32 *items;
	size_t len, room;
};

struct walk {
	const struct instruction *code;
	const struct flow_node *nodes;
	const u8 *lines;
	u32 count;
	/* The call has no mark, but a branch or a call. */
	bool any_stays;
	u16 *flags;
	struct entrances *entrances;
};

/*
 * gcc repeats the last position at a label, for an instruction that has none. That tells nothing if
 * control does not come from there.
 */
static bool is_left_over(const struct flow *flow, const struct rows *rows, const struct row *row)
{
	u32 at = flow_index(flow, row->start);

	if (row->statement || row == rows->items || row[-1].start == row->start ||
	    !positions_equal(&row[-1].position, &row->position) || at == flow->code.len)
		return false;
	for_each_edge(edge, flow->nodes[at].in) {
		if (edge->from + 1 == at)
			return false;
	}
	return !flow->nodes[at].root;
}

/* Whether a statement of the same line starts at the address of @row. */
static bool starts_statement(const struct rows *rows, const struct row *row)
{
	for (const struct row *each = row; each >= rows->items && each->start == row->start;
	     each--) {
		if (each->statement && each->position.file == row->position.file &&
		    each->position.line == row->position.line)
			return true;
	}
	return false;
}

void caller_init(struct caller *caller, const struct code_reader *reader, Dwarf_Die *function,
		 Dwarf_Die *unit)
{
	const struct flow *flow = &caller->flow;
	bool gcc = is_from_gcc(function);
	Dwarf_Addr base, start, end;
	struct rows rows = {};

	caller->lines = NULL;
	if (!flow_init(&caller->flow, reader, function))
		return;
	caller->lines = xcalloc(flow->code.len, sizeof(*caller->lines));
	for (ptrdiff_t at = 0; (at = dwarf_ranges(function, at, &base, &start, &end)) > 0;)
		rows_read(&rows, unit, start, end);
	vec_for_each(row, &rows) {
		u8 line = HAS_LINE;

		if (row->start == row->end || (gcc && is_left_over(flow, &rows, row)))
			continue;
		line |= !gcc || starts_statement(&rows, row) ? IN_PLACE : 0;
		for (u32 i = flow_index(flow, row->start);
		     i < flow->code.len && flow->code.items[i].addr < row->end; i++)
			caller->lines[i] = flow->code.items[i].kind != INSN_NOP ? line : 0;
	}
	vec_free(&rows);
}

void caller_free(struct caller *caller)
{
	flow_free(&caller->flow);
	free(caller->lines);
	caller->lines = NULL;
}

static bool is_own(const struct walk *walk, u32 at)
{
	return walk->flags[at] & OWN && walk->lines[at];
}

/* Whether no compiler would move the instruction to a path that lacked it. */
static bool stays(const struct walk *walk, u32 at)
{
	enum instruction_kind kind = walk->code[at].kind;

	return walk->lines[at] &&
	       (kind == INSN_CALL || kind == INSN_BRANCH || kind == INSN_INDIRECT_JUMP);
}

static bool is_callers_stay(const struct walk *walk, u32 at)
{
	return !(walk->flags[at] & OWN) && stays(walk, at);
}

static bool is_of_call(const struct walk *walk, u32 at)
{
	return is_own(walk, at) || walk->flags[at] & MARK;
}

/* What a search backwards through a loop has come to. */
enum {
	MET_HEAD = 1 << 0,
	MET_STOP = 1 << 1,
};

/* Searches the loop that @back closes, and goes past no instruction that @stops. */
static u32 search_loop(struct walk *walk, const struct edge *back,
		       bool (*stops)(const struct walk *walk, u32 at))
{
	struct indexes met = {};
	u32 found = 0;

	vec_push(&met, back->from);
	walk->flags[back->from] |= SEEN;
	for (size_t i = 0; i < met.len; i++) {
		u32 at = met.items[i];
		u32 end = stops(walk, at) ? MET_STOP : at == back->to ? MET_HEAD : 0;

		found |= end;
		if (end)
			continue;
		for_each_edge(edge, walk->nodes[at].in) {
			if (!(walk->flags[edge->from] & SEEN))
				vec_push(&met, edge->from);
			walk->flags[edge->from] |= SEEN;
		}
	}
	vec_for_each(at, &met)
		walk->flags[*at] &= ~SEEN;
	vec_free(&met);
	return found;
}

/*
 * Whether some way round the loop that @back closes has no branch or call of the caller. A mark
 * counts each turn unless no way has.
 */
static bool is_own_loop(struct walk *walk, const struct edge *back)
{
	u32 found = search_loop(walk, back, is_callers_stay);

	return walk->flags[back->to] & MARK ? found == MET_HEAD : found & MET_HEAD;
}

/* Returns the flags of the instruction @at, with those that tell of its loops. */
static u16 with_loops(struct walk *walk, u32 at)
{
	if (walk->flags[at] & LOOKED_AT)
		return walk->flags[at];
	for_each_edge(edge, walk->nodes[at].in) {
		if (edge->back && is_own_loop(walk, edge)) {
			walk->flags[at] |= HEADS_OWN_LOOP;
		} else if (edge->back && search_loop(walk, edge, is_of_call) & MET_STOP) {
			walk->flags[at] |= HEADS_CALLERS_LOOP;
			walk->flags[edge->from] |= CLOSES_CALLERS_LOOP;
		}
	}
	return walk->flags[at] |= LOOKED_AT;
}

/* Whether no call is under way after @edge. */
static bool ends_call(struct walk *walk, const struct edge *edge)
{
	u16 to;

	if (walk->any_stays)
		return is_callers_stay(walk, edge->from);
	to = with_loops(walk, edge->to);
	/* A turn of the caller's loop that was peeled off or unrolled has had a call of its own. */
	return edge->back ?
		       to & HEADS_CALLERS_LOOP && walk->flags[edge->from] & CLOSES_CALLERS_LOOP :
		       to & (HEADS_CALLERS_LOOP | MARK);
}

/* Which of BEFORE, BEGUN and DURING can hold on @edge. */
static u16 state_on(struct walk *walk, const struct edge *edge)
{
	u16 to = walk->flags[edge->to], from = walk->flags[edge->from];

	if (ends_call(walk, edge))
		return BEFORE;
	if (from & PROOF || (edge->back && to & MARK))
		return DURING;
	return (from & (BEFORE | BEGUN | DURING)) |
	       (from & BEFORE && is_own(walk, edge->from) ? BEGUN : 0);
}

/* A root within the call is a case of its own switch or its cleanup, unless the call starts there. */
static void spread_states(struct walk *walk, u32 entry)
{
	struct indexes pending = {};
	bool begun = false;

	for (u32 at = 0; at < walk->count; at++) {
		if (walk->nodes[at].root) {
			walk->flags[at] |=
				begun && walk->flags[at] & OWN && at != entry ? DURING : BEFORE;
			vec_push(&pending, at);
		}
		begun |= is_own(walk, at);
	}
	while (pending.len) {
		u32 at = pending.items[--pending.len];

		for_each_edge(edge, walk->nodes[at].out) {
			u16 state = state_on(walk, edge);

			if (state & ~walk->flags[edge->to])
				vec_push(&pending, edge->to);
			walk->flags[edge->to] |= state;
		}
	}
	vec_free(&pending);
}

/* The call's first instruction in the block that leads up to @at, or else @at. */
static u32 first_of_block(const struct walk *walk, u32 at)
{
	u32 first = at;

	while (count_edges(walk->nodes[at].in) == 1 && !walk->nodes[at].root &&
	       walk->nodes[at].in.start->from + 1 == at && walk->code[at - 1].kind <= INSN_NOP) {
		if (is_own(walk, --at))
			first = at;
	}
	return first;
}

static void find_proofs(struct walk *walk, bool sums_count)
{
	bool any_stays = false, any_in_place = false;

	for (u32 at = 0; at < walk->count; at++) {
		any_stays |= is_own(walk, at) && stays(walk, at);
		any_in_place |=
			is_own(walk, at) && (walk->lines[at] & IN_PLACE || walk->code[at].stores);
	}
	walk->any_stays = any_stays;
	for (u32 at = 0; at < walk->count && (any_stays || (sums_count && any_in_place)); at++) {
		if (is_own(walk, at) && (!any_stays || stays(walk, at)))
			walk->flags[any_stays ? first_of_block(walk, at) : at] |= PROOF;
	}
}

static void add_start(struct walk *walk, u32 at)
{
	vec_push(walk->entrances, { .addr = walk->code[at].addr,
				    .start = walk->code[at].addr,
				    .moved = (walk->flags[at] & (BEGUN | MARK)) == BEGUN });
}

/* Counts the passages of @edge, which lead on to @start. */
static void add_edge(struct walk *walk, const struct edge *edge, u32 start)
{
	struct entrance entrance = { .start = walk->code[start].addr, .moved = edge->to != start };
	const struct instruction *from = &walk->code[edge->from];
	u32 first = first_of_block(walk, edge->from);

	/* The kernel refuses the long nops that pad the way to a loop. */
	while (from->unfit && count_edges(walk->nodes[edge->from].in) == 1 && !edge->back) {
		entrance.moved |= from->kind != INSN_NOP;
		edge = walk->nodes[edge->from].in.start;
		from = &walk->code[edge->from];
	}
	entrance.addr = from->addr;
	if (count_edges(walk->nodes[edge->from].out) > 1) {
		if (!from->condition)
			return;
		entrance.condition = walk->code[edge->to].addr == from->target ?
					     from->condition :
					     condition_negate(from->condition);
	} else if (is_own(walk, first) && !(walk->flags[start] & MARK) &&
		   (walk->flags[first] & (BEFORE | DURING | PROOF)) == BEFORE) {
		return add_start(walk, first);
	}
	entrance.moved |=
		from->kind == INSN_PLAIN || from->kind == INSN_CALL || state_on(walk, edge) & BEGUN;
	vec_push(walk->entrances, entrance);
}

/* Counts the ways to @at, and so on to @start, on which no call is under way. */
// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_JOINS
static void add_ways_before(struct walk *walk, u32 at, u32 start, int joins)
{
	for_each_edge(edge, walk->nodes[at].in) {
		u16 state = state_on(walk, edge) & (BEFORE | DURING);

		if (state == BEFORE)
			add_edge(walk, edge, start);
		else if (state & BEFORE && count_edges(walk->nodes[edge->from].out) == 1 &&
			 !(edge->back && walk->flags[start] & MARK) && joins)
			add_ways_before(walk, edge->from, start, joins - 1);
	}
}

static void add_entrances(struct walk *walk, u32 at)
{
	u16 flags = with_loops(walk, at);
	size_t before = walk->entrances->len;
	u32 padding = 0;

	if (flags & MARK ? flags & HEADS_OWN_LOOP : flags & DURING)
		add_ways_before(walk, at, at, MAX_JOINS);
	/* A switch's jump, or the start of the function, is a way in that cannot be probed apart. */
	if (walk->entrances->len == before) {
		add_start(walk, at);
		vec_last(walk->entrances)->moved |= flags & (HEADS_OWN_LOOP | DURING);
	}
	for (u32 i = at; i && walk->code[i - 1].kind == INSN_NOP; i--)
		padding += walk->code[i - 1].size;
	while (before < walk->entrances->len)
		walk->entrances->items[before++].padding = padding;
}

void entrances_find(struct entrances *entrances, const struct caller *caller, Dwarf_Die *call,
		    const struct addresses *marks, bool marked_elsewhere)
{
	const struct flow *flow = &caller->flow;
	struct walk walk = { .code = flow->code.items,
			     .nodes = flow->nodes,
			     .lines = caller->lines,
			     .count = flow->code.len,
			     .flags = xcalloc(flow->code.len, sizeof(*walk.flags)),
			     .entrances = entrances };
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(call, at, &base, &start, &end)) > 0;) {
		for (u32 i = flow_index(flow, start); i < walk.count && walk.code[i].addr < end;
		     i++)
			walk.flags[i] |= OWN;
	}
	vec_for_each(mark, marks) {
		if (instruction_at(&flow->code, *mark))
			walk.flags[flow_index(flow, *mark)] |= MARK;
	}
	if (!marks->len) {
		find_proofs(&walk, !marked_elsewhere);
		spread_states(&walk, flow->entry);
	}
	for (u32 at = 0; at < walk.count; at++) {
		if (walk.flags[at] & MARK || (walk.flags[at] & PROOF && walk.flags[at] & BEFORE))
			add_entrances(&walk, at);
	}
	free(walk.flags);
}
