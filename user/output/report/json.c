// SPDX-License-Identifier: GPL-2.0
#include "output/report/json.h"

#include "base/escape.h"
#include "decode/records.h"
#include "output/report/loss.h"

void json_key(struct buffer *out, const char *name)
{
	/* An empty buffer was drained, which happens only after a whole value. */
	char last = out->len ? *vec_last(out) : '}';

	if (last != '{' && last != '[')
		buffer_putc(out, ',');
	if (name) {
		escape_json(out, name, strlen(name));
		buffer_putc(out, ':');
	}
}

void json_open(struct buffer *out, const char *name, char bracket)
{
	json_key(out, name);
	buffer_putc(out, bracket);
}

void json_string(struct buffer *out, const char *name, const char *text)
{
	json_key(out, name);
	if (text)
		escape_json(out, text, strlen(text));
	else
		buffer_puts(out, "null");
}

void json_number(struct buffer *out, const char *name, u64 value)
{
	json_key(out, name);
	buffer_decimal(out, value);
}

void json_real(struct buffer *out, const char *name, double value)
{
	json_key(out, name);
	buffer_printf(out, "%.4f", value);
}

void json_bool(struct buffer *out, const char *name, bool value)
{
	json_key(out, name);
	buffer_puts(out, value ? "true" : "false");
}

void json_strings(struct buffer *out, const char *name, const struct warnings *list)
{
	json_open(out, name, '[');
	vec_for_each(text, list)
		json_string(out, NULL, *text);
	buffer_putc(out, ']');
}

void json_cells(struct buffer *out, const struct report *report, const struct cell *cells)
{
	vec_for_each(column, &report->columns) {
		const char *text = cells++->text;

		if (column->numeric && is_integer(text)) {
			json_key(out, column->key);
			buffer_puts(out, text);
		} else {
			json_string(out, column->key, text);
		}
	}
}

static void put_unnamed(struct buffer *out, const struct report *report)
{
	u64 all = unnamed_total(report);

	json_open(out, "unnamed", '{');
	json_number(out, "samples", all);
	json_real(out, "percent", percent(all, report->samples));
	json_open(out, "objects", '[');
	vec_for_each(unnamed, &report->unnamed) {
		json_open(out, NULL, '{');
		json_string(out, "dso", unnamed->dso);
		json_number(out, "samples", unnamed->samples);
		json_real(out, "percent", percent(unnamed->samples, report->samples));
		json_string(out, "advice", unnamed_advice(unnamed));
		buffer_putc(out, '}');
	}
	buffer_puts(out, "]}");
}

static void put_recordings(struct buffer *out, const struct report *report)
{
	json_open(out, "recordings", '[');
	vec_for_each(each, &report->recordings) {
		const struct host *host = &(*each)->host;

		json_open(out, NULL, '{');
		json_string(out, "host", host->name);
		json_string(out, "release", host->release);
		json_string(out, "arch", host->arch);
		json_string(out, "command", host->command);
		json_string(out, "backend", recording_info(*each, "backend"));
		buffer_putc(out, '}');
	}
	buffer_putc(out, ']');
}

void json_begin_report(struct view *view)
{
	const struct report *report = view->report;
	struct buffer *out = &view->text;

	buffer_puts(out, "{\"version\":1");
	json_bool(out, "complete", report->complete);
	json_open(out, "records", '{');
	for (u32 type = 0; type < RECORD_TYPES; type++)
		if (report->records[type] && record_type_name(type))
			json_number(out, record_type_name(type), report->records[type]);
	buffer_putc(out, '}');
	json_strings(out, "warnings", &view->warnings);
	put_recordings(out, report);
	put_unnamed(out, report);
	if (loss_total(report))
		json_number(out, "suggested_ring_pages", loss_ring_pages(report));
}

static void put_cpu(struct buffer *out, u64 cpu)
{
	if (cpu == NO_ID)
		json_string(out, "cpu", NULL);
	else
		json_number(out, "cpu", cpu);
}

static void put_loss(struct buffer *out, const struct histogram *histogram)
{
	struct cpu_losses cpus = {};

	json_number(out, "lost", histogram->lost);
	loss_by_cpu(histogram, &cpus);
	json_open(out, "lost_by_cpu", '[');
	vec_for_each(cpu, &cpus) {
		json_open(out, NULL, '{');
		put_cpu(out, cpu->key);
		json_number(out, "lost", cpu->lost);
		buffer_putc(out, '}');
	}
	buffer_putc(out, ']');
	json_open(out, "gaps", '[');
	vec_for_each(gap, &histogram->gaps) {
		json_open(out, NULL, '{');
		put_cpu(out, gap->cpu);
		json_number(out, "count", gap->count);
		json_number(out, "first_time", gap->first_time);
		json_number(out, "last_time", gap->last_time);
		buffer_putc(out, '}');
	}
	buffer_putc(out, ']');
	vec_free(&cpus);
}

void json_begin_event(struct buffer *out, const struct histogram *histogram)
{
	json_open(out, NULL, '{');
	json_string(out, "name", histogram->event->name);
	json_number(out, "samples", histogram->total.samples);
	json_number(out, "period", histogram->total.period);
	put_loss(out, histogram);
}

static void put_event(struct view *view, const struct histogram *histogram)
{
	struct buffer *out = &view->text;

	json_begin_event(out, histogram);
	json_open(out, "rows", '[');
	vec_for_each(row, &histogram->rows) {
		json_key(out, NULL);
		buffer_puts(out, "\n{");
		json_cells(out, view->report, row->cells);
		json_number(out, "samples", row->self.samples);
		json_number(out, "period", row->self.period);
		if (view->report->mode == MODE_CUMULATIVE) {
			json_number(out, "children_samples", row->children.samples);
			json_number(out, "children_period", row->children.period);
		}
		buffer_putc(out, '}');
		view_drain(view);
	}
	buffer_puts(out, "]}");
}

int render_json(struct view *view, struct error *err)
{
	(void)err;
	json_begin_report(view);
	json_open(&view->text, "events", '[');
	vec_for_each(histogram, &view->histograms)
		put_event(view, *histogram);
	buffer_puts(&view->text, "]}\n");
	return 0;
}
