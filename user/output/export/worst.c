// SPDX-License-Identifier: GPL-2.0
/* The worst cases as JSON and CSV. */
#include "output/text/worst.h"

#include "output/export/csv.h"
#include "output/export/json.h"
#include "output/export/why.h"
#include "output/text/payload.h"
#include "output/text/units.h"

static void put_json_stack(struct buffer *out, const char *name, const struct worst *worst)
{
	json_open(out, name, '[');
	vec_for_each(frame, &worst->frames)
		json_string(out, NULL, (*frame)->sym);
	buffer_putc(out, ']');
}

static void put_json_sample(struct view *view, const struct histogram *histogram,
			    const struct worst *worst, struct buffer *text)
{
	const struct worst *waker = worst_waker(view, histogram, worst);
	struct kernel_names kernel = { .profile = view->report->profile };
	struct address_names names = { profile_kernel_name, &kernel };
	struct buffer *out = &view->text;

	json_open(out, NULL, '{');
	json_number(out, "time", worst->sample.time);
	json_wide(out, "value", worst->value);
	if (worst->format)
		json_payload(out, worst->format, &worst->sample, &names, text);
	else
		buffer_puts(out, ",\"fields\":{}");
	free(kernel.name);
	if (view_has_spans(view))
		json_bool(out, "open", worst_is_open(view->report, worst));
	json_string(out, "comm", worst->task.comm);
	json_signed(out, "pid", (s32)worst->sample.pid);
	json_signed(out, "tid", (s32)worst->sample.tid);
	json_signed(out, "cpu", (s32)worst->sample.cpu);
	put_json_stack(out, "stack", worst);
	why_put_worst_json(out, view->answer->why, worst);
	if (waker)
		put_json_stack(out, "waker_stack", waker);
	text->len = 0;
	worst_put_command(text, view, histogram, worst);
	json_string(out, "command", buffer_text(text));
	buffer_putc(out, '}');
	view_drain(view);
}

void worst_put_json(struct view *view, const struct histogram *histogram)
{
	struct buffer text = {};

	json_open(&view->text, "worst", '[');
	vec_for_each(worst, &histogram->worst)
		if (worst_is_listed(view, histogram))
			put_json_sample(view, histogram, worst, &text);
	buffer_putc(&view->text, ']');
	vec_free(&text);
}

static void put_csv_text(struct buffer *out, struct buffer *text)
{
	buffer_putc(out, ',');
	escape_csv(out, buffer_text(text));
	text->len = 0;
}

void worst_put_csv(struct view *view)
{
	struct buffer *out = &view->text, text = {};

	buffer_puts(out, "event,time,value,comm,pid,tid,cpu,across_loss,fields,command\n");
	vec_for_each(each, &view->histograms) {
		vec_for_each(worst, &(*each)->worst) {
			if (!worst_is_listed(view, *each))
				break;
			escape_csv(out, (*each)->event->name);
			buffer_printf(out, ",%llu,", worst->sample.time);
			put_wide(out, worst->value);
			buffer_puts(&text, worst->task.comm);
			put_csv_text(out, &text);
			buffer_printf(out, ",%d,%d,%d,%d", (s32)worst->sample.pid,
				      (s32)worst->sample.tid, (s32)worst->sample.cpu,
				      view_has_spans(view) && worst_number(worst, "across_loss"));
			worst_put_fields(&text, view, worst, true);
			put_csv_text(out, &text);
			worst_put_command(&text, view, *each, worst);
			put_csv_text(out, &text);
			buffer_putc(out, '\n');
			view_drain(view);
		}
	}
	vec_free(&text);
}
