// SPDX-License-Identifier: GPL-2.0
/* Sets a view up from an answer, and tells what its figures measure. */
#include "output/text/view.h"

#include "decode/perf/waits.h"
#include "output/text/notes.h"

/* A diff leaves the view the events that it compares, and adds the baseline's warnings. */
static void compare_with_baseline(struct view *view)
{
	struct view old = { .answer = view->answer,
			    .report = view->answer->baseline,
			    .options = view->options };

	notes_add(&old);
	notes_add_baseline(view, &old);
	view_free(&old);
	view->diff = &view->answer->diff;
	vec_for_each(comparison, &view->diff->comparisons)
		vec_push(&view->histograms, comparison->new);
}

void view_init(struct view *view, const struct answer *answer, const struct view_options *options)
{
	*view = (struct view){
		.options = options,
		.answer = answer,
		.report = answer->report,
		.slowdown = answer->has & WANT_SLOWDOWN ? &answer->slowdown : NULL,
		.accounts = answer->has & WANT_ACCOUNTS ? &answer->accounts : NULL,
		.processes = answer->has & WANT_PROCESSES ? &answer->processes : NULL,
	};
	notes_add(view);
	vec_for_each(text, &answer->warnings)
		warnings_add(&view->warnings, "%s", *text);
	if (answer->baseline)
		compare_with_baseline(view);
	for (size_t i = 0; !view->diff && i < view->report->histograms.len; i++)
		vec_push(&view->histograms, &view->report->histograms.items[i]);
	notes_order(view);
}

void view_free(struct view *view)
{
	vec_free(&view->histograms);
	warnings_free(&view->warnings);
	warnings_free(&view->remarks);
	vec_free(&view->notes);
	vec_free(&view->text);
}

bool view_period_is_time(const struct view *view, const struct histogram *histogram)
{
	if (histogram->weighs_value)
		return !strcmp(strrchr(view->report->query.value, '_') ?: "", "_ns");
	if (view->report->mode == MODE_BRANCH || view->report->mode == MODE_MEM)
		return false;
	return view_has_spans(view) || event_counts_time(histogram->event);
}

const char *view_caveat(const struct view *view, const struct histogram *histogram)
{
	return !view_has_spans(view) && event_omits_kernel(histogram->event) ?
		       " (user space only)" :
		       "";
}

/* A span's name may have two paths, each between colons. */
static void add_without_folders(struct buffer *out, const char *name, size_t len)
{
	const char *end = name + len, *path;

	while ((path = memmem(name, end - name, ":/", 2))) {
		const char *after = memchr(path + 1, ':', end - path - 1) ?: end;

		buffer_add(out, name, path + 1 - name);
		name = (const char *)memrchr(path, '/', after - path) + 1;
	}
	buffer_add(out, name, end - name);
}

struct event_label event_label(const struct event *event)
{
	const char *name = event->name,
		   *end = strstr(name, "..kretprobe:") ?: strstr(name, "..uretprobe:");
	struct buffer begin = {}, rest = {};
	struct event_label label;
	const char *first, *second;

	add_without_folders(&begin, name, end ? (size_t)(end - name) : strlen(name));
	if (end)
		add_without_folders(&rest, end, strlen(end));
	first = strchr(buffer_text(&begin), ':');
	second = strchr(buffer_text(&rest), ':');
	snprintf(label.text, sizeof(label.text), "%s%s", buffer_text(&begin),
		 first && second && !strcmp(first, second) ? "" : buffer_text(&rest));
	vec_free(&begin);
	vec_free(&rest);
	return label;
}

const char *view_sample_noun(const struct view *view, const struct histogram *histogram)
{
	if (view_has_spans(view))
		return "span";
	return wait_kind(histogram->event) ? "wait" : "sample";
}

double view_rate(const struct view *view, const struct row *row)
{
	return (double)row->self.samples * NSEC_PER_SEC /
	       (double)query_quantum(&view->report->query);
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
