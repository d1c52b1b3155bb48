// SPDX-License-Identifier: GPL-2.0
/* --top's table of the functions that are hot, with their callers. */
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "analysis/stream/top.h"
#include "base/clock.h"
#include "output/records/printer.h"

#define PLAIN_ROWS 25
#define MAX_CALLERS 3
#define NAME_WIDTH 24

struct top_screen {
	struct top top;
	/* When the last screen was drawn, and how many samples there were by then. */
	u64 drawn, drawn_samples;
};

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
	struct top_screen *state = dump->state;
	struct buffer *out = &dump->out;
	size_t callers = 0, unseen = 0;

	top_rank(&state->top);
	put_literal(out, "   Share    Samples  ");
	if (events)
		put_column(out, "Event");
	put_column(out, "Shared Object");
	put_literal(out, "Symbol");
	start = end_line(out, start, screen);
	table_for_each(row, &state->top.rows) {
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
	struct top_screen *state = dump->state;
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
			      (double)(dump->totals.samples - state->drawn_samples) * NSEC_PER_SEC /
				      (double)(time - state->drawn + 1));
	buffer_printf(out, ", %llu lost%s", dump->totals.lost,
		      dump->options->keyboard < 0 ? "" : "; q quits");
	draw_table(dump, end_line(out, start, screen), screen,
		   screen ? size.ws_row - 3U : PLAIN_ROWS);
	buffer_puts(out, screen ? "\033[J" : "\n");
	state->drawn = time;
	state->drawn_samples = dump->totals.samples;
}

static void top_begin(struct dump *dump)
{
	struct top_screen *state = dump->state;

	state->top.bounded = stream_is_live(dump->stream);
	state->drawn = monotonic_now();
}

static void top_item(struct dump *dump, const struct item *item)
{
	struct top_screen *state = dump->state;

	if (item_is_sample(item))
		top_add(&state->top, dump->selection, dump->symbolizer, item);
}

static void top_hidden(struct dump *dump, const struct item *item)
{
	struct top_screen *state = dump->state;

	top_add_hidden(&state->top, dump->selection, item);
}

static void top_pause(struct dump *dump)
{
	struct pollfd keys = { .fd = dump->options->keyboard, .events = POLLIN };
	struct top_screen *state = dump->state;
	char key;

	if (!stream_is_live(dump->stream))
		return;
	while (poll(&keys, 1, 0) > 0 && read(keys.fd, &key, 1) == 1) {
		if (key == 'q' || key == 'Q')
			stream_stop(dump->stream);
	}
	if (monotonic_now() - state->drawn < dump->options->refresh)
		return;
	draw(dump);
	top_fade(&state->top);
}

static void top_end(struct dump *dump)
{
	struct top_screen *state = dump->state;

	draw(dump);
	top_free(&state->top);
}

const struct printer top_printer = {
	.state_size = sizeof(struct top_screen),
	.begin = top_begin,
	.item = top_item,
	.hidden = top_hidden,
	.pause = top_pause,
	.end = top_end,
};
