// SPDX-License-Identifier: GPL-2.0
#include "output/tui/browser.h"

#include "decode/perf/waits.h"
#include "output/text/filters.h"
#include "output/text/terminal.h"

bool answer_ask(struct answer *answer, struct browser *browser, const struct query *query)
{
	struct error err;

	display_busy(&browser->display);
	answer->report = profile_ask(browser->profile, query, &err);
	if (!answer->report) {
		display_say(&browser->display, "%s", err.text);
		return false;
	}
	view_init(&answer->view, answer->report, browser->options);
	if (answer->view.histograms.len)
		return true;
	display_say(&browser->display, "No event is left");
	answer_free(answer);
	return false;
}

void answer_free(struct answer *answer)
{
	view_free(&answer->view);
	report_free(answer->report);
}

const struct histogram *answer_event(const struct answer *answer, const struct browser *browser)
{
	return answer->view.histograms
		.items[min(browser->now.event, answer->view.histograms.len - 1)];
}

int answer_column(const struct answer *answer, const char *key)
{
	vec_for_each(column, &answer->report->columns)
		if (!strcmp(column->key, key))
			return (int)(column - answer->report->columns.items);
	return -1;
}

struct query browser_side_query(const struct browser *browser, const char *sort)
{
	struct query query = browser->now.query;

	query.sort = sort;
	query.children = query.branches = CHOICE_NO;
	query.mem_mode = false;
	query.percent_limit = 0;
	query.worst = query.gather = 0;
	/* A search picks rows of the table; it does not narrow the profile. */
	query.filter.symbol_part = NULL;
	return query;
}

static bool take_answer(struct browser *browser, const struct query *query)
{
	struct answer answer;

	if (!answer_ask(&answer, browser, query))
		return false;
	answer_free(&browser->answer);
	browser->answer = answer;
	browser->now.query = *query;
	browser->serial++;
	return true;
}

static size_t first_event_with_samples(const struct answer *answer)
{
	vec_for_each(each, &answer->view.histograms)
		if ((*each)->total.samples)
			return each - answer->view.histograms.items;
	return 0;
}

bool browser_go(struct browser *browser, const struct query *query)
{
	struct position before = browser->now;
	struct query plain = *query;

	plain.gather = before.query.gather = 0;
	if (!take_answer(browser, &plain))
		return false;
	vec_push(&browser->history, before);
	browser->now.row = 0;
	if (plain.feed != before.query.feed)
		browser->now.event = first_event_with_samples(&browser->answer);
	return true;
}

bool browser_back(struct browser *browser)
{
	struct position before;

	if (!browser->history.len)
		return false;
	before = browser->history.items[--browser->history.len];
	if (before.query.feed == browser->now.query.feed)
		before.event = browser->now.event;
	if (take_answer(browser, &before.query))
		browser->now = before;
	return true;
}

bool browser_gather_stacks(struct browser *browser)
{
	struct query query = browser->now.query;

	query.gather = GATHER_STACKS;
	return browser->now.query.gather || take_answer(browser, &query);
}

void line_duration(struct buffer *out, u64 nanoseconds, u32 width)
{
	buffer_printf(out, "%*s", width, duration_text((double)nanoseconds).text);
}

void line_period(struct buffer *out, const struct answer *answer, const struct histogram *histogram,
		 u64 period, u32 width)
{
	if (view_period_is_time(&answer->view, histogram))
		line_duration(out, period, width);
	else
		put_decimal(out, period, width);
}

void line_moment(struct buffer *out, const struct answer *answer, u64 time, u32 width)
{
	u64 since = time - min(time, answer->report->first_time);
	char text[32];

	snprintf(text, sizeof(text), "+%llu.%06llus", since / NSEC_PER_SEC,
		 since % NSEC_PER_SEC / NSEC_PER_USEC);
	buffer_printf(out, "%*s", width, text);
}

static void put_term(struct buffer *out, const char *name, const char *text)
{
	if (!text)
		return;
	buffer_printf(out, ", %s ", name);
	put_name(out, text, 0);
}

void put_zoom(struct buffer *out, const struct answer *answer, const struct query *query)
{
	const struct zoom *zoom = &query->filter.zoom;
	struct query typed = *query;
	struct buffer flags = {};

	put_term(out, "thread", zoom->comm);
	if (zoom->has_pid)
		buffer_printf(out, ", pid %d", (int)zoom->pid);
	if (zoom->has_tid)
		buffer_printf(out, ", tid %d", (int)zoom->tid);
	put_term(out, "object", zoom->dso);
	if (zoom->to) {
		buffer_puts(out, ", ");
		line_duration(out, zoom->to - zoom->from, 0);
		buffer_puts(out, " from ");
		line_moment(out, answer, zoom->from, 0);
	}
	put_term(out, "search", query->filter.symbol_part);
	if (query->relative)
		buffer_puts(out, ", relative");
	typed.filter.symbol_part = NULL;
	put_filter_flags(&flags, &typed);
	if (flags.len)
		put_term(out, "with", buffer_text(&flags) + 1);
	vec_free(&flags);
}

static const char *sample_noun(const struct answer *answer, const struct histogram *histogram)
{
	if (view_has_spans(&answer->view))
		return "span";
	return wait_kind(histogram->event) ? "wait" : "sample";
}

void browser_border(const struct browser *browser, const struct answer *answer, const char *name,
		    struct border *border)
{
	const struct histogram *histogram = answer_event(answer, browser);
	const struct warnings *warnings = &answer->view.warnings;
	struct buffer *title = &border->title;

	title->len = border->warning.len = 0;
	if (name)
		buffer_printf(title, "%s: ", name);
	put_name(title, histogram->event->name, 0);
	if (answer->view.histograms.len > 1)
		buffer_printf(title, " (%zu/%zu)", browser->now.event + 1,
			      answer->view.histograms.len);
	buffer_printf(title, ", %llu", histogram->shown.samples);
	if (histogram->shown.samples != histogram->total.samples)
		buffer_printf(title, " of %llu", histogram->total.samples);
	buffer_printf(title, " %s%s", sample_noun(answer, histogram),
		      plural(histogram->total.samples));
	if (view_period_is_time(&answer->view, histogram)) {
		buffer_puts(title, ", ");
		line_duration(title, histogram->shown.period, 0);
	}
	put_zoom(title, answer, &answer->report->query);
	if (!warnings->len)
		return;
	buffer_printf(&border->warning, "Warning 1/%zu (i): ", warnings->len);
	put_name(&border->warning, warnings->items[0], 0);
}

int tui_run(struct report *first, const struct view_options *options,
	    struct terminal_state *terminal, struct error *err)
{
	struct browser browser = { .profile = first->profile,
				   .options = options,
				   .now.query = first->query,
				   .answer.report = first };

	view_init(&browser.answer.view, first, options);
	browser.now.event = first_event_with_samples(&browser.answer);
	if (first->histograms.len)
		browser.display.screen = screen_open(terminal, options->colour, err);
	else
		error_format(err, ENODATA, "the recording has no events");
	if (browser.display.screen) {
		browse_table(&browser);
		screen_close(browser.display.screen);
	}
	answer_free(&browser.answer);
	vec_free(&browser.history);
	vec_free(&browser.display.message);
	vec_free(&browser.display.wanted);
	strings_free(&browser.strings);
	return browser.display.screen ? 0 : -err->code;
}
