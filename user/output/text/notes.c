// SPDX-License-Identifier: GPL-2.0
/* Finds what makes a report partial or doubtful, and puts it into words. */
#include "output/text/notes.h"

#include "analysis/span/feed.h"
#include "output/text/loss.h"
#include "output/text/units.h"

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

u64 unnamed_total(const struct report *report)
{
	u64 all = 0;

	vec_for_each(unnamed, &report->unnamed)
		all += unnamed->samples;
	return all;
}

static void tell_throttling(struct view *view, const struct histogram *histogram)
{
	struct buffer length = {};

	if (!histogram->throttles)
		return;
	if (histogram->throttled_time)
		buffer_printf(&length, ", for about %s in all",
			      duration_text(histogram->throttled_time).text);
	warnings_add(
		&view->warnings,
		"the kernel throttled %s %llu time%s%s, so its samples are thinned and the busiest code is understated; record at a lower rate, or raise kernel.perf_event_max_sample_rate",
		histogram->event->name, histogram->throttles, plural(histogram->throttles),
		buffer_text(&length));
	vec_free(&length);
}

static void tell_cuts(struct view *view, const struct histogram *histogram)
{
	bool named = view->report->histograms.len > 1;

	for (enum stack_cut cut = CUT_NONE + 1; cut < NR_CUTS; cut++) {
		double share = percent(histogram->cuts[cut].period, histogram->stacks.period);

		if (histogram->cuts[cut].samples)
			warnings_add(&view->remarks,
				     "%.2f%% of the stacks%s%s are truncated: %s; %s", share,
				     named ? " of " : "", named ? histogram->event->name : "",
				     cut_text(cut)->cause, cut_text(cut)->remedy);
	}
}

static void tell_spans(struct view *view)
{
	struct span_counts counts = span_feed_counts(view->report->query.feed, view->report);

	warnings_add(
		&view->remarks,
		"Paired %llu span%s; unpaired: %llu begin%s with no end, %llu end%s with no begin",
		counts.spans, plural(counts.spans), counts.unended, plural(counts.unended),
		counts.unbegun, plural(counts.unbegun));
	if (!counts.spans)
		warnings_add(
			&view->warnings, "no records were paired: %s",
			counts.unended && counts.unbegun ?
				"no end follows a begin of the same key, which is tid unless --span BEGIN,END,KEY names another" :
				"one of the two events has no samples");
	else if (2 * min(counts.unended, counts.unbegun) > counts.spans)
		warnings_add(
			&view->warnings,
			"many begins and many ends have no partner, so the spans may be chance pairs; check the KEY of --span BEGIN,END,KEY, which is tid by default");
	if (counts.across_loss)
		warnings_add(
			&view->warnings,
			"%llu of %llu spans overlap a gap of lost records, and may pair the wrong two; --filter 'across_loss == false' leaves them out",
			counts.across_loss, counts.spans);
	if (counts.abandoned)
		warnings_add(
			&view->warnings,
			"%llu begins were given up, the oldest first, when those still open took %d MiB; any spans that long are missing",
			counts.abandoned, OPEN_SPANS_MIB);
	if (counts.malformed)
		warnings_add(&view->warnings,
			     "%llu records are too short for their fields, and were not paired",
			     counts.malformed);
}

static void tell_why_empty(struct view *view)
{
	vec_for_each(recording, &view->report->recordings) {
		const char *reason = recording_info(*recording, "no_samples");

		if (reason)
			warnings_add(&view->warnings, "the recording has no samples: %s", reason);
	}
}

void notes_add(struct view *view)
{
	vec_for_each(text, &view->report->warnings)
		warnings_add(&view->warnings, "%s", *text);
	tell_why_empty(view);
	loss_warn(view->report, &view->warnings);
	vec_for_each(histogram, &view->report->histograms) {
		tell_throttling(view, histogram);
		tell_cuts(view, histogram);
	}
	if (view_has_spans(view))
		tell_spans(view);
	tell_unnamed(view);
}
