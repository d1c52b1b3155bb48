// SPDX-License-Identifier: GPL-2.0
/* Single records with their fields, and the distribution and worst cases of an event's values. */
#include "analysis/derive/distribution.h"
#include "base/json.h"
#include "decode/perf/waits.h"
#include "output/page/page.h"
#include "output/export/json.h"
#include "output/export/why.h"
#include "output/text/one-line.h"
#include "output/text/worst.h"

u32 page_task(struct page *page, struct task task)
{
	struct page_task *entry;

	task.comm = strings_add(&page->names, task.comm);
	task.host = strings_add(&page->names, task.host);
	entry = table_add(&page->tasks, &task);
	return table_index(&page->tasks, entry);
}

/*
 * A record is its time, period, task, CPU, value and text, and whether it is a span that is open.
 * A worst case ends with its causes.
 */
static void put_records(struct page *page, const struct view *view, const char *name,
			const struct histogram *histogram, const struct sample_list *list)
{
	struct buffer *out = &page->view->text, text = {};

	json_open(out, name, '[');
	vec_for_each(kept, list) {
		const struct sample *sample = &kept->sample;

		json_open(out, NULL, '[');
		json_number(out, NULL, timeline_position(page->records->timeline, sample->time));
		json_number(out, NULL, sample->period);
		json_number(out, NULL, page_task(page, kept->task));
		json_signed(out, NULL, (s32)sample->cpu);
		json_wide(out, NULL, kept->value);
		sample_in_one_line(&text, view, histogram, kept);
		json_string(out, NULL, buffer_text(&text));
		json_number(out, NULL, worst_is_open(view->report, kept));
		if (view == page->view && list == &histogram->worst) {
			json_open(out, NULL, '{');
			why_put_worst_json(out, view->answer->why, kept);
			buffer_putc(out, '}');
		}
		buffer_putc(out, ']');
		view_drain(page->view);
	}
	buffer_putc(out, ']');
	vec_free(&text);
}

static void put_buckets(struct buffer *out, const struct histogram *histogram)
{
	struct value_buckets buckets = {};

	distribution_buckets(histogram, &buckets);
	json_open(out, "buckets", '[');
	vec_for_each(bucket, &buckets) {
		json_open(out, NULL, '{');
		json_wide(out, "low", bucket->low);
		json_wide(out, "high", bucket->high);
		json_number(out, "count", bucket->samples);
		buffer_putc(out, '}');
	}
	buffer_putc(out, ']');
	vec_free(&buckets);
}

static void put_value(struct page *page, const struct histogram *histogram)
{
	const struct query *query = &page->view->report->query;
	struct buffer *out = &page->view->text;

	json_open(out, "value", '{');
	json_string(out, "field", value_field(query, histogram));
	json_bool(out, "nanoseconds", view_period_is_time(page->view, histogram));
	json_number(out, "worst_limit", page->records->query.worst);
	json_statistics(out, "statistics", histogram->value);
	put_buckets(out, histogram);
	put_records(page, page->view, "worst", histogram, &histogram->worst);
	buffer_putc(out, '}');
}

void page_put_records(struct page *page, const struct histogram *histogram)
{
	const struct report *report = page->view->report;

	histogram = page_same_event(page, page->records, histogram);
	if (!histogram)
		return;
	json_bool(&page->view->text, "all_records",
		  histogram->first.len == histogram->shown.samples);
	why_put_json(&page->view->text, page->view->answer->why, histogram);
	put_records(page, page->view, "records", histogram, &histogram->first);
	if (value_field(&report->query, histogram) && histogram->value)
		put_value(page, histogram);
}

void page_put_around(struct page *page)
{
	const struct report *around = page->view->answer->around;
	struct view recorded = { .options = page->view->options, .report = around };
	struct buffer *out = &page->view->text;

	json_open(out, "around", '[');
	for (size_t i = 0; around && i < around->histograms.len; i++) {
		const struct histogram *histogram = &around->histograms.items[i];

		if (!histogram->worst.len || wait_kind(histogram->event) == WAIT_WAKER)
			continue;
		json_open(out, NULL, '{');
		json_string(out, "name", histogram->event->name);
		json_bool(out, "is_wait", wait_kind(histogram->event));
		json_bool(out, "all_records", histogram->worst.len == histogram->shown.samples);
		put_records(page, &recorded, "records", histogram, &histogram->worst);
		buffer_putc(out, '}');
	}
	buffer_putc(out, ']');
}
