// SPDX-License-Identifier: GPL-2.0
/* Adding rows up into a level for each sort key. */
#include "analysis/derive/hierarchy.h"

#include "analysis/derive/row-match.h"
#include "base/sketch.h"

struct hierarchy_order {
	const struct report *report;
	const struct hierarchy_entry *entries;
};

static void add_to(struct row *sum, const struct row *row)
{
	count_add(&sum->self, row->self);
	sum->children = sum->self;
	if (!row->value)
		return;
	sum->value = sum->value ?: xcalloc(1, sizeof(*sum->value));
	sketch_merge((struct sketch *)sum->value, row->value);
}

static int sibling_order(const struct hierarchy_order *sorting, const struct hierarchy_entry *a,
			 const struct hierarchy_entry *b)
{
	const struct column *column = &sorting->report->columns.items[a->level];
	int order = compare(b->row.self.period, a->row.self.period);

	if (column->ranges)
		order = compare(widen_value(a->row.ranges[a->level], column->is_signed),
				widen_value(b->row.ranges[b->level], column->is_signed));
	return order ?: compare(a->first_row, b->first_row);
}

static int depth_first(const void *left, const void *right, void *context)
{
	const struct hierarchy_order *sorting = context;
	const struct hierarchy_entry *entries = sorting->entries;
	const struct hierarchy_entry *a = &entries[*(const u32 *)left];
	const struct hierarchy_entry *b = &entries[*(const u32 *)right];
	int deeper = compare(a->level, b->level);

	while (a->level > b->level)
		a = &entries[a->parent];
	while (b->level > a->level)
		b = &entries[b->parent];
	if (a == b)
		return deeper;
	while (a->parent != b->parent) {
		a = &entries[a->parent];
		b = &entries[b->parent];
	}
	return sibling_order(sorting, a, b);
}

void hierarchy_build(struct hierarchy *hierarchy, const struct report *report,
		     const struct histogram *histogram)
{
	struct row_matcher matcher = {};

	*hierarchy = (struct hierarchy){};
	vec_for_each(row, &histogram->rows) {
		u32 parent = NO_INDEX;

		for (u32 level = 0; level < report->columns.len; level++) {
			u32 index = row_match(&matcher, parent, &row->cells[level], 1);

			if (index == hierarchy->entries.len) {
				vec_push(&hierarchy->entries,
					 (struct hierarchy_entry){ { .cells = row->cells,
								     .labels = row->labels,
								     .ranges = row->ranges },
								   level,
								   parent,
								   row - histogram->rows.items });
				vec_push(&hierarchy->order, index);
			}
			add_to(&hierarchy->entries.items[index].row, row);
			parent = index;
		}
	}
	row_matcher_free(&matcher);
	if (hierarchy->order.len)
		qsort_r(hierarchy->order.items, hierarchy->order.len, sizeof(u32), depth_first,
			&(struct hierarchy_order){ report, hierarchy->entries.items });
}

void hierarchy_free(struct hierarchy *hierarchy)
{
	vec_for_each(entry, &hierarchy->entries) {
		if (entry->row.value)
			sketch_free((struct sketch *)entry->row.value);
		free((void *)entry->row.value);
	}
	vec_free(&hierarchy->entries);
	vec_free(&hierarchy->order);
}
