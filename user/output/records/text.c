// SPDX-License-Identifier: GPL-2.0
/* For people: "TIME [CPU] COMM PID/TID EVENT: name=value ...", and a chain's frames below it. */
#include "output/records/printer.h"

/* Quoted only where the value would otherwise be hard to tell from what follows it. */
static void put_string(struct buffer *out, const char *text, size_t len)
{
	const char *end = text + len;

	if (len && !memchr(text, ' ', len) && !memchr(text, '"', len))
		return escape_terminal(out, text, len);
	buffer_putc(out, '"');
	for (const char *quote; (quote = memchr(text, '"', end - text)); text = quote + 1) {
		escape_terminal(out, text, quote - text);
		put_literal(out, "\\\"");
	}
	escape_terminal(out, text, end - text);
	buffer_putc(out, '"');
}

static void put_key(struct buffer *out, const char *name)
{
	buffer_putc(out, ' ');
	buffer_puts(out, name);
	buffer_putc(out, '=');
}

void text_payload(struct dump *dump, const struct item *item)
{
	const struct sample *sample = &item->sample;
	struct buffer *out = &dump->out;

	if (!sample->raw)
		return;
	if (!item->format) {
		put_literal(out, " raw=");
		bytes_text(sample->raw, sample->raw_size, out);
		return;
	}
	vec_for_each(field, &item->format->fields) {
		bool foreign = field->kind == FIELD_STRING || field->kind == FIELD_ENUM;

		if (field->common || put_plain_field(out, " ", field, "=", sample))
			continue;
		dump->scratch.len = 0;
		if (!field_text(field, sample, foreign ? &dump->scratch : out))
			buffer_putc(out, '?');
		else if (foreign)
			put_string(out, dump->scratch.items, dump->scratch.len);
	}
}

static void put_members(struct buffer *out, const struct item *item)
{
	struct members members;

	members_of(item, &members);
	for (size_t i = 0; i < members.len; i++) {
		const struct member *member = &members.items[i];

		put_key(out, member->name);
		switch (member->kind) {
		case MEMBER_ID:
			buffer_signed(out, (s32)member->value);
			break;
		case MEMBER_NUMBER:
			buffer_decimal(out, member->value);
			break;
		case MEMBER_TIME:
			put_time(out, member->value, 9);
			break;
		case MEMBER_ADDRESS:
			put_literal(out, "0x");
			buffer_hex(out, member->value);
			break;
		case MEMBER_BOOL:
			buffer_puts(out, member->value ? "true" : "false");
			break;
		case MEMBER_STRING:
			put_string(out, member->data, member->value);
			break;
		case MEMBER_BYTES:
			bytes_text(member->data, member->value, out);
			break;
		}
	}
}

static void render_frame(struct buffer *out, const struct frame *frame)
{
	buffer_hex(out, frame->ip);
	buffer_putc(out, ' ');
	put_function(out, frame);
	put_literal(out, " (");
	put_escaped(out, frame->inlined ? "inlined" : frame_dso(frame));
	buffer_putc(out, ')');
}

static void put_cpu(struct buffer *out, const struct actor *actor)
{
	if (actor->cpu != NO_ID)
		put_cpu_number(out, actor->cpu);
}

static void render_actor(struct buffer *out, const struct actor *actor)
{
	size_t start;

	put_cpu(out, actor);
	start = out->len;
	buffer_putc(out, ' ');
	put_escaped(out, actor->view.comm);
	align_right(out, start, 16);
	buffer_putc(out, ' ');
	buffer_signed(out, (s32)actor->pid);
	buffer_putc(out, '/');
	buffer_signed(out, (s32)actor->tid);
}

static void render_event(struct buffer *out, const struct event *event)
{
	buffer_putc(out, ' ');
	put_escaped(out, event->name);
	buffer_putc(out, ':');
}

static void put_sample(struct dump *dump, const struct item *item)
{
	struct buffer *out = &dump->out;

	put_event(dump, item, render_event);
	if (sample_has_members(&item->sample))
		put_members(&dump->out, item);
	text_payload(dump, item);
	if (event_is_located(item->sample.event)) {
		struct frame frame;

		namer_sample(dump->namer, item, &frame);
		buffer_putc(out, ' ');
		put_frame(dump, &frame, 0, render_frame);
	}
	if (sample_has_chain(&item->sample)) {
		const struct frames *chain = namer_chain(dump->namer, item);

		vec_for_each(frame, chain) {
			put_literal(out, "\n\t");
			put_frame(dump, frame, 0, render_frame);
		}
	}
}

static void put_other(struct dump *dump, const struct item *item)
{
	const struct event *event = item_event(item);

	buffer_putc(&dump->out, ' ');
	buffer_puts(&dump->out, item_type_name(item));
	if (event)
		render_event(&dump->out, event);
	put_members(&dump->out, item);
}

static void text_item(struct dump *dump, const struct item *item)
{
	struct buffer *out = &dump->out;

	put_seconds(out, item->time, 9);
	if (item_has_thread(item))
		put_actor(dump, item, render_actor);
	else
		put_cpu(out, item->actor);
	if (likely(item_is_sample(item)))
		put_sample(dump, item);
	else
		put_other(dump, item);
	buffer_putc(out, '\n');
}

const struct printer text_printer = { .item = text_item };
