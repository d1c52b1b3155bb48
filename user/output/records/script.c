// SPDX-License-Identifier: GPL-2.0
/* The layout of `perf script`, which stack-collapse scripts and profile viewers parse. */
#include "output/records/print-format.h"
#include "output/records/printer.h"

struct script {
	/* Of the longest event name, as of @edition. */
	size_t name_width;
	u64 edition;
	struct print_formats formats;
};

static void put_padded(struct buffer *out, s64 value, size_t width)
{
	size_t start = out->len;

	buffer_signed(out, value);
	align_right(out, start, width);
}

static void render_frame(struct buffer *out, const struct frame *frame, u64 address)
{
	size_t start = out->len;

	buffer_hex(out, address);
	align_right(out, start, 16);
	buffer_putc(out, ' ');
	put_function(out, frame);
	put_literal(out, " (");
	if (frame->inlined)
		put_literal(out, "inlined");
	else if (!frame->object || frame->object->desc.kind == OBJECT_KERNEL ||
		 frame->object->desc.kind == OBJECT_MODULE)
		put_escaped(out, frame_dso(frame));
	else if (frame->object->desc.kind == OBJECT_JIT)
		buffer_printf(out, "/tmp/perf-%u.map", frame->object->desc.pid);
	else
		put_escaped(out, frame->object->desc.path);
	buffer_putc(out, ')');
}

static void render_own(struct buffer *out, const struct frame *frame)
{
	render_frame(out, frame, frame->ip);
}

/* In a chain, perf gives the address within the object. */
static void render_caller(struct buffer *out, const struct frame *frame)
{
	render_frame(out, frame, frame->addr);
}

static void render_actor(struct buffer *out, const struct actor *actor)
{
	buffer_putc(out, ' ');
	put_padded(out, (s32)actor->tid, 5);
	if (actor->cpu != NO_ID)
		put_cpu_number(out, actor->cpu);
	buffer_putc(out, ' ');
}

static void put_head(struct dump *dump, const struct item *item, bool chained)
{
	struct buffer *out = &dump->out;
	size_t start = out->len;

	put_escaped(out, item->actor->view.comm);
	align_right(out, start, chained ? 0 : 16);
	put_actor(dump, item, render_actor);
	put_seconds(out, item->time, 6);
	put_literal(out, ": ");
}

static void put_name(struct dump *dump, const struct event *event)
{
	struct script *script = dump->state;
	size_t start = dump->out.len;

	put_escaped(&dump->out, event->name);
	align_right(&dump->out, start, script->name_width);
	put_literal(&dump->out, ": ");
}

static void put_payload(struct dump *dump, const struct item *item)
{
	struct script *script = dump->state;
	struct buffer *text = &dump->scratch;

	text->len = 0;
	if (item->format &&
	    print_format_apply(&script->formats, item->format, &item->sample, text)) {
		escape_terminal(&dump->out, buffer_text(text), text->len);
	} else if (item->sample.raw) {
		dump->out.len--;
		text_payload(dump, item);
	}
}

static void put_sample(struct dump *dump, const struct item *item)
{
	const struct sample *sample = &item->sample;
	struct buffer *out = &dump->out;
	struct frame own;

	put_head(dump, item, sample_has_chain(sample));
	if (sample->event->attr.type != PERF_TYPE_TRACEPOINT) {
		put_padded(out, (s64)sample->period, 10);
		buffer_putc(out, ' ');
	}
	put_name(dump, sample->event);
	if (event_is_written(sample->event))
		put_payload(dump, item);
	if (sample_has_chain(sample)) {
		const struct frames *chain = namer_chain(dump->namer, item);

		vec_for_each(frame, chain) {
			put_literal(out, "\n\t");
			put_frame(dump, frame, 1, render_caller);
		}
		buffer_putc(out, '\n');
	} else if (event_is_located(sample->event)) {
		namer_sample(dump->namer, item, &own);
		buffer_putc(out, ' ');
		put_frame(dump, &own, 0, render_own);
	}
	buffer_putc(out, '\n');
}

static void script_item(struct dump *dump, const struct item *item)
{
	struct script *script = dump->state;

	if (!item_is_sample(item))
		return;
	if (unlikely(script->edition != dump->edition)) {
		script->edition = dump->edition;
		script->name_width = 0;
		vec_for_each(event, &stream_recording(dump->stream)->events)
			script->name_width = max(script->name_width, strlen((*event)->name));
		print_formats_free(&script->formats);
	}
	put_sample(dump, item);
}

static void script_end(struct dump *dump)
{
	struct script *script = dump->state;

	print_formats_free(&script->formats);
}

const struct printer script_printer = {
	.state_size = sizeof(struct script),
	.item = script_item,
	.end = script_end,
};
