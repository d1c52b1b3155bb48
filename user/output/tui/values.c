// SPDX-License-Identifier: GPL-2.0
/* The distribution of spans, waits or a field's values, and the worst cases one by one. */
#include "analysis/derive/distribution.h"
#include "decode/perf/waits.h"
#include "output/text/one-line.h"
#include "output/text/terminal.h"
#include "output/text/worst.h"
#include "output/tui/browser.h"

#define USUAL_WORST 100
#define VALUE_WIDTH 9
#define MOMENT_WIDTH 13
#define COMM_WIDTH 12
#define BAR_WIDTH 44
/* What a zoom takes on each side of a sample that has no length. */
#define INSTANT_MARGIN NSEC_PER_MSEC

struct values_pane {
	struct text_list text;
	struct browser *browser;
	struct view view;
	const struct histogram *histogram;
	bool is_time;
	/* The line of the first worst case. */
	size_t first_worst;
};

static void put_value(const struct values_pane *pane, struct buffer *out, s128 value)
{
	struct buffer text = {};

	if (pane->is_time)
		put_duration(&text, (double)value);
	else
		put_wide(&text, value);
	buffer_printf(out, " %*s", VALUE_WIDTH, buffer_text(&text));
	vec_free(&text);
}

static void add_distribution(struct values_pane *pane, struct buffer *line)
{
	struct value_buckets buckets = {};
	u64 most = 0;

	distribution_buckets(pane->histogram, &buckets);
	vec_for_each(bucket, &buckets)
		most = max(most, bucket->samples);
	buffer_printf(line, "%c %*s %*s %*s", STYLE_HEADING, VALUE_WIDTH, "From", VALUE_WIDTH, "To",
		      VALUE_WIDTH, "Count");
	text_list_add(&pane->text, line);
	vec_for_each(bucket, &buckets) {
		put_value(pane, line, bucket->low);
		put_value(pane, line, bucket->high);
		put_decimal(line, bucket->samples, VALUE_WIDTH + 1);
		buffer_puts(line, "  ");
		line_bar(line, bucket->samples, most, BAR_WIDTH);
		text_list_add(&pane->text, line);
	}
	vec_free(&buckets);
}

static u64 start_of(const struct values_pane *pane, const struct worst *worst)
{
	return wait_kind(pane->histogram->event) ? wait_start(&worst->sample) : worst->sample.time;
}

static void add_worst(struct values_pane *pane, struct buffer *line)
{
	struct buffer text = {};

	buffer_printf(line, "%c %*s%*s  %-*s%8s", STYLE_HEADING, VALUE_WIDTH, "Worst", MOMENT_WIDTH,
		      "From", COMM_WIDTH, "Command", "Tid");
	text_list_add(&pane->text, line);
	pane->first_worst = pane->text.lines.len;
	vec_for_each(worst, &pane->histogram->worst) {
		put_value(pane, line, worst->value);
		line_moment(line, &pane->view, start_of(pane, worst), MOMENT_WIDTH);
		buffer_puts(line, "  ");
		line_cell(line, worst->task.comm, COMM_WIDTH);
		buffer_printf(line, "%8d  ", (s32)worst->task.tid);
		sample_in_one_line(&text, &pane->view, pane->histogram, worst);
		put_name(line, buffer_text(&text), 0);
		text_list_add(&pane->text, line);
	}
	vec_free(&text);
}

/* What else happened during a span is in the recording's own events, so the spans are left. */
static void zoom_to(struct values_pane *pane, const struct worst *worst)
{
	struct query query = pane->browser->now.query;
	bool lasts = query.feed || wait_kind(pane->histogram->event);
	u64 start = start_of(pane, worst), margin = lasts ? 0 : INSTANT_MARGIN;

	if (query.feed) {
		query.feed = NULL;
		query.sort = query.value = query.filter.fields = query.filter.events = NULL;
	}
	query.filter.zoom = (struct zoom){
		.has_tid = worst->sample.tid != NO_ID,
		.tid = worst->sample.tid,
		.from = start - min(start, margin),
		.to = start + (lasts ? worst->sample.period : margin) + 1,
	};
	browser_go(pane->browser, &query);
}

/* True if the user zoomed to its time. */
static bool show_case(struct values_pane *pane, const struct worst *worst)
{
	struct text_list text = { .list.border.hints =
					  "Enter zoom to its thread and time  q back" };
	struct view *view = &pane->view;
	bool zoom;

	browser_border(pane->browser, &pane->view, "One case", &text.list.border);
	view->text.len = 0;
	worst_put_one(view, pane->histogram, worst);
	text_list_add_plain(&text, buffer_text(&view->text),
			    screen_width(pane->browser->display.screen));
	zoom = text_list_choose(&pane->browser->display, &text) != NO_CHOICE;
	if (zoom)
		zoom_to(pane, worst);
	text_list_free(&text);
	return zoom;
}

static void show(struct values_pane *pane, const char *field)
{
	struct statistics statistics = sketch_statistics(pane->histogram->value);
	struct list *list = &pane->text.list;
	struct buffer line = {};
	size_t choice;

	browser_border(pane->browser, &pane->view, field, &list->border);
	list->border.hints = "Enter open a worst case  / search  q back";
	for (enum statistic which = 0; statistics.count && which < NR_STATISTICS; which++) {
		buffer_printf(&list->border.heading, "%s%s ", which ? "  " : "",
			      statistic_names[which]);
		put_statistic(&list->border.heading, &statistics, which, pane->is_time);
	}
	add_distribution(pane, &line);
	text_list_add(&pane->text, &line);
	add_worst(pane, &line);
	list->cursor = pane->first_worst;
	while ((choice = text_list_choose(&pane->browser->display, &pane->text)) != NO_CHOICE)
		if (choice >= pane->first_worst &&
		    show_case(pane, &pane->histogram->worst.items[choice - pane->first_worst]))
			break;
	text_list_free(&pane->text);
	vec_free(&line);
}

void browse_values(struct browser *browser)
{
	const struct histogram *shown = shown_event(&browser->view, browser);
	const char *field = value_field(&browser->now.query, shown);
	struct values_pane pane = { .browser = browser };
	struct query query;

	if (!field) {
		display_say(
			&browser->display,
			"This event has no values: use --span or --value, or Tab to the waits of --off-cpu");
		return;
	}
	query = distribution_query(browser_side_query(browser, NULL), field,
				   browser->now.query.worst ?: USUAL_WORST, &browser->strings);
	if (!browser_ask(&pane.view, browser, &query))
		return;
	pane.histogram = shown_event(&pane.view, browser);
	pane.is_time = view_period_is_time(&pane.view, pane.histogram);
	show(&pane, field);
	browser_drop(&pane.view);
}
