// SPDX-License-Identifier: GPL-2.0
#include "output/report/view.h"

#include "output/report/loss.h"

/* Nearly every recording has a stray address or two. */
#define UNNAMED_WARNING_PERCENT 1.0
#define UNNAMED_OBJECT_PERCENT 0.05
#define UNNAMED_OBJECTS_SHOWN 10

static void tell_unnamed(struct view *view)
{
	const struct report *report = view->report;
	u64 all = unnamed_total(report), rest = all;
	struct warnings *list;
	size_t shown = 0;

	if (!all)
		return;
	list = percent(all, report->samples) >= UNNAMED_WARNING_PERCENT ? &view->warnings :
									  &view->remarks;
	warnings_add(list, "%.2f%% of the samples (%llu of %llu) have no symbol name",
		     percent(all, report->samples), all, report->samples);
	vec_for_each(unnamed, &report->unnamed) {
		double share = percent(unnamed->samples, report->samples);

		if (shown == UNNAMED_OBJECTS_SHOWN || (shown && share < UNNAMED_OBJECT_PERCENT))
			break;
		warnings_add(list, "%.2f%% unnamed in %s: %s", share, unnamed->dso,
			     unnamed_advice(unnamed));
		rest -= unnamed->samples;
		shown++;
	}
	if (rest)
		warnings_add(list, "%.2f%% unnamed in other objects, which --format json lists",
			     percent(rest, report->samples));
}

const char *unnamed_advice(const struct unnamed *unnamed)
{
	return unnamed->advice ?:
				 "no recorded mapping holds these addresses; record from the program's start, or with a larger ring if records were lost";
}

bool is_integer(const char *text)
{
	const char *digits = text + (*text == '-');
	size_t len = strspn(digits, "0123456789");

	return len && !digits[len] && (len == 1 || *digits != '0');
}

bool event_counts_time(const struct event *event)
{
	return attr_is_clock(&event->attr) || !strcmp(event->name, "offcpu-time");
}

u64 unnamed_total(const struct report *report)
{
	u64 all = 0;

	vec_for_each(unnamed, &report->unnamed)
		all += unnamed->samples;
	return all;
}

static int no_such_event(const struct report *report, const char *name, struct error *err)
{
	struct buffer names = {};

	vec_for_each(histogram, &report->histograms)
		buffer_printf(&names, "%s%s", names.len ? ", " : "", histogram->event->name);
	error_format(err, ENOENT, "the recording has no event '%s'; it has: %s", name,
		     buffer_text(&names));
	vec_free(&names);
	return -ENOENT;
}

int view_init(struct view *view, const struct report *report, const struct view_options *options,
	      struct error *err)
{
	*view = (struct view){ .report = report, .options = options };
	vec_for_each(histogram, &report->histograms)
		if (!options->event || !strcmp(histogram->event->name, options->event))
			vec_push(&view->histograms, histogram);
	if (options->event && !view->histograms.len)
		return no_such_event(report, options->event, err);

	vec_for_each(text, &report->warnings)
		warnings_add(&view->warnings, "%s", *text);
	loss_warn(report, &view->warnings);
	tell_unnamed(view);
	return 0;
}

void view_free(struct view *view)
{
	vec_free(&view->histograms);
	warnings_free(&view->warnings);
	warnings_free(&view->remarks);
	vec_free(&view->text);
}

const struct histogram *view_one_event(struct view *view)
{
	const struct histogram *first = NULL;

	vec_for_each(each, &view->histograms) {
		if (!(*each)->total.samples)
			continue;
		if (first) {
			warnings_add(
				&view->warnings,
				"showing only %s; choose another event, such as %s, with --event",
				first->event->name, (*each)->event->name);
			break;
		}
		first = *each;
	}
	return first;
}
