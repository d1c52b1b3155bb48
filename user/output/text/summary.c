// SPDX-License-Identifier: GPL-2.0
/* What a recording says of itself (--header), and how many records it has (--stats). */
#include "output/text/header.h"
#include "output/text/machine.h"
#include "output/text/terminal.h"

static void put_time(struct view *view, const char *name, u64 time)
{
	put_comment(view, "%s : %llu.%06llu", name, time / NSEC_PER_SEC,
		    time % NSEC_PER_SEC / NSEC_PER_USEC);
}

void put_header(struct view *view)
{
	const struct report *report = view->report;

	if (!view->options->header || view->options->quiet)
		return;
	vec_for_each(recording, &report->recordings) {
		put_comment(view, "========");
		put_recording_header(&view->text, *recording);
		if (view->options->show_info)
			machine_put(view, *recording);
	}
	if (report->last_time) {
		put_time(view, "time of first sample", report->first_time);
		put_time(view, "time of last sample", report->last_time);
		put_comment(view, "sample duration : %.3f ms",
			    (double)(report->last_time - report->first_time) / NSEC_PER_MSEC);
	}
	put_comment(view, "========");
	put_comment(view, "%s", "");
}

static void put_stats(struct view *view)
{
	struct buffer *out = &view->text;

	put_record_counts(out, view->report->records);
	vec_for_each(each, &view->histograms) {
		const struct histogram *histogram = *each;

		if (!histogram->total.samples && !histogram->lost)
			continue;
		put_name(out, histogram->event->name, 0);
		buffer_printf(out, " stats:\n%16s events: %10llu\n", "SAMPLE",
			      histogram->total.samples);
		if (histogram->lost)
			buffer_printf(out, "%16s events: %10llu\n", "LOST_SAMPLES",
				      histogram->lost);
	}
}

int render_summary(struct view *view, struct error *err __maybe_unused)
{
	put_header(view);
	if (view->options->stats)
		put_stats(view);
	return 0;
}
