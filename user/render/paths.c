// SPDX-License-Identifier: GPL-2.0
#include "render/paths.h"

struct path_step {
	u32 node;
	/* Going down: whether it stands for the row's own samples below @node, or for the rest. */
	bool own;
	struct count count;
};

struct paths {
	const struct report *report;
	const struct node *nodes;
	u32 nr_nodes;
	bool downward;
	/* Row r has the nodes by_row[row_start[r]] up to by_row[row_start[r + 1]], in order. */
	u32 *by_row, *row_start;
	/* For each site, the first of its name; and for that, its fork's index + 1, or 0. */
	u32 *first_of_name, *fork_of;

	/* The present row's nodes, and the sum of its own samples before each and after the last. */
	const u32 *mine;
	u32 nr_mine;
	VEC(struct count) own_before;
};

static struct count plus(struct count a, struct count b)
{
	return (struct count){ a.samples + b.samples, a.period + b.period };
}

static struct count minus(struct count a, struct count b)
{
	return (struct count){ a.samples - b.samples, a.period - b.period };
}

static void index_rows(struct paths *paths, size_t nr_rows)
{
	u32 *start = xcalloc(nr_rows + 2, sizeof(u32));

	for (u32 i = 0; i < paths->nr_nodes; i++)
		if (paths->nodes[i].row != NO_INDEX)
			start[paths->nodes[i].row + 2]++;
	for (size_t row = 2; row < nr_rows + 2; row++)
		start[row] += start[row - 1];
	paths->by_row = xcalloc(paths->nr_nodes + 1, sizeof(u32));
	for (u32 i = 0; i < paths->nr_nodes; i++)
		if (paths->nodes[i].row != NO_INDEX)
			paths->by_row[start[paths->nodes[i].row + 1]++] = i;
	paths->row_start = start;
}

struct paths *paths_new(const struct report *report, const struct histogram *histogram,
			bool downward)
{
	const struct site *sites = report->sites.items;
	struct paths *paths = xcalloc(1, sizeof(*paths));

	paths->report = report;
	paths->nodes = histogram->nodes.items;
	paths->nr_nodes = histogram->nodes.len;
	paths->downward = downward;
	index_rows(paths, histogram->rows.len);
	paths->fork_of = xcalloc(report->sites.len + 1, sizeof(u32));
	paths->first_of_name = xcalloc(report->sites.len + 1, sizeof(u32));
	for (u32 i = 1; i < report->sites.len; i++) {
		bool same = !strcmp(sites[i].sym, sites[i - 1].sym);

		paths->first_of_name[i] = same ? paths->first_of_name[i - 1] : i;
	}
	return paths;
}

void paths_free(struct paths *paths)
{
	free(paths->by_row);
	free(paths->row_start);
	free(paths->first_of_name);
	free(paths->fork_of);
	vec_free(&paths->own_before);
	free(paths);
}

void forks_free(struct forks *forks)
{
	vec_for_each(fork, forks)
		vec_free(&fork->steps);
	vec_free(forks);
}

static void add_step(struct paths *paths, struct forks *forks, struct path_step step)
{
	u32 site = paths->first_of_name[paths->nodes[step.node].what];
	struct path_step *last;
	struct fork *fork;

	if (!step.count.samples)
		return;
	if (!paths->fork_of[site]) {
		vec_push(forks, (struct fork){ .site = &paths->report->sites.items[site] });
		paths->fork_of[site] = forks->len;
	}
	fork = &forks->items[paths->fork_of[site] - 1];
	fork->count = plus(fork->count, step.count);
	last = fork->steps.len ? vec_last(&fork->steps) : NULL;
	if (last && last->node == step.node && last->own == step.own)
		last->count = plus(last->count, step.count);
	else
		vec_push(&fork->steps, step);
}

static int heaviest_first(const void *left, const void *right)
{
	const struct fork *a = left, *b = right;

	return compare(b->count.period, a->count.period) ?: compare(a->site, b->site);
}

static void finish(struct paths *paths, struct forks *forks)
{
	vec_for_each(fork, forks)
		paths->fork_of[fork->site - paths->report->sites.items] = 0;
	vec_sort(forks, heaviest_first);
}

static struct count own_before(const struct paths *paths, u32 node)
{
	u32 low = 0, high = paths->nr_mine;

	while (low < high) {
		u32 middle = low + (high - low) / 2;

		if (paths->mine[middle] < node)
			low = middle + 1;
		else
			high = middle;
	}
	return paths->own_before.items[low];
}

static void step_down_to(struct paths *paths, struct forks *forks, u32 node, bool own)
{
	const struct node *to = &paths->nodes[node];
	struct count count = minus(own_before(paths, to->end), own_before(paths, node));

	add_step(paths, forks,
		 (struct path_step){ node, own, own ? count : minus(to->total, count) });
}

static void step_down_from(struct paths *paths, struct forks *forks, u32 node, bool own)
{
	for (u32 child = node + 1; child < paths->nodes[node].end; child = paths->nodes[child].end)
		step_down_to(paths, forks, child, own);
}

static void start_down(struct paths *paths, struct forks *forks)
{
	struct count sum = {};
	u32 covered = 0;

	paths->own_before.len = 0;
	vec_push(&paths->own_before, sum);
	for (u32 i = 0; i < paths->nr_mine; i++) {
		sum = plus(sum, paths->nodes[paths->mine[i]].self);
		vec_push(&paths->own_before, sum);
	}
	for (u32 root = 0; sum.samples && root < paths->nr_nodes; root = paths->nodes[root].end)
		step_down_from(paths, forks, root, true);
	if (paths->report->mode != MODE_CUMULATIVE)
		return;
	for (u32 i = 0; i < paths->nr_mine; i++) {
		if (paths->mine[i] < covered)
			continue;
		step_down_to(paths, forks, paths->mine[i], false);
		covered = paths->nodes[paths->mine[i]].end;
	}
}

/* A sample sets out from the innermost of its frames that are in the row. */
static void start_up(struct paths *paths, struct forks *forks)
{
	bool cumulative = paths->report->mode == MODE_CUMULATIVE;
	VEC(const struct node *) later = {};

	for (u32 i = paths->nr_mine; i--;) {
		const struct node *node = &paths->nodes[paths->mine[i]];
		struct count count = node->total;

		while (later.len && *vec_last(&later) < paths->nodes + node->end)
			count = minus(count, later.items[--later.len]->total);
		vec_push(&later, node);
		add_step(paths, forks,
			 (struct path_step){ paths->mine[i], false,
					     cumulative ? count : node->self });
	}
	vec_free(&later);
}

void paths_start(struct paths *paths, u32 row, struct forks *forks)
{
	paths->mine = paths->by_row + paths->row_start[row];
	paths->nr_mine = paths->row_start[row + 1] - paths->row_start[row];
	if (paths->downward)
		start_down(paths, forks);
	else
		start_up(paths, forks);
	finish(paths, forks);
}

void paths_follow(struct paths *paths, const struct fork *from, struct forks *forks)
{
	vec_for_each(step, &from->steps) {
		u32 parent = paths->nodes[step->node].parent;

		if (paths->downward)
			step_down_from(paths, forks, step->node, step->own);
		else if (paths->nodes[parent].parent != NO_INDEX)
			add_step(paths, forks, (struct path_step){ parent, false, step->count });
	}
	finish(paths, forks);
}
