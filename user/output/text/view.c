// SPDX-License-Identifier: GPL-2.0
#include "output/text/view.h"

#include "output/text/notes.h"

#define DEFAULT_QUANTUM (100 * NSEC_PER_MSEC)

void view_init(struct view *view, const struct report *report, const struct view_options *options)
{
	*view = (struct view){ .report = report, .options = options };
	vec_for_each(histogram, &report->histograms)
		vec_push(&view->histograms, histogram);
	notes_add(view);
}

void view_free(struct view *view)
{
	vec_free(&view->histograms);
	warnings_free(&view->warnings);
	warnings_free(&view->remarks);
	vec_free(&view->text);
}

void view_compare(struct view *view, const struct diff *diff)
{
	struct view old;

	view_init(&old, diff->baseline, view->options);
	vec_for_each(text, &old.warnings)
		warnings_add(&view->warnings, "in the old recording: %s", *text);
	view_free(&old);
	view->diff = diff;
	view->histograms.len = 0;
	vec_for_each(comparison, &diff->comparisons)
		vec_push(&view->histograms, comparison->new);
}

bool view_period_is_time(const struct view *view, const struct histogram *histogram)
{
	if (histogram->weighs_value)
		return !strcmp(strrchr(view->report->query.value, '_') ?: "", "_ns");
	if (view->report->mode == MODE_BRANCH || view->report->mode == MODE_MEM)
		return false;
	return view_has_spans(view) || event_counts_time(histogram->event);
}

u64 view_quantum(const struct view *view)
{
	return view->report->query.time_quantum ?: DEFAULT_QUANTUM;
}

double view_rate(const struct view *view, const struct row *row)
{
	return (double)row->self.samples * NSEC_PER_SEC / (double)view_quantum(view);
}

bool view_has_rates(const struct view *view)
{
	vec_for_each(column, &view->report->columns)
		if (column->ranges && !strcmp(column->key, "time"))
			return true;
	return false;
}

bool is_integer(const char *text)
{
	const char *digits = text + (*text == '-');
	size_t len = strspn(digits, "0123456789");

	return len && !digits[len] && (len == 1 || *digits != '0');
}
