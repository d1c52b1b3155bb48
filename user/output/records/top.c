// SPDX-License-Identifier: GPL-2.0
/*
 * A live histogram by event and function. Every screen halves the weight of what came before, and
 * the lightest rows make way once there are too many, so memory does not grow with time.
 */
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "output/records/printer.h"

#define MAX_ROWS 8192
/* A row that has faded below this much of a sample is dropped. */
#define LEAST_WEIGHT 0.01
#define PLAIN_ROWS 25
#define NAME_WIDTH 24

struct top_row {
	struct {
		const struct event *event;
		const char *dso, *sym;
	} key;
	double weight;
	u64 samples;
};

struct top {
	TABLE(struct top_row) rows;
	/* Of all samples, those of dropped rows too. */
	double weight;
	u64 samples, lost;
	/* When the last screen was drawn, and @samples then. */
	u64 drawn, drawn_samples;
};

static int heaviest_first(const void *left, const void *right)
{
	const struct top_row *a = left, *b = right;

	return compare(b->weight, a->weight) ?: strcmp(a->key.sym, b->key.sym);
}

/* Leaves the @keep heaviest rows, in order. */
static void rank(struct top *top, size_t keep)
{
	typeof(top->rows) all = top->rows;

	memset(&top->rows, 0, sizeof(top->rows));
	vec_sort(&all, heaviest_first);
	for (size_t i = 0; i < min(keep, all.len) && all.items[i].weight >= LEAST_WEIGHT; i++)
		*table_add(&top->rows, &all.items[i].key) = all.items[i];
	table_free(&all);
}

static void top_item(struct dump *dump, const struct item *item)
{
	struct top_row *row, sought = { .key = { item->sample.event, "-", "-" } };
	struct top *top = dump->state;

	if (item_is_loss(item))
		top->lost += item->lost.count;
	if (!item_is_sample(item))
		return;
	if (event_is_located(item->sample.event)) {
		struct frame frame;

		own_frame(dump, item, &frame);
		sought.key.dso = frame_dso(&frame);
		sought.key.sym = frame.name;
	}
	if (top->rows.len >= MAX_ROWS)
		rank(top, MAX_ROWS / 2);
	row = table_add(&top->rows, &sought.key);
	row->weight++;
	row->samples++;
	top->weight++;
	top->samples++;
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

/*
 * Ends the line that began at @start. A terminal's old text is erased bit by bit, not to flicker.
 */
static size_t end_line(struct buffer *out, size_t start, const struct winsize *screen)
{
	if (screen) {
		cut(out, start, screen->ws_col - 1);
		put_literal(out, "\033[K");
	}
	buffer_putc(out, '\n');
	return out->len;
}

static void draw_table(struct dump *dump, size_t start, const struct winsize *screen, size_t rows)
{
	bool events = stream_recording(dump->stream)->events.len > 1;
	struct top *top = dump->state;
	struct buffer *out = &dump->out;

	rank(top, MAX_ROWS);
	put_literal(out, "   Share    Samples  ");
	if (events)
		put_column(out, "Event");
	put_column(out, "Shared Object");
	put_literal(out, "Symbol");
	start = end_line(out, start, screen);
	for (size_t i = 0; i < min(rows, top->rows.len); i++) {
		const struct top_row *row = &top->rows.items[i];

		buffer_printf(out, "%7.2f%% %10llu  ", 100 * row->weight / top->weight,
			      row->samples);
		if (events)
			put_column(out, row->key.event->name);
		put_column(out, row->key.dso);
		put_escaped(out, row->key.sym);
		start = end_line(out, start, screen);
	}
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
	buffer_printf(out, "%llu samples", top->samples);
	if (recording->events.len == 1) {
		put_literal(out, " of ");
		put_escaped(out, recording->events.items[0]->name);
	}
	if (stream_is_live(dump->stream))
		buffer_printf(out, ", %.0f a second",
			      (double)(top->samples - top->drawn_samples) * NSEC_PER_SEC /
				      (double)(time - top->drawn + 1));
	buffer_printf(out, ", %llu lost%s", top->lost,
		      dump->options->keyboard < 0 ? "" : "; q quits");
	draw_table(dump, end_line(out, start, screen), screen,
		   screen ? size.ws_row - 3U : PLAIN_ROWS);
	buffer_puts(out, screen ? "\033[J" : "\n");
	top->drawn = time;
	top->drawn_samples = top->samples;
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
	top->weight /= 2;
	table_for_each(row, &top->rows)
		row->weight /= 2;
}

static void top_end(struct dump *dump)
{
	struct top *top = dump->state;

	draw(dump);
	table_free(&top->rows);
}

const struct printer top_printer = {
	.state_size = sizeof(struct top),
	.begin = top_begin,
	.item = top_item,
	.pause = top_pause,
	.end = top_end,
};
