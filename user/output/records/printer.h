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
};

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
	/* FRAME_SLOTS of them. */
	struct cached_text *frames;
	VEC(struct cached_text) events;
	u64 generation;
};

/* All but @item may be NULL. */
struct printer {
	size_t state_size;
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

static inline const struct frames *item_chain(struct dump *dump, const struct item *item)
{
	return symbolize_chain(dump->symbolizer, &item->thread->view, &item->sample);
}

/* Moves what was appended since @start to the right, so that it is at least @width bytes. */
void align_right(struct buffer *out, size_t start, size_t width);

/* Appends @time, in nanoseconds, with a point before its last @decimals digits unless that is 0. */
void put_time(struct buffer *out, u64 time, unsigned int decimals);

/* As "%5u.%0*u" would. */
void put_seconds(struct buffer *out, u64 time, unsigned int decimals);

/* " [007]". */
void put_cpu_number(struct buffer *out, u32 cpu);

/* "name+0x1f", or "[unknown]". */
void put_function(struct buffer *out, const struct frame *frame);

/* Appends the cached text of the item's thread. @render makes that text when it is missing. */
static inline void put_thread(struct dump *dump, const struct item *item,
			      void (*render)(struct buffer *out,
					     const struct stream_thread *thread))
{
	struct cached_text *cached = &dump->threads[item->thread->slot];

	if (unlikely(cached->stamp != item->thread->serial)) {
		cached->stamp = item->thread->serial;
		cached->text.len = 0;
		render(&cached->text, item->thread);
	}
	buffer_add(&dump->out, cached->text.items, cached->text.len);
}

/* The same for the item's event. */
static inline void put_event(struct dump *dump, const struct item *item,
			     void (*render)(struct buffer *out, const struct event *event))
{
	struct cached_text *cached = &dump->events.items[item->sample.event->index];

	if (unlikely(cached->stamp != dump->generation)) {
		cached->stamp = dump->generation;
		cached->text.len = 0;
		render(&cached->text, item->sample.event);
	}
	buffer_add(&dump->out, cached->text.items, cached->text.len);
}

/*
 * The same for a frame. A printer that has two ways to show one tells them apart by @way, 0 or 1.
 */
static inline void put_frame(struct dump *dump, const struct frame *frame, unsigned int way,
			     void (*render)(struct buffer *out, const struct frame *frame))
{
	struct cached_text *cached = &dump->frames[frame->slot];

	if (!frame->serial)
		return render(&dump->out, frame);
	if (cached->stamp != 2 * frame->serial + way) {
		cached->stamp = 2 * frame->serial + way;
		cached->text.len = 0;
		render(&cached->text, frame);
	}
	buffer_add(&dump->out, cached->text.items, cached->text.len);
}

/* A sample's payload as text, each part after a space. */
void text_payload(struct dump *dump, const struct item *item);

#endif
