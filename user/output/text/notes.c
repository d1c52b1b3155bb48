// SPDX-License-Identifier: GPL-2.0
/* Finds what makes a report partial or doubtful, and puts it into words. */
#include "output/text/notes.h"

#include "output/text/loss.h"
#include "output/text/units.h"

/* Nearly every recording has a stray address or two. */
#define UNNAMED_WARNING_PERCENT 1.0
#define UNNAMED_OBJECT_PERCENT 0.05
#define UNNAMED_OBJECTS_SHOWN 10

/* A note's gravity is the share of some figure that it puts in doubt, in percent, or one of these. */
#define GRAVEST 1000.0
#define USUAL_WARNING 50.0
#define USUAL_REMARK 1.0

/* Ranks the texts that @list has gained from its index @from on. */
static void rank(struct view *view, const struct warnings *list, size_t from, double gravity)
{
	for (size_t i = from; i < list->len; i++)
		vec_push(&view->notes,
			 { list->items[i], gravity, list == &view->warnings, view->notes.len });
}

#define note(view, list, gravity, ...)                \
	({                                            \
		size_t note_from = (list)->len;       \
		warnings_add(list, __VA_ARGS__);      \
		rank(view, list, note_from, gravity); \
	})

/* The rows' shares are of the same whole. */
static u64 samples_of(const struct report *report, const struct histogram *histogram)
{
	return report->mode == MODE_BRANCH ? report->samples : histogram->total.samples;
}

double unnamed_share(const struct report *report, size_t histogram, u64 samples)
{
	return percent(samples,
		       max(samples_of(report, &report->histograms.items[histogram]), samples));
}

/* What a filter keeps may be a small part of the event, and yet have no names at all. */
static bool is_much_unnamed(const struct report *report, size_t event)
{
	const struct histogram *histogram = &report->histograms.items[event];

	return percent(histogram->unnamed,
		       report->mode == MODE_BRANCH ? report->samples : histogram->shown.samples) >=
	       UNNAMED_WARNING_PERCENT;
}

size_t unnamed_worst_event(const struct report *report)
{
	size_t worst = 0;

	for (size_t i = 1; i < report->histograms.len; i++)
		if (unnamed_share(report, i, report->histograms.items[i].unnamed) >
		    unnamed_share(report, worst, report->histograms.items[worst].unnamed))
			worst = i;
	return worst;
}

/* The line of the whole is only as grave as what the first object's line leaves unsaid. */
static void tell_unnamed(struct view *view, size_t event)
{
	const struct report *report = view->report;
	const struct histogram *histogram = &report->histograms.items[event];
	const char *of = report->histograms.len > 1 ? " of " : "",
		   *name = *of ? histogram->event->name : "";
	u64 rest = histogram->unnamed;
	double all = unnamed_share(report, event, rest);
	struct warnings *list = is_much_unnamed(report, event) ? &view->warnings : &view->remarks;
	size_t shown = 0;

	vec_for_each(unnamed, &report->unnamed) {
		double share = unnamed_share(report, event, unnamed->samples);

		if (unnamed->histogram != event)
			continue;
		if (shown == UNNAMED_OBJECTS_SHOWN || (shown && share < UNNAMED_OBJECT_PERCENT))
			break;
		if (!shown++)
			note(view, list, all - share,
			     "%.2f%% of the samples%s%s (%llu of %llu) have no symbol name", all,
			     of, name, histogram->unnamed, samples_of(report, histogram));
		note(view, list, share, "%.2f%%%s%s unnamed in %s: %s", share, of, name,
		     unnamed->dso, unnamed_advice(unnamed));
		rest -= unnamed->samples;
	}
	if (rest)
		note(view, list, 0,
		     "%.2f%%%s%s unnamed in other objects, which --format json lists",
		     unnamed_share(report, event, rest), of, name);
}

const char *unnamed_advice(const struct unnamed *unnamed)
{
	return unnamed->advice ?:
				 "no recorded mapping holds these addresses: the recorder could not read their process's in /proc, the records were lost, or mremap() moved the code";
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
			note(view, &view->remarks, share,
			     "%.2f%% of the stacks%s%s are truncated: %s; %s", share,
			     named ? " of " : "", named ? histogram->event->name : "",
			     cut_text(cut)->cause,
			     cut_remedy(cut, view->report->recordings.items[0], histogram->event));
	}
}

/* Says which --span it is about, where there are several. */
static __printf(4, 5) void tell_of_spans(const struct view *view, const struct histogram *histogram,
					 struct warnings *list, const char *format, ...)
{
	struct buffer text = {};
	va_list args;

	if (view->report->histograms.len > 1)
		buffer_printf(&text, "%s: ", event_label(histogram->event).text);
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
	u64 unpaired = counts->unended + counts->unbegun;
	size_t from = view->remarks.len;

	span_remark(
		"Paired %llu span%s; unpaired: %llu begin%s with no end, %llu end%s with no begin",
		counts->spans, plural(counts->spans), counts->unended, plural(counts->unended),
		counts->unbegun, plural(counts->unbegun));
	/* The table lacks the unpaired, which matters more than what the recorder has warned of. */
	if (100 * unpaired > counts->spans && counts->spans)
		rank(view, &view->remarks, from, USUAL_WARNING + 1);
	if (counts->shows_open)
		span_remark("%llu span%s still open at the end; duration is the age", counts->open,
			    counts->open == 1 ? " is" : "s are");
	else if (counts->open)
		span_remark("%llu span%s never ended: --open reports those", counts->open,
			    plural(counts->open));
	if (counts->skipped_ends)
		span_remark(
			"%llu of them had later spans of the same key, so the end was skipped, as after an error%s",
			counts->skipped_ends, counts->shows_open ? "" : "; none is a worst case");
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
	if (counts->thinned)
		span_warning(THINNED_SPANS);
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

/* The first line is of all the loss, and the others say which events and CPUs had it. */
static void tell_loss(struct view *view)
{
	size_t from = view->warnings.len, first = view->notes.len;

	loss_warn(view->report, &view->warnings);
	rank(view, &view->warnings, from, USUAL_REMARK);
	if (first < view->notes.len)
		view->notes.items[first].gravity =
			USUAL_WARNING + loss_worst_share(view->report, NULL);
}

/* Only the views that give CPU time as an answer warn; the others label it. */
static void tell_user_only(struct view *view)
{
	const struct event *running = clocks_find(view->report).events[STATE_RUNNING];
	bool warns = view->slowdown || view->accounts || view->processes;

	if (running && event_omits_kernel(running) && !view_has_spans(view) &&
	    (warns || view->answer->has & WANT_DETAILS))
		warnings_add(
			warns ? &view->warnings : &view->remarks,
			"CPU time is of user space only; record as root, without :u or --all-user, to count the kernel's");
}

static void tell_failure(struct view *view)
{
	vec_for_each(recording, &view->report->recordings)
		if (recording_failure(*recording) && view->answer->baseline)
			warnings_add(&view->warnings, "the command failed with status %.9s",
				     recording_failure(*recording));
}

void notes_add(struct view *view)
{
	const struct report *report = view->report;
	size_t worst = unnamed_worst_event(report);

	vec_for_each(text, &report->warnings)
		note(view, &view->warnings, report->complete ? USUAL_WARNING : GRAVEST, "%s",
		     *text);
	tell_why_empty(view);
	tell_failure(view);
	tell_loss(view);
	vec_for_each(histogram, &report->histograms) {
		tell_throttling(view, histogram);
		tell_cuts(view, histogram);
		if (view_has_spans(view)) {
			tell_pairs(view, histogram);
			tell_doubtful_spans(view, histogram);
		}
	}
	tell_user_only(view);
	for (size_t i = 0; i < report->histograms.len; i++)
		if (i == worst || is_much_unnamed(report, i))
			tell_unnamed(view, i);
}

void notes_add_baseline(struct view *view, struct view *old)
{
	notes_order(old);
	vec_for_each(each, &old->notes)
		if (each->warning)
			note(view, &view->warnings, each->gravity, "in the old recording: %s",
			     each->text);
}

static void rank_rest(struct view *view, const struct warnings *list, double gravity)
{
	vec_for_each(text, list) {
		bool ranked = false;

		vec_for_each(each, &view->notes)
			ranked |= each->text == *text;
		if (!ranked)
			vec_push(&view->notes,
				 { *text, gravity, list == &view->warnings, view->notes.len });
	}
}

static int gravest_first(const void *left, const void *right)
{
	const struct note *a = left, *b = right;

	return compare(b->gravity, a->gravity) ?: compare(a->place, b->place);
}

void notes_order(struct view *view)
{
	rank_rest(view, &view->warnings, USUAL_WARNING);
	rank_rest(view, &view->remarks, USUAL_REMARK);
	vec_sort(&view->notes, gravest_first);
}
