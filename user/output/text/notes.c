// SPDX-License-Identifier: GPL-2.0
/* Finds what makes a report partial or doubtful, and puts it into words. */
#include "output/text/notes.h"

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

/* Says which --span it is about, where there are several. */
static __printf(4, 5) void tell_of_spans(const struct view *view, const struct histogram *histogram,
					 struct warnings *list, const char *format, ...)
{
	struct buffer text = {};
	va_list args;

	if (view->report->histograms.len > 1)
		buffer_printf(&text, "%s: ", histogram->event->name);
	va_start(args, format);
	buffer_vprintf(&text, format, args);
	va_end(args);
	warnings_add(list, "%s", buffer_text(&text));
	vec_free(&text);
}

#define span_remark(...) tell_of_spans(view, histogram, &view->remarks, __VA_ARGS__)
#define span_warning(...) tell_of_spans(view, histogram, &view->warnings, __VA_ARGS__)

static void tell_pairs(struct view *view, const struct histogram *histogram)
{
	const struct span_counts *counts = &histogram->spans;

	span_remark(
		"Paired %llu span%s; unpaired: %llu begin%s with no end, %llu end%s with no begin",
		counts->spans, plural(counts->spans), counts->unended, plural(counts->unended),
		counts->unbegun, plural(counts->unbegun));
	if (counts->shows_open)
		span_remark("These are the %llu still open at the end; duration is their age",
			    counts->open);
	else if (counts->open)
		span_remark("%llu span%s never ended: --open reports those", counts->open,
			    plural(counts->open));
	if (counts->advice && (counts->unended || counts->unbegun || counts->cancelled))
		span_warning("%s", counts->advice);
	else if (!counts->spans && counts->unended && counts->unbegun && !counts->kind)
		span_warning(
			"no records were paired: no end follows a begin of the same key, which is tid unless --span BEGIN,END,KEY names another");
	else if (!counts->spans && !(counts->shows_open && counts->open))
		span_warning("no records were paired: %s",
			     counts->kind ? "no end follows its begin" :
					    "one of the two events has no samples");
	else if (!counts->kind && 2 * min(counts->unended, counts->unbegun) > counts->spans)
		span_warning(
			"many begins and many ends have no partner, so the spans may be chance pairs; check the KEY of --span BEGIN,END,KEY, which is tid by default");
}

static void tell_doubtful_spans(struct view *view, const struct histogram *histogram)
{
	const struct span_counts *counts = &histogram->spans;

	if (counts->shows_open && counts->open_across_loss)
		span_warning(
			"%llu of %llu open spans may have ended in a record that was lost or overwritten; --filter 'across_loss == false' leaves them out",
			counts->open_across_loss, counts->open);
	if (!counts->shows_open && counts->across_loss)
		span_warning(
			"%llu of %llu spans overlap a gap of lost records, and may pair the wrong two; --filter 'across_loss == false' leaves them out",
			counts->across_loss, counts->spans);
	if (counts->abandoned)
		span_warning(
			"%llu begins were given up, the oldest first, when those still open took %d MiB; any spans that long are missing",
			counts->abandoned, OPEN_SPANS_MIB);
	if (counts->malformed)
		span_warning(
			"%llu records are too short for their fields or lack the key, and were not paired",
			counts->malformed);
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
		if (view_has_spans(view)) {
			tell_pairs(view, histogram);
			tell_doubtful_spans(view, histogram);
		}
	}
	tell_unnamed(view);
}
