// SPDX-License-Identifier: GPL-2.0
/* Chooses the text table's columns. */
#include "output/text/fields.h"

#include <strings.h>

/* False for a name that is no figure, and so is a sort key. */
static bool find_figure(const char *name, struct output_field *field)
{
	static const char *const names[] = { "overhead_children", "overhead", "sample", "period",
					     "rate" };

	for (u32 i = 0; i < ARRAY_SIZE(names) + NR_STATISTICS; i++) {
		u32 index = i - min(i, ARRAY_SIZE(names));

		*field = (struct output_field){ i - index, index };
		if (!strcasecmp(name, i < ARRAY_SIZE(names) ? names[i] : statistic_names[index]))
			return true;
	}
	return false;
}

static bool has_field(const struct output_fields *fields, enum output_kind kind, u32 index)
{
	vec_for_each(field, fields)
		if (field->kind == kind && field->index == index)
			return true;
	return false;
}

static void add_field(struct output_fields *fields, enum output_kind kind, u32 index)
{
	if (!has_field(fields, kind, index))
		vec_push(fields, (struct output_field){ kind, index });
}

static void add_key(struct output_fields *fields, const struct view *view, u32 column)
{
	if (view->options->table.verbose && !strcmp(view->report->columns.items[column].key, "sym"))
		add_field(fields, OUTPUT_ADDRESS, column);
	add_field(fields, OUTPUT_KEY, column);
}

static void add_listed(struct output_fields *fields, const struct view *view, const char *list)
{
	struct output_field figure;
	struct words names = {};

	words_split(&names, list + (*list == '+'));
	vec_for_each(name, &names) {
		const char *key = strcasecmp(*name, "symbol") != 0 ? *name : "sym";

		if (find_figure(*name, &figure))
			add_field(fields, figure.kind, figure.index);
		for (u32 i = 0; i < view->report->columns.len; i++)
			if (!strcasecmp(key, view->report->columns.items[i].key))
				add_key(fields, view, i);
	}
	words_free(&names);
}

/* A histogram of the value itself needs no statistics beside its ranges. */
static bool is_value_histogram(const struct view *view)
{
	const struct column *last = vec_last(&view->report->columns);
	const char *value = view->report->query.value;

	return last->ranges && !strncasecmp(last->key, value, strlen(value)) &&
	       last->key[strlen(value)] == '.';
}

static void add_usual(struct output_fields *fields, const struct view *view, bool values,
		      bool ranges)
{
	if (view->report->mode == MODE_CUMULATIVE)
		add_field(fields, OUTPUT_CHILDREN, 0);
	if (!values)
		add_field(fields, OUTPUT_OVERHEAD, 0);
	if (values || ranges)
		add_field(fields, OUTPUT_SAMPLES, 0);
	if (view_has_rates(view))
		add_field(fields, OUTPUT_RATE, 0);
	for (u32 i = 0; values && i < NR_STATISTICS; i++)
		add_field(fields, OUTPUT_STATISTIC, i);
}

void output_fields_choose(struct output_fields *fields, const struct view *view,
			  const struct histogram *histogram)
{
	const struct view_options *options = view->options;
	const char *list = options->table.fields ?: "+";
	bool any_keys = view->report->columns.len;
	bool ranges = any_keys && vec_last(&view->report->columns)->ranges;
	bool values = histogram->value && !(any_keys && is_value_histogram(view));

	if (*list == '+')
		add_usual(fields, view, values, ranges);
	else
		add_listed(fields, view, list);
	if (options->show_samples)
		add_field(fields, OUTPUT_SAMPLES, 0);
	if (options->show_period)
		add_field(fields, OUTPUT_PERIOD, 0);
	add_listed(fields, view, list);
	for (u32 i = 0; i < view->report->columns.len; i++)
		add_key(fields, view, i);
	if (*list == '+' && ranges && !values && !options->table.separator)
		add_field(fields, OUTPUT_BAR, 0);
}

bool output_fields_have_children(const char *list)
{
	return *list == '+' || strcasestr(list, "overhead_children");
}

char *output_fields_sort(const char *list, const char *sort)
{
	struct output_field figure;
	struct words names = {};
	struct buffer keys = {};

	buffer_puts(&keys, sort ?: *list == '+' ? "+" : "");
	words_split(&names, list + (*list == '+'));
	vec_for_each(name, &names)
		if (!find_figure(*name, &figure))
			buffer_printf(&keys, ",%s", *name);
	words_free(&names);
	if (keys.len && strcmp(buffer_text(&keys), "+") != 0)
		return keys.items;
	vec_free(&keys);
	return NULL;
}
