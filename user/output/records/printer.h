/* SPDX-License-Identifier: GPL-2.0 */
/* What a format implements, and what it is given to work with. */
#ifndef PROFRING_OUTPUT_RECORDS_PRINTER_H
#define PROFRING_OUTPUT_RECORDS_PRINTER_H

#include "analysis/stream/members.h"
#include "base/digits.h"
#include "base/json.h"
#include "decode/module/context.h"
#include "output/text/payload.h"
#include "output/records/dump.h"
#include "resolve/symbolizer.h"

/* Text that many lines share is put together once. */
struct cached_text {
	u64 stamp;
	struct buffer text;
	/* Where in a frame's text its offset belongs, or 0. */
	size_t split;
};

/* True if @cached is not of @stamp, which is not 0: the caller then fills its emptied text. */
static inline bool text_is_stale(struct cached_text *cached, u64 stamp)
{
	if (likely(cached->stamp == stamp))
		return false;
	cached->stamp = stamp;
	cached->text.len = 0;
	return true;
}

static inline void put_cached(struct buffer *out, const struct cached_text *cached)
{
	buffer_add(out, cached->text.items, cached->text.len);
}

struct dump {
	struct stream *stream;
	const struct dump_options *options;
	struct selection *selection;
	struct symbolizer *symbolizer;
	/* Names the addresses in the fields of @item, the one being printed. */
	struct address_names names;
	const struct item *item;
	struct warnings *warnings;
	struct dump_totals totals;
	struct loss_sum lost;
	FILE *file;
	/* Printers append to this. */
	struct buffer out;
	/* A printer may use this within one call. */
	struct buffer scratch;
	/* The printer's own state, which starts as printer.state_size zero bytes. */
	void *state;

	struct cached_text threads[THREAD_SLOTS];
	/* By frame.id, and by event index. */
	VEC(struct cached_text) frames, events;
	u64 generation;
};

/* All but @item may be NULL. */
struct printer {
	size_t state_size;
	/* The text of a record depends on no other record, so several threads may print at once. */
	bool is_parallel;
	void (*begin)(struct dump *dump);
	void (*item)(struct dump *dump, const struct item *item);
	/* A sample with VERDICT_HIDDEN, and a span from selection_next_span(). */
	void (*hidden)(struct dump *dump, const struct item *item);
	void (*span)(struct dump *dump, const struct span *span);
	/* The stream is about to wait. */
	void (*pause)(struct dump *dump);
	void (*end)(struct dump *dump);
};

#define put_literal(out, text) buffer_add(out, "" text, sizeof(text) - 1)

static inline void put_escaped(struct buffer *out, const char *text)
{
	escape_terminal(out, text, strlen(text));
}

static inline void own_frame(struct dump *dump, const struct item *item, struct frame *frame)
{
	symbolize_sample(dump->symbolizer, &item->thread->view, &item->sample, frame);
}

static inline bool shows_location(const struct dump *dump, const struct event *event)
{
	return event_is_located(event) ||
	       (dump->options->writer && event->attr.sample_type & PERF_SAMPLE_IP);
}

static inline const struct frames *item_chain(struct dump *dump, const struct item *item)
{
	return symbolize_chain(dump->symbolizer, &item->thread->view, &item->sample);
}

/* Moves what was appended since @start to the right, so that it is at least @width bytes. */
void align_right(struct buffer *out, size_t start, size_t width);

/* Appends @time, in nanoseconds, with a point before its last @decimals digits: 0, 3 or 9. */
void put_time(struct buffer *out, u64 time, unsigned int decimals);

/* As "%5u.%0*u" would. */
void put_seconds(struct buffer *out, u64 time, unsigned int decimals);

/* " [007]". */
void put_cpu_number(struct buffer *out, u32 cpu);

/* "name+0x", and returns where the offset belongs; or "[unknown]", and returns 0. */
size_t put_function(struct buffer *out, const struct frame *frame);

/* Appends the cached text of the item's thread. @render makes that text when it is missing. */
static inline void put_thread(struct dump *dump, const struct item *item,
			      void (*render)(struct buffer *out,
					     const struct stream_thread *thread))
{
	struct cached_text *cached = &dump->threads[item->thread->slot];

	if (text_is_stale(cached, item->thread->serial))
		render(&cached->text, item->thread);
	put_cached(&dump->out, cached);
}

/* The same for the item's event. */
static inline void put_event(struct dump *dump, const struct item *item,
			     void (*render)(struct buffer *out, const struct event *event))
{
	struct cached_text *cached = &dump->events.items[item->sample.event->index];

	if (text_is_stale(cached, dump->generation))
		render(&cached->text, item->sample.event);
	put_cached(&dump->out, cached);
}

/*
 * The same for what follows a frame's address. @render leaves the frame's offset out, and returns
 * where in @out that belongs, or 0. A printer with several ways to show a frame gives each a @way.
 */
static inline void put_frame(struct dump *dump, const struct frame *frame, u32 way,
			     size_t (*render)(struct buffer *out, const struct frame *frame,
					      u32 way))
{
	struct buffer *out = &dump->out;
	struct cached_text *cached;
	char *to;

	while (unlikely(dump->frames.len <= frame->id))
		vec_push(&dump->frames, {});
	cached = &dump->frames.items[frame->id];
	if (text_is_stale(cached, way + 1ULL)) {
		vec_reserve(&cached->text, 1);
		cached->split = render(&cached->text, frame, way);
	}
	vec_reserve(out, cached->text.len + 16);
	to = out->items + out->len;
	if (cached->split)
		to = write_hex(mempcpy(to, cached->text.items, cached->split), frame->offset);
	to = mempcpy(to, cached->text.items + cached->split, cached->text.len - cached->split);
	out->len = to - out->items;
}

/* A sample's payload as text, each part after a space. */
void text_payload(struct dump *dump, const struct item *item);

#endif
