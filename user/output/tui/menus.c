// SPDX-License-Identifier: GPL-2.0
/* The small panes: the notes, the sort keys, the threads, and the steps of time. */
#include "output/text/terminal.h"
#include "output/tui/browser.h"

#define TIME_WIDTH 11
#define COMM_WIDTH 16
#define MOMENT_WIDTH 14

/* The zoom into each line's thread. */
struct zooms {
	struct zoom *items;
	size_t len, room;
};

void browse_notes(struct browser *browser)
{
	struct view_options options = { .header = true };
	struct view header = { .options = &options, .report = browser->view.report };
	u32 width = screen_width(browser->display.screen);
	struct text_list text = {};

	buffer_puts(&text.list.border.title, "Warnings, and the recording's header");
	vec_for_each(note, &browser->view.notes) {
		text_list_add_plain(&text, note->text, width);
		text_list_add_plain(&text, "\n", 0);
	}
	put_header(&header);
	text_list_add_plain(&text, buffer_text(&header.text), width);
	text_list_choose(&browser->display, &text);
	text_list_free(&text);
	view_free(&header);
}

void browse_sort_keys(struct browser *browser)
{
	struct query query = browser->now.query;
	struct buffer keys = {};

	vec_for_each(column, &browser->view.report->columns)
		buffer_printf(&keys, "%s%s", keys.len ? "," : "", column->key);
	if (display_prompt(&browser->display, "Sort keys (Ctrl-U clears): ", &keys)) {
		query.sort = keys.len ? strings_add(&browser->strings, buffer_text(&keys)) : NULL;
		browser_go(browser, &query);
	}
	vec_free(&keys);
}

static void add_thread_times(struct text_list *text, const struct accounts *accounts,
			     struct zooms *zooms)
{
	struct buffer *heading = &text->list.border.heading, line = {};

	buffer_printf(heading, "%-*s%8s%*s%*s%*s%*s", COMM_WIDTH, "Command", "Tid", TIME_WIDTH,
		      "Total", TIME_WIDTH, "Running", TIME_WIDTH, "Runnable", TIME_WIDTH,
		      "Blocked");
	vec_for_each(thread, &accounts->threads) {
		line_cell(&line, thread->comm, COMM_WIDTH);
		buffer_printf(&line, "%8d", (s32)thread->key.tid);
		line_duration(&line, states_sum(thread->states), TIME_WIDTH);
		for (enum thread_state state = 0; state < NR_STATES; state++) {
			if (accounts->clocks.events[state])
				line_duration(&line, thread->states[state], TIME_WIDTH);
			else
				buffer_printf(&line, "%*s", TIME_WIDTH, "-");
		}
		text_list_add(text, &line);
		vec_push(zooms, { .has_tid = true, .tid = thread->key.tid });
	}
	vec_free(&line);
}

static void add_thread_shares(struct browser *browser, struct text_list *text,
			      const struct view *view, struct zooms *zooms)
{
	const struct histogram *histogram = shown_event(view, browser);
	struct buffer line = {};

	buffer_printf(&text->list.border.heading, "Overhead  %-*s%8s%*s", COMM_WIDTH, "Command",
		      "Tid", 2 * TIME_WIDTH, "Period");
	vec_for_each(row, &histogram->rows) {
		line_percent(&line, row->self.period, histogram->total.period);
		buffer_puts(&line, "  ");
		line_cell(&line, row->cells[0].text, COMM_WIDTH);
		buffer_printf(&line, "%8s", row->cells[1].text);
		line_period(&line, view, histogram, row->self.period, 2 * TIME_WIDTH);
		text_list_add(text, &line);
		vec_push(zooms, { .comm = strings_add(&browser->strings, row->cells[0].text),
				  .has_tid = true,
				  .tid = strtol(row->cells[1].text, NULL, 10) });
	}
	vec_free(&line);
}

/* With waits, each thread's time in each state; otherwise its share of the event. */
static bool list_threads(struct browser *browser, struct text_list *text, struct zooms *zooms)
{
	struct question question = { browser_side_query(browser, "comm,tid"),
				     .wants = WANT_ACCOUNTS };
	struct zoom *zoom = &question.query.filter.zoom;
	struct view view;

	zoom->comm = NULL;
	zoom->has_pid = zoom->has_tid = false;
	if (!browser_ask_for(&view, browser, &question))
		return false;
	if (view.accounts) {
		buffer_puts(&text->list.border.title, "Threads");
		put_zoom(&text->list.border.title, &view, &question.query);
		add_thread_times(text, view.accounts, zooms);
	} else {
		browser_border(browser, &view, "Threads", &text->list.border);
		add_thread_shares(browser, text, &view, zooms);
	}
	browser_drop(&view);
	return true;
}

void browse_threads(struct browser *browser)
{
	struct text_list text = { .list.border.hints =
					  "Enter zoom into this thread  / search  q back" };
	struct query query = browser->now.query;
	struct zoom *zoom = &query.filter.zoom;
	struct zooms zooms = {};
	size_t choice = NO_CHOICE;

	if (list_threads(browser, &text, &zooms))
		choice = text_list_choose(&browser->display, &text);
	if (choice < zooms.len) {
		zoom->comm = zooms.items[choice].comm;
		zoom->tid = zooms.items[choice].tid;
		zoom->has_tid = true;
		zoom->has_pid = false;
		browser_go(browser, &query);
	}
	text_list_free(&text);
	vec_free(&zooms);
}

struct time_pane {
	struct list list;
	const struct view *view;
	const struct histogram *histogram;
	/* @list.len steps of @quantum each, from @start on. */
	u64 start, quantum, peak, *periods;
	/* The line where Space began a range, or NO_CHOICE. */
	size_t mark;
	u32 width;
};

static void time_layout(struct list *list, u32 width)
{
	container_of(list, struct time_pane, list)->width = width;
}

static void time_line(struct list *list, size_t index, struct buffer *out)
{
	struct time_pane *pane = container_of(list, struct time_pane, list);
	bool marked = pane->mark != NO_CHOICE && index >= min(pane->mark, list->cursor) &&
		      index <= max(pane->mark, list->cursor);
	u32 used = 1 + MOMENT_WIDTH + 8 + TIME_WIDTH + 2;

	buffer_putc(out, marked ? '*' : ' ');
	line_moment(out, pane->view, pane->start + index * pane->quantum, MOMENT_WIDTH);
	line_percent(out, pane->periods[index], pane->histogram->total.period);
	line_period(out, pane->view, pane->histogram, pane->periods[index], TIME_WIDTH);
	buffer_puts(out, "  ");
	line_bar(out, pane->periods[index], pane->peak, pane->width - min(used, pane->width));
}

static void add_up_steps(struct time_pane *pane)
{
	pane->periods = xcalloc(pane->list.len, sizeof(u64));
	vec_for_each(row, &pane->histogram->rows) {
		u64 time = max(row->ranges[0], pane->start);
		u64 *period = &pane->periods[min((time - pane->start) / pane->quantum,
						 pane->list.len - 1)];

		*period += row->self.period;
		pane->peak = max(pane->peak, *period);
	}
}

static bool choose_range(struct browser *browser, struct time_pane *pane, struct zoom *zoom)
{
	struct list *list = &pane->list;
	int key;

	add_up_steps(pane);
	browser_border(browser, pane->view, "Time", &list->border);
	buffer_printf(&list->border.heading, " %*s   Share%*s", MOMENT_WIDTH, "From", TIME_WIDTH,
		      "Period");
	list->border.hints = "Space begin a range  Enter zoom into this line or range  q back";
	while ((key = list_run(&browser->display, list)) != CODE_ENTER && !key_goes_back(key))
		if (key == ' ')
			pane->mark = pane->mark == NO_CHOICE ? list->cursor : NO_CHOICE;
	border_free(&list->border);
	if (pane->mark == NO_CHOICE)
		pane->mark = list->cursor;
	zoom->from = max(zoom->from, pane->start + min(pane->mark, list->cursor) * pane->quantum);
	zoom->to = min(zoom->to ?: U64_MAX,
		       pane->start + (max(pane->mark, list->cursor) + 1) * pane->quantum);
	return key == CODE_ENTER;
}

void browse_time(struct browser *browser)
{
	struct query counting = browser_side_query(browser, "time"), query = browser->now.query;
	const struct timeline *timeline = browser->view.report->timeline;
	struct zoom *zoom = &query.filter.zoom;
	u64 from = zoom->to ? zoom->from : timeline_time(timeline, 0);
	u64 last = zoom->to ? zoom->to - 1 : timeline_time(timeline, timeline->length - 1);
	u32 lines = max(screen_height(browser->display.screen), 14) - 4;
	struct view view;
	struct time_pane pane = {
		.list = { .line = time_line, .layout = time_layout, .owns_space = true },
		.view = &view,
		.quantum = timeline_round((last - from) / lines),
		.mark = NO_CHOICE,
	};

	if (last <= from) {
		display_say(&browser->display, "There is no range of time to divide");
		return;
	}
	counting.time_quantum = pane.quantum;
	if (!browser_ask(&view, browser, &counting))
		return;
	pane.histogram = shown_event(&view, browser);
	pane.start = from - from % pane.quantum;
	pane.list.len = (last - pane.start) / pane.quantum + 1;
	if (!view_has_rates(&view))
		display_say(&browser->display, "A field named time hides the sort key: use --time");
	else if (choose_range(browser, &pane, zoom))
		browser_go(browser, &query);
	free(pane.periods);
	browser_drop(&view);
}
