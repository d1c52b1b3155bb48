// SPDX-License-Identifier: GPL-2.0
/*
 * --format calls: the calls of ucall: and kcall:, nested and timed as ftrace's function_graph prints
 * them. Any other event is a comment at its place. A call whose entry is not shown, as under a
 * --filter on its duration, has only its closing line, as under ftrace's tracing_thresh.
 */
#include "analysis/span/kind-calls.h"
#include "output/records/printer.h"

#define THREAD_WIDTH 24
#define DURATION_WIDTH 15
/* Deeper calls are not indented further, so that the text grows no faster than the recording. */
#define MAX_INDENT 128

/* The last entry waits for the next record, which may be its own exit. */
struct waiting_entry {
	bool waits;
	u64 time;
	u32 tid, depth;
	/* The line up to the duration. */
	struct buffer start, function;
};

static void render_thread(struct buffer *out, const struct stream_thread *thread)
{
	size_t start = out->len;

	put_escaped(out, thread->view.comm);
	buffer_printf(out, "-%d", (s32)thread->tid);
	align_right(out, start, THREAD_WIDTH);
	if (thread->cpu != NO_ID)
		put_cpu_number(out, thread->cpu);
}

static void put_start(struct dump *dump, const struct item *item)
{
	put_seconds(&dump->out, item->time, 6);
	buffer_putc(&dump->out, ' ');
	put_thread(dump, item, render_thread);
	put_literal(&dump->out, " |");
}

/* @span is NULL for a line with no duration. */
static void put_middle(struct buffer *out, const struct span *span, u32 depth)
{
	size_t start = out->len;

	if (span) {
		put_time(out, span->sample.period, 3);
		put_literal(out, " us");
	}
	align_right(out, start, DURATION_WIDTH);
	buffer_printf(out, " | %*s", 2 * (int)min(depth, MAX_INDENT), "");
}

static void put_waiting(struct dump *dump, const struct span *span)
{
	struct waiting_entry *entry = dump->state;

	if (!entry->waits)
		return;
	entry->waits = false;
	buffer_add(&dump->out, entry->start.items, entry->start.len);
	put_middle(&dump->out, span, entry->depth);
	buffer_add(&dump->out, entry->function.items, entry->function.len);
	buffer_puts(&dump->out, span ? "();" : "() {\n");
}

static void calls_begin(struct dump *dump)
{
	buffer_printf(&dump->out, "#%11s %*s %5s |%*s | CALLS\n", "TIME", THREAD_WIDTH, "THREAD",
		      "CPU", DURATION_WIDTH, "DURATION");
}

static void keep_entry(struct dump *dump, const struct item *item, u32 depth)
{
	struct waiting_entry *entry = dump->state;
	size_t start = dump->out.len;

	entry->waits = true;
	entry->time = item->time;
	entry->tid = item->sample.tid;
	entry->depth = depth;
	put_start(dump, item);
	entry->start.len = entry->function.len = 0;
	buffer_add(&entry->start, dump->out.items + start, dump->out.len - start);
	dump->out.len = start;
	put_escaped(&entry->function, call_function(item->format, &item->sample) ?: "?");
}

static void calls_item(struct dump *dump, const struct item *item)
{
	struct pairer *pairer = dump->selection->spans.pairers.items;
	const struct paired_event *event =
		item_is_sample(item) ? pairer->events.items[item->sample.event->index] : NULL;

	if (event ? event->is[SPAN_END] || !call_mark(pairer) :
		    !item_is_sample(item) && !item_is_loss(item))
		return;
	put_waiting(dump, NULL);
	if (event)
		return keep_entry(dump, item, call_depth_at(pairer, &item->sample));
	if (item_is_loss(item) && !item->lost.count) {
		put_literal(&dump->out, "# not recorded for a time: ");
		put_escaped(&dump->out, item->lost.event->name);
		return buffer_putc(&dump->out, '\n');
	}
	if (item_is_loss(item))
		return buffer_printf(&dump->out, "# LOST %llu records\n", item->lost.count);
	put_start(dump, item);
	put_middle(&dump->out, NULL, call_depth_at(pairer, &item->sample));
	put_literal(&dump->out, "/* ");
	put_escaped(&dump->out, item->sample.event->name);
	buffer_putc(&dump->out, ':');
	text_payload(dump, item);
	put_literal(&dump->out, " */\n");
}

static void calls_span(struct dump *dump, const struct span *span)
{
	const struct waiting_entry *entry = dump->state;

	if (span->layout->open)
		return;
	if (span->marked && entry->waits && entry->time <= span->sample.time &&
	    entry->tid == span->sample.tid) {
		put_waiting(dump, span);
	} else {
		put_waiting(dump, NULL);
		put_start(dump, dump->item);
		put_middle(&dump->out, span, span_depth(span));
		put_literal(&dump->out, "} /* ");
		put_escaped(&dump->out, call_function(&span->layout->format, &span->sample) ?: "?");
		put_literal(&dump->out, " */");
	}
	buffer_puts(&dump->out, span->across_loss ? " /* across lost records */\n" : "\n");
}

/* A live call that has not returned yet is shown as it stands. */
static void calls_pause(struct dump *dump)
{
	if (stream_is_live(dump->stream))
		put_waiting(dump, NULL);
}

static void calls_end(struct dump *dump)
{
	struct waiting_entry *entry = dump->state;

	put_waiting(dump, NULL);
	vec_free(&entry->start);
	vec_free(&entry->function);
}

const struct printer calls_printer = {
	.state_size = sizeof(struct waiting_entry),
	.begin = calls_begin,
	.item = calls_item,
	.span = calls_span,
	.pause = calls_pause,
	.end = calls_end,
};
