// SPDX-License-Identifier: GPL-2.0
#include "analysis/diff.h"

#include <math.h>

/* The chance that two runs of one program show any change at all as real. */
#define FALSE_ALARMS 0.005

struct matched {
	struct {
		const char *names[MAX_KEYS];
	} key;
	struct change change;
};

struct matcher {
	struct diff *diff;
	const struct diff_options *options;
	TABLE(struct matched) rows;
};

const char *lasting_dso(const char *dso)
{
	return strncmp(dso, "[JIT] ", 6) != 0 ? dso : "[JIT]";
}

const char *lasting_name(const struct site *site, struct strings *pool)
{
	const char *dso = lasting_dso(site->dso);

	if (site->symbol)
		return strings_add(pool, site->sym);
	return *dso == '[' ? strings_add(pool, dso) : strings_addf(pool, "[%s]", dso);
}

static bool is_address(const struct cell *cell)
{
	const char *digits = cell->text + (strncmp(cell->text, "0x", 2) ? 0 : 2);

	return cell->level && *cell->text == '0' && !digits[strspn(digits, "0123456789abcdef")];
}

static struct change *match(struct matcher *matcher, const struct row *row)
{
	size_t count = matcher->diff->baseline->columns.len;
	struct matched found = {}, *entry;

	for (size_t i = 0; i < count; i++) {
		const struct cell *cell = &row->cells[i];
		const char *text = is_address(cell) ? "[unknown]" : lasting_dso(cell->text);

		found.key.names[i] = strings_add(&matcher->diff->names, text);
		found.change.cells[i] = (struct cell){ found.key.names[i], cell->level };
	}
	if (matcher->options->by_function && !is_address(&row->cells[1]))
		found.key.names[0] = NULL;
	entry = table_add(&matcher->rows, &found.key);
	if (!entry->change.cells[0].text)
		entry->change = found.change;
	return &entry->change;
}

/* Every function is one more chance of a false alarm, so the bar rises with their number. */
static double noise_limit(size_t functions)
{
	double limit = 3;

	while (erfc(limit / M_SQRT2) * (double)functions > FALSE_ALARMS)
		limit += 0.05;
	return limit;
}

/* The pooled test for two proportions, with the continuity correction that small counts need. */
static void judge(struct change *change, const struct comparison *comparison)
{
	u64 old = comparison->old->total.samples, new = comparison->new->total.samples;
	double pooled, scale = 1 / (double)old + 1 / (double)new;

	/* Under --children, rows that were merged may have counted a sample twice. */
	change->old_samples = min(change->old_samples, old);
	change->new_samples = min(change->new_samples, new);
	pooled = (double)(change->old_samples + change->new_samples) / (double)(old + new);
	change->old_share = percent(change->old_samples, old);
	change->new_share = percent(change->new_samples, new);
	change->points = change->new_share - change->old_share;
	change->noise = fabs(change->points) / 100 - scale / 2 <=
			comparison->noise_limit * sqrt(pooled * (1 - pooled) * scale);
}

static int rank(const struct change *change)
{
	return change->noise ? 2 : change->points < 0;
}

static int worst_first(const void *left, const void *right)
{
	const struct change *a = left, *b = right;
	int order = compare(rank(a), rank(b)) ?: compare(fabs(b->points), fabs(a->points));

	for (size_t i = 0; !order && i < MAX_KEYS && a->cells[i].text; i++)
		order = strcmp(a->cells[i].text, b->cells[i].text);
	return order;
}

static void add_comparison(struct diff *diff, const struct histogram *old,
			   const struct histogram *new, const struct diff_options *options)
{
	struct matcher matcher = { .diff = diff, .options = options };
	struct comparison comparison = { .old = old, .new = new };

	vec_for_each(row, &new->rows)
		match(&matcher, row)->new_samples += row->children.samples;
	vec_for_each(row, &old->rows)
		match(&matcher, row)->old_samples += row->children.samples;
	comparison.noise_limit = noise_limit(matcher.rows.len);
	table_for_each(row, &matcher.rows) {
		judge(&row->change, &comparison);
		if (max(row->change.old_share, row->change.new_share) >= options->percent_limit)
			vec_push(&comparison.changes, row->change);
	}
	vec_sort(&comparison.changes, worst_first);
	vec_push(&diff->comparisons, comparison);
	table_free(&matcher.rows);
}

/* The only event that has samples, or NULL. */
static const struct histogram *only_event(const struct report *report)
{
	const struct histogram *only = NULL;

	vec_for_each(histogram, &report->histograms) {
		if (histogram->total.samples && only)
			return NULL;
		if (histogram->total.samples)
			only = histogram;
	}
	return only;
}

static const struct histogram *partner(struct view *view, const struct histogram *new)
{
	const struct report *baseline = view->diff->baseline;
	const struct histogram *old;

	vec_for_each(same, &baseline->histograms)
		if (same->total.samples && !strcmp(same->event->name, new->event->name))
			return same;
	old = only_event(view->report) ? only_event(baseline) : NULL;
	if (old)
		warnings_add(&view->warnings, "comparing different events: %s before, and %s now",
			     old->event->name, new->event->name);
	else
		warnings_add(&view->warnings, "the old recording has no samples of %s",
			     new->event->name);
	return old;
}

static bool same_columns(const struct report *a, const struct report *b)
{
	bool same = a->columns.len == b->columns.len && a->mode == b->mode;

	for (size_t i = 0; same && i < a->columns.len; i++)
		same = !strcmp(a->columns.items[i].key, b->columns.items[i].key);
	return same;
}

static void warn_of_baseline(struct view *view, const struct report *baseline, struct error *err)
{
	struct view_options options = {};
	struct view old;

	view_init(&old, baseline, &options, err);
	vec_for_each(text, &old.warnings)
		warnings_add(&view->warnings, "in the old recording: %s", *text);
	view_free(&old);
}

int diff_init(struct diff *diff, struct view *view, const struct report *baseline,
	      const struct diff_options *options, struct error *err)
{
	*diff = (struct diff){ .baseline = baseline };
	view->diff = diff;
	if (!same_columns(view->report, baseline))
		return error_set(
			err, EINVAL,
			"only one of the recordings has branches or call chains: compare them with --no-branch-stack and --no-children");
	warn_of_baseline(view, baseline, err);
	vec_for_each(new, &view->histograms) {
		const struct histogram *old = (*new)->total.samples ? partner(view, *new) : NULL;

		if (old)
			add_comparison(diff, old, *new, options);
	}
	view->histograms.len = 0;
	vec_for_each(comparison, &diff->comparisons)
		vec_push(&view->histograms, comparison->new);
	if (!diff->comparisons.len)
		return error_set(err, ENODATA,
				 "nothing to compare: no event has samples in both recordings");
	return 0;
}

void diff_free(struct diff *diff)
{
	vec_for_each(comparison, &diff->comparisons)
		vec_free(&comparison->changes);
	vec_free(&diff->comparisons);
	strings_free(&diff->names);
}

const struct comparison *diff_find(const struct diff *diff, const struct histogram *new)
{
	const struct comparison *comparison = diff->comparisons.items;

	while (comparison->new != new)
		comparison++;
	return comparison;
}

int diff_check(const struct view *view, double points, struct error *err)
{
	vec_for_each(comparison, &view->diff->comparisons) {
		const struct change *worst = comparison->changes.items;

		if (comparison->changes.len && !worst->noise && worst->points > points)
			return error_set(
				err, ERANGE,
				"%.800s rose by %.2f points, from %.2f%% to %.2f%% of %s, and --fail-above is %g",
				worst->cells[view->report->columns.len - 1].text, worst->points,
				worst->old_share, worst->new_share, comparison->new->event->name,
				points);
	}
	return 0;
}
