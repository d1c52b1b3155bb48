// SPDX-License-Identifier: GPL-2.0
#include "capture/probes/shared-tails.h"

/* The moves that set up the shared code's registers are fewer than this. */
#define MAX_STEPS 16

/* A compiler cannot fold such an instruction away, as it can a sum or a load. */
static bool has_effect(const struct instruction *insn)
{
	return insn->stores || insn->kind == INSN_CALL;
}

/* The address of the join or the branch's target from which control runs straight to @at. */
static u64 block_start(const struct flow *flow, u32 at)
{
	for (int steps = 0;
	     steps < MAX_STEPS && count_edges(flow->nodes[at].in) == 1 &&
	     flow->nodes[at].in.start->from + 1 == at && flow->code.items[at - 1].kind <= INSN_NOP;
	     steps++)
		at--;
	return flow->code.items[at].addr;
}

/* Returns whether @call has any. The shared code may be said to be of any of the calls. */
static bool note_effects(struct shared_tails *tails, const struct flow *flow, struct instance *call)
{
	Dwarf_Addr base, start, end;
	bool found = false;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(&call->die, at, &base, &start, &end)) > 0;) {
		u32 i = flow_index(flow, start), last = flow_index(flow, end);
		struct mark_key block = { .name = call->name };

		while (i < last && !has_effect(&flow->code.items[i]))
			i++;
		if (i >= last)
			continue;
		found = true;
		block.addr = block_start(flow, i);
		table_add(&tails->marks, &block)->has_effect = true;
	}
	return found;
}

void shared_tails_note(struct shared_tails *tails, const struct flow *flow, struct instance *call)
{
	struct mark_key mark = { call->addr, call->name };
	bool effect = note_effects(tails, flow, call);
	struct marks_at *marks = table_add(&tails->marks, &mark);
	u32 at = flow_index(flow, call->addr);

	marks->has_effect |= effect;
	marks->calls++;
	for (int steps = 0; at < flow->code.len && steps < MAX_STEPS; steps++) {
		const struct flow_node *node = &flow->nodes[at];

		if (count_edges(node->in) > 1 && (steps || !effect))
			vec_push(&tails->ways, { mark,
						 { flow->code.items[at].addr, call->name },
						 call->die.addr });
		if (count_edges(node->out) != 1 || has_effect(&flow->code.items[at]))
			return;
		at = node->out.start->to;
	}
}

static struct marks_at *marks_of(struct shared_tails *tails, const struct instance *call)
{
	struct mark_key mark = { call->start, call->name };

	return table_find(&tails->marks, &mark);
}

void shared_tails_settle(struct shared_tails *tails, struct instances *found)
{
	const void *settled = NULL;
	size_t kept = 0;

	vec_for_each(way, &tails->ways) {
		struct marks_at *join = table_find(&tails->marks, &way->join);

		if (!join || !join->has_effect ||
		    join->calls <= (way->mark.addr == way->join.addr) || way->die == settled)
			continue;
		settled = way->die;
		join->shared = true;
		table_find(&tails->marks, &way->mark)->repeated++;
	}
	vec_for_each(call, found) {
		struct marks_at *marks = marks_of(tails, call);

		if (marks)
			marks->count = max(marks->count, call->earlier + 1);
	}
	vec_for_each(call, found) {
		const struct marks_at *marks = marks_of(tails, call);

		/* The parameters are described for only one of the paths. */
		call->moved |= marks && marks->shared;
		if (!marks || call->earlier + marks->repeated < marks->count ||
		    (marks->shared && !call->earlier))
			found->items[kept++] = *call;
	}
	found->len = kept;
	table_free(&tails->marks);
	vec_free(&tails->ways);
}
