// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the one cause that a report leads with. The causes form a tree: each thread of a chain
 * branches by its name, by its state, and by where it waited or down the stack that it ran. The main
 * cause is the deepest node that holds half of the difference under the heaviest first branch.
 */
#include "analysis/why/explain.h"

enum branch_kind {
	BY_THREAD,
	BY_STATE,
	BY_WAIT,
	BY_FRAME,
	BY_REASON,
	BY_END
};

struct branch_node {
	struct {
		u32 parent, kind;
		/* A pooled string, or a number. */
		u64 word;
	} key;
	double slow, other;
	/* The heaviest part below it; and which step of that part's chain, and which frame, it stands for. */
	double heaviest;
	u32 cause, step, frame;
};

struct tree {
	TABLE(struct branch_node) nodes;
	/* The part that is being added, and the node that it has reached. */
	struct why_cause adding;
	u32 cause, at;
};

static double difference(const struct branch_node *node)
{
	return node->slow - node->other;
}

static void descend(struct tree *tree, enum branch_kind kind, u64 word, size_t step, size_t frame)
{
	struct branch_node sought = { .key = { tree->at, kind, word } };
	struct branch_node *node = table_add(&tree->nodes, &sought.key);

	node->slow += tree->adding.slow;
	node->other += tree->adding.other;
	if (tree->adding.slow > node->heaviest) {
		node->heaviest = tree->adding.slow;
		node->cause = tree->cause;
		node->step = step;
		node->frame = frame;
	}
	tree->at = table_index(&tree->nodes, node);
}

static void add_chain(struct tree *tree)
{
	const struct why_cause *cause = &tree->adding;

	tree->at = NO_INDEX;
	for (size_t i = 0; i < cause->chain.len; i++) {
		const struct why_step *step = &cause->chain.items[i];
		const struct place *place = step->place;

		if (i || cause->end == END_MEANWHILE)
			descend(tree, BY_THREAD, (uintptr_t)place->comm, i, 0);
		/* A thread blocks in few places, and each is a cause of its own. */
		if (step->state == STATE_BLOCKED)
			descend(tree, BY_WAIT,
				(uintptr_t)place->sym ^ hash_mix(0, (uintptr_t)place->reason), i,
				0);
		else
			descend(tree, BY_STATE, step->state, i, 0);
		for (size_t frame = place->depth; step->state == STATE_RUNNING && frame--;)
			descend(tree, BY_FRAME, (uintptr_t)place->stack[frame], i, frame);
		if (step->state == STATE_RUNNING)
			descend(tree, BY_REASON, (uintptr_t)place->reason, i, 0);
	}
	descend(tree, BY_END, cause->end, cause->chain.len - 1, 0);
}

static void add_sum(struct tree *tree, const struct critical_paths *paths,
		    const struct span_sum *sum, bool slow)
{
	vec_for_each(part, &sum->parts) {
		const struct cause *cause = &paths->causes.items[part->cause];
		double each = (double)part->amount / (double)sum->count;

		if (cause->key.kind == CAUSE_RECORDS || !part->amount)
			continue;
		tree->cause = part->cause;
		tree->adding.slow = slow ? each : 0;
		tree->adding.other = slow ? 0 : each;
		tree->adding.end = cause_ending(cause);
		tree->adding.chain.len = 0;
		chain_add_links(&tree->adding, paths, cause->key.link);
		add_chain(tree);
	}
}

/* A node's children come after it. */
static const struct branch_node *heaviest_child(const struct tree *tree, u32 parent)
{
	const struct branch_node *best = NULL;

	for (u32 i = parent + 1; i < tree->nodes.len; i++) {
		const struct branch_node *node = &tree->nodes.items[i];

		if (node->key.parent == parent && difference(node) > (best ? difference(best) : 0))
			best = node;
	}
	return best;
}

/* Cuts the chain of @node's heaviest part to what @node stands for. */
static void describe(struct explanation *explanation, const struct critical_paths *paths,
		     const struct branch_node *node)
{
	const struct cause *cause = &paths->causes.items[node->cause];
	const struct kept_stack *stack = &paths->history.stacks.kept.items[cause->key.stack];
	struct why_cause *main = &explanation->main;
	struct why_step *last;
	struct place place;

	*main = (struct why_cause){ .slow = node->slow,
				    .other = node->other,
				    .end = cause_ending(cause) };
	chain_add_links(main, paths, cause->key.link);
	/* A stack with no event stands for all the threads of a name. */
	if (main->chain.len == node->step + 1 && stack->event && explanation->nr_slow == 1)
		main->tid = stack->tid;
	main->chain.len = node->step + 1;
	if (node->key.kind == BY_END)
		return;
	if (main->end != END_MEANWHILE)
		main->end = node->key.kind == BY_FRAME ? END_CALLEES : END_SEVERAL;
	last = vec_last(&main->chain);
	if (node->key.kind == BY_WAIT || node->key.kind == BY_REASON)
		return;
	place = (struct place){ .comm = last->place->comm };
	if (node->key.kind == BY_FRAME) {
		place.stack = last->place->stack + node->frame;
		place.depth = last->place->depth - node->frame;
		place.sym = *place.stack;
	}
	last->state = node->key.kind == BY_THREAD ? STATE_NONE : last->state;
	last->place = explanation->main_place = xmemdup(&place, sizeof(place));
}

void explanation_find_main(struct explanation *explanation, const struct critical_paths *paths,
			   const struct span_sum *slow, const struct span_sum *other)
{
	const struct branch_node *node, *first, *child;
	struct tree tree = {};

	add_sum(&tree, paths, slow, true);
	add_sum(&tree, paths, other, false);
	node = first = heaviest_child(&tree, NO_INDEX);
	while (node && (child = heaviest_child(&tree, table_index(&tree.nodes, node))) &&
	       2 * difference(child) >= difference(first))
		node = child;
	if (node)
		describe(explanation, paths, node);
	table_free(&tree.nodes);
	vec_free(&tree.adding.chain);
}
