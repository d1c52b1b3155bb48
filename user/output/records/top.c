// SPDX-License-Identifier: GPL-2.0
/*
 * A live table of the functions that are hot, with their callers. A row's share is of its event's
 * periods, as in the report, except that tracepoints and producers' events share one total. Every
 * screen halves the weight of what came before.
 */
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "decode/perf/waits.h"
#include "output/records/printer.h"

/* A live table drops its lightest rows at this many, so that memory does not grow with time. */
#define MAX_ROWS 8192
/* A row is dropped once it has faded below this share of one sample. */
#define LEAST_RECENT 0.01
#define PLAIN_ROWS 25
#define MAX_CALLERS 3
#define NAME_WIDTH 24

struct top_row {
	struct {
		const struct event *event;
		/* @caller is NULL in a function's own row. */
		const char *dso, *sym, *caller;
	} key;
	/* Periods and samples, both fading. */
	double weight, recent;
	u64 samples;
	/* Set by rank(): the share of this row, and that of its function's row. */
	double share, function_share;
};

struct top_total {
	/* NULL for tracepoints and producers' events. */
	const struct event *key;
	double weight;
};

struct top {
	TABLE(struct top_row) rows;
	TABLE(struct top_total) totals;
	/* When the last screen was drawn, and how many samples there were by then. */
	u64 drawn, drawn_samples;
};

static double *total_of(struct top *top, const struct event *event)
{
	const struct event *key = event_is_written(event) && !wait_kind(event) ? NULL : event;

	return &table_add(&top->totals, &key)->weight;
}

/* Functions by share, each followed by its callers by share. */
static int heaviest_first(const void *left, const void *right)
{
	const struct top_row *a = left, *b = right;
	int order = compare(b->function_share, a->function_share);

	order = order ?: strcmp(a->key.sym, b->key.sym) ?: strcmp(a->key.dso, b->key.dso);
	order = order ?: compare(a->key.event->index, b->key.event->index);
	order = order ?: compare(!!a->key.caller, !!b->key.caller) ?: compare(b->share, a->share);
	return order ?: strcmp(a->key.caller ?: "", b->key.caller ?: "");
}

/* Leaves the @keep heaviest rows, in order. */
static void rank(struct top *top, size_t keep)
{
	typeof(top->rows) all = top->rows;

	table_for_each(row, &all) {
		double total = *total_of(top, row->key.event) ?: 1;
		typeof(row->key) function = row->key;

		function.caller = NULL;
		row->share = row->weight / total;
		row->function_share = (table_find(&all, &function) ?: row)->weight / total;
	}
	memset(&top->rows, 0, sizeof(top->rows));
	vec_sort(&all, heaviest_first);
	table_for_each(row, &all) {
		if (top->rows.len < keep && row->recent >= LEAST_RECENT)
			*table_add(&top->rows, &row->key) = *row;
	}
	table_free(&all);
}

/* The first frame of the chain that lies outside the function called @name. */
static const char *find_caller(struct dump *dump, const struct item *item, const char *name)
{
	const struct frames *chain = item_chain(dump, item);
	size_t own = 0;

	while (own < chain->len && chain->items[own].inlined)
		own++;
	own = own < chain->len && chain->items[own].name == name ? own + 1 : 0;
	if (own < chain->len)
		return chain->items[own].name;
	return chain->cut ? cut_text(chain->cut)->frame : NULL;
}

static void count_row(struct top *top, const struct top_row *sought)
{
	struct top_row *row = table_add(&top->rows, &sought->key);

	row->weight += sought->weight;
	row->recent++;
	row->samples++;
}

static void top_hidden(struct dump *dump, const struct item *item)
{
	*total_of(dump->state, item->sample.event) +=
		(double)selection_period(dump->selection, &item->sample);
}

static void top_item(struct dump *dump, const struct item *item)
{
	struct top_row sought = { .key = { item->sample.event, "-", "-", NULL } };
	struct top *top = dump->state;

	if (!item_is_sample(item))
		return;
	if (event_is_located(item->sample.event)) {
		struct frame frame;

		own_frame(dump, item, &frame);
		sought.key.dso = frame_dso(&frame);
		sought.key.sym = frame.name;
	}
	if (top->rows.len >= MAX_ROWS && stream_is_live(dump->stream))
		rank(top, MAX_ROWS / 2);
	sought.weight = (double)selection_period(dump->selection, &item->sample);
	*total_of(top, item->sample.event) += sought.weight;
	count_row(top, &sought);
	if (sample_has_chain(&item->sample))
		sought.key.caller = find_caller(dump, item, sought.key.sym);
	if (sought.key.caller)
		count_row(top, &sought);
}

/* Cuts what follows @start to @width bytes, which are at least as many columns. */
static void cut(struct buffer *out, size_t start, size_t width)
{
	if (out->len - start <= width)
		return;
	out->len = start + width;
	while (out->len > start && (out->items[out->len] & 0xc0) == 0x80)
		out->len--;
}

static void put_column(struct buffer *out, const char *text)
{
	size_t start = out->len;

	put_escaped(out, text);
	cut(out, start, NAME_WIDTH);
	buffer_printf(out, "%*s", (int)(start + NAME_WIDTH + 1 - out->len), "");
}

/* Ends the line that began at @start. Erasing a line at a time keeps a terminal from flickering. */
static size_t end_line(struct buffer *out, size_t start, const struct winsize *screen)
{
	if (screen) {
		cut(out, start, screen->ws_col - 1);
		put_literal(out, "\033[K");
	}
	buffer_putc(out, '\n');
	return out->len;
}

static void put_row(struct buffer *out, const struct top_row *row, bool events)
{
	buffer_printf(out, "%7.2f%% %10llu  ", 100 * row->share, row->samples);
	if (events)
		put_column(out, row->key.caller ? "" : row->key.event->name);
	put_column(out, row->key.caller ? "" : row->key.dso);
	if (row->key.caller)
		put_literal(out, "  <- ");
	put_escaped(out, row->key.caller ?: row->key.sym);
}

static void draw_table(struct dump *dump, size_t start, const struct winsize *screen, size_t lines)
{
	bool events = stream_recording(dump->stream)->events.len > 1;
	struct top *top = dump->state;
	struct buffer *out = &dump->out;
	size_t callers = 0, unseen = 0;

	rank(top, SIZE_MAX);
	put_literal(out, "   Share    Samples  ");
	if (events)
		put_column(out, "Event");
	put_column(out, "Shared Object");
	put_literal(out, "Symbol");
	start = end_line(out, start, screen);
	table_for_each(row, &top->rows) {
		callers = row->key.caller ? callers + 1 : 0;
		unseen += !lines && !callers;
		if (!lines || callers > MAX_CALLERS)
			continue;
		put_row(out, row, events);
		start = end_line(out, start, screen);
		lines--;
	}
	if (unseen && !screen)
		buffer_printf(out, "%21sand %zu lighter rows\n", "", unseen);
}

static void draw(struct dump *dump)
{
	const struct recording *recording = stream_recording(dump->stream);
	struct winsize size = {}, *screen = NULL;
	struct top *top = dump->state;
	struct buffer *out = &dump->out;
	u64 time = monotonic_now();
	size_t start;

	if (stream_is_live(dump->stream) && !ioctl(fileno(dump->file), TIOCGWINSZ, &size)) {
		size.ws_row = size.ws_row ? max(size.ws_row, 4) : 24;
		size.ws_col = size.ws_col ?: 80;
		screen = &size;
		put_literal(out, "\033[H");
	}
	start = out->len;
	buffer_printf(out, "%llu samples", dump->totals.samples);
	if (recording->events.len == 1) {
		put_literal(out, " of ");
		put_escaped(out, recording->events.items[0]->name);
	}
	if (stream_is_live(dump->stream))
		buffer_printf(out, ", %.0f a second",
			      (double)(dump->totals.samples - top->drawn_samples) * NSEC_PER_SEC /
				      (double)(time - top->drawn + 1));
	buffer_printf(out, ", %llu lost%s", dump->totals.lost,
		      dump->options->keyboard < 0 ? "" : "; q quits");
	draw_table(dump, end_line(out, start, screen), screen,
		   screen ? size.ws_row - 3U : PLAIN_ROWS);
	buffer_puts(out, screen ? "\033[J" : "\n");
	top->drawn = time;
	top->drawn_samples = dump->totals.samples;
}

static void top_begin(struct dump *dump)
{
	struct top *top = dump->state;

	top->drawn = monotonic_now();
}

static void top_pause(struct dump *dump)
{
	struct pollfd keys = { .fd = dump->options->keyboard, .events = POLLIN };
	struct top *top = dump->state;
	char key;

	if (!stream_is_live(dump->stream))
		return;
	while (poll(&keys, 1, 0) > 0 && read(keys.fd, &key, 1) == 1) {
		if (key == 'q' || key == 'Q')
			stream_stop(dump->stream);
	}
	if (monotonic_now() - top->drawn < dump->options->refresh)
		return;
	draw(dump);
	table_for_each(total, &top->totals)
		total->weight /= 2;
	table_for_each(row, &top->rows) {
		row->weight /= 2;
		row->recent /= 2;
	}
}

static void top_end(struct dump *dump)
{
	struct top *top = dump->state;

	draw(dump);
	table_free(&top->rows);
	table_free(&top->totals);
}

const struct printer top_printer = {
	.state_size = sizeof(struct top),
	.begin = top_begin,
	.item = top_item,
	.hidden = top_hidden,
	.pause = top_pause,
	.end = top_end,
};
