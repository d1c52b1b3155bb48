// SPDX-License-Identifier: GPL-2.0
/* Merging a call tree's nodes by name, for a flame graph and for callers and callees. */
#include "analysis/derive/calls.h"

struct named_call {
	/* A report has one copy of each string. */
	struct {
		const char *name, *dso;
	} key;
	struct call call;
	/* The nodes before this one lie within a node that was counted. */
	u32 counted_until;
};

struct call_table {
	const struct report *report;
	const struct node *nodes;
	TABLE(struct named_call) calls;
};

/* Counts node @counted under the name of node @named. Nodes come in their own order. */
static struct call *count_call(struct call_table *table, u32 named, u32 counted)
{
	const struct node *node = &table->nodes[named];
	const struct site *site =
		node->parent == NO_INDEX ? NULL : &table->report->sites.items[node->what];
	typeof(table->calls.items->key) key = {
		site ? site->sym : table->report->tasks.items[node->what].comm,
		site ? site->dso : NULL,
	};
	struct named_call *entry = table_add(&table->calls, &key);

	entry->call.name = key.name;
	entry->call.site = site;
	if (counted >= entry->counted_until) {
		count_add(&entry->call.total, table->nodes[counted].total);
		entry->counted_until = table->nodes[counted].end;
	}
	return &entry->call;
}

static int heaviest_first(const void *left, const void *right)
{
	const struct call *a = left, *b = right;
	int order = compare(b->total.period, a->total.period) ?: strcmp(a->name, b->name);

	return order ?: compare(a->site, b->site);
}

static void publish_calls(struct call_table *table, struct calls *calls)
{
	table_for_each(entry, &table->calls)
		vec_push(calls, entry->call);
	vec_sort(calls, heaviest_first);
	table_free(&table->calls);
}

void call_init_root(struct call *root, const struct histogram *histogram)
{
	const struct node *nodes = histogram->nodes.items;

	*root = (struct call){ .name = "all" };
	for (u32 i = 0; i < histogram->nodes.len; i = nodes[i].end)
		count_add(&root->total, nodes[i].total);
	if (histogram->nodes.len)
		vec_push(&root->nodes, NO_INDEX);
}

struct calls *call_callees(const struct report *report, const struct histogram *histogram,
			   struct call *call)
{
	struct call_table table = { report, histogram->nodes.items, {} };

	if (!call->nodes.len)
		return &call->callees;
	vec_for_each(parent, &call->nodes) {
		u32 end = *parent == NO_INDEX ? histogram->nodes.len : table.nodes[*parent].end;

		for (u32 i = *parent + 1; i < end; i = table.nodes[i].end) {
			struct call *callee = count_call(&table, i, i);

			callee->parent = call;
			callee->depth = call->depth + 1;
			vec_push(&callee->nodes, i);
		}
	}
	vec_free(&call->nodes);
	publish_calls(&table, &call->callees);
	return &call->callees;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as a stack, which the resolver limits. */
void call_free(struct call *call)
{
	vec_for_each(callee, &call->callees)
		call_free(callee);
	vec_free(&call->callees);
	vec_free(&call->nodes);
}

void neighbours_find(struct neighbours *found, const struct report *report,
		     const struct histogram *histogram, struct function_name function)
{
	const struct node *nodes = histogram->nodes.items;
	struct call_table callers = { report, nodes, {} }, callees = callers;
	bool *chosen = xcalloc(report->sites.len + 1, sizeof(bool));
	u32 counted_until = 0;

	*found = (struct neighbours){};
	vec_for_each(site, &report->sites)
		chosen[site - report->sites.items] = !site_order(site, function);
	for (u32 i = 0; i < histogram->nodes.len; i++) {
		u32 parent = nodes[i].parent;

		if (parent == NO_INDEX)
			continue;
		if (nodes[parent].parent != NO_INDEX && chosen[nodes[parent].what])
			count_call(&callees, i, i);
		if (!chosen[nodes[i].what])
			continue;
		count_call(&callers, parent, i);
		if (i >= counted_until) {
			count_add(&found->total, nodes[i].total);
			counted_until = nodes[i].end;
		}
	}
	publish_calls(&callers, &found->callers);
	publish_calls(&callees, &found->callees);
	free(chosen);
}

void neighbours_free(struct neighbours *found)
{
	vec_free(&found->callers);
	vec_free(&found->callees);
}
