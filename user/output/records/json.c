// SPDX-License-Identifier: GPL-2.0
/* JSON lines. Members may be added, but none is ever removed or changed. */
#include "output/records/printer.h"

static void put_key(struct buffer *out, const char *name)
{
	put_literal(out, ",\"");
	buffer_puts(out, name);
	put_literal(out, "\":");
}

static void put_address(struct buffer *out, u64 address)
{
	put_literal(out, "\"0x");
	buffer_hex(out, address);
	buffer_putc(out, '"');
}

static void put_bytes(struct buffer *out, const u8 *bytes, size_t size)
{
	buffer_putc(out, '"');
	bytes_text(bytes, size, out);
	buffer_putc(out, '"');
}

static void put_field(struct buffer *out, const struct field *field, const struct sample *sample)
{
	struct field_data data;
	const char *label;
	u64 value;

	if (!field_find(field, sample, &data))
		return buffer_puts(out, "null");
	if (field->kind == FIELD_STRING)
		return escape_json(out, (const char *)data.bytes, data.size);
	if (field->kind == FIELD_BYTES)
		return put_bytes(out, data.bytes, data.size);
	if (field->kind == FIELD_BOOL || field->kind == FIELD_ARRAY) {
		field_text(field, sample, out);
		return;
	}
	value = field_integer(field, data.bytes);
	label = field->labels.len ? field_label(field, value) : NULL;
	if (label)
		put_json_string(out, label);
	else if (field->is_signed)
		buffer_signed(out, (s64)value);
	else
		buffer_decimal(out, value);
}

void json_payload(struct dump *dump, const struct item *item)
{
	struct buffer *out = &dump->out;
	size_t opening;

	if (!item->sample.raw)
		return;
	if (!item->format) {
		put_literal(out, ",\"raw\":");
		put_bytes(out, item->sample.raw, item->sample.raw_size);
		return;
	}
	put_literal(out, ",\"fields\":");
	opening = out->len;
	vec_for_each(field, &item->format->fields) {
		if (!field->common && !put_plain_field(out, ",\"", field, "\":", &item->sample))
			put_field(out, field, &item->sample);
	}
	if (out->len == opening)
		buffer_putc(out, '{');
	out->items[opening] = '{';
	buffer_putc(out, '}');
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
		case MEMBER_TIME:
			buffer_decimal(out, member->value);
			break;
		case MEMBER_ADDRESS:
			put_address(out, member->value);
			break;
		case MEMBER_BOOL:
			buffer_puts(out, member->value ? "true" : "false");
			break;
		case MEMBER_STRING:
			escape_json(out, member->data, member->value);
			break;
		case MEMBER_BYTES:
			put_bytes(out, member->data, member->value);
			break;
		}
	}
}

static void render_frame(struct buffer *out, const struct frame *frame)
{
	put_literal(out, "\"ip\":");
	put_address(out, frame->ip);
	put_literal(out, ",\"sym\":");
	put_json_string(out, frame->name);
	put_literal(out, ",\"dso\":");
	put_json_string(out, frame_dso(frame));
	if (frame->inlined)
		put_literal(out, ",\"inlined\":true");
}

static void put_chain(struct dump *dump, const struct frames *chain)
{
	struct buffer *out = &dump->out;

	put_literal(out, ",\"callchain\":[");
	vec_for_each(frame, chain) {
		buffer_putc(out, '{');
		put_frame(dump, frame, 0, render_frame);
		put_literal(out, "},");
	}
	out->len -= !!chain->len;
	buffer_putc(out, ']');
}

static void put_branches(struct dump *dump, const struct item *item)
{
	struct buffer *out = &dump->out;
	struct frame frame;

	put_literal(out, ",\"branches\":[");
	for (u32 i = 0; i < item->sample.nr_branches; i++) {
		const struct branch *branch = &item->sample.branches[i];

		buffer_puts(out, i ? ",{\"from\":{" : "{\"from\":{");
		namer_address(dump->namer, item, branch->from, &frame);
		put_frame(dump, &frame, 0, render_frame);
		put_literal(out, "},\"to\":{");
		namer_address(dump->namer, item, branch->to, &frame);
		put_frame(dump, &frame, 0, render_frame);
		put_literal(out, "},\"mispredicted\":");
		buffer_puts(out, branch->flags & BRANCH_MISPREDICTED ? "true" : "false");
		put_literal(out, ",\"cycles\":");
		buffer_decimal(out, BRANCH_CYCLES(branch->flags));
		buffer_putc(out, '}');
	}
	buffer_putc(out, ']');
}

static void put_cpu(struct buffer *out, const struct actor *actor)
{
	if (actor->cpu == NO_ID)
		return;
	put_literal(out, ",\"cpu\":");
	buffer_decimal(out, actor->cpu);
}

static void render_actor(struct buffer *out, const struct actor *actor)
{
	put_cpu(out, actor);
	put_literal(out, ",\"pid\":");
	buffer_signed(out, (s32)actor->pid);
	put_literal(out, ",\"tid\":");
	buffer_signed(out, (s32)actor->tid);
	put_literal(out, ",\"comm\":");
	put_json_string(out, actor->view.comm);
}

static void render_event(struct buffer *out, const struct event *event)
{
	put_literal(out, "{\"type\":\"SAMPLE\",\"event\":");
	put_json_string(out, event->name);
	put_literal(out, ",\"time\":");
}

static void put_sample(struct dump *dump, const struct item *item)
{
	const struct sample *sample = &item->sample;
	struct buffer *out = &dump->out;

	put_event(dump, item, render_event);
	put_time(out, item->time, 0);
	put_actor(dump, item, render_actor);
	if (sample_has_members(sample))
		put_members(out, item);
	if (event_is_located(sample->event)) {
		struct frame frame;

		namer_sample(dump->namer, item, &frame);
		buffer_putc(out, ',');
		put_frame(dump, &frame, 0, render_frame);
	}
	json_payload(dump, item);
	if (sample_has_chain(sample))
		put_chain(dump, namer_chain(dump->namer, item));
	if (sample->branches)
		put_branches(dump, item);
}

static void put_other(struct dump *dump, const struct item *item)
{
	const struct event *event = item_event(item);
	struct buffer *out = &dump->out;

	put_literal(out, "{\"type\":");
	put_json_string(out, item_type_name(item));
	if (event) {
		put_literal(out, ",\"event\":");
		put_json_string(out, event->name);
	}
	put_literal(out, ",\"time\":");
	put_time(out, item->time, 0);
	if (item_has_thread(item))
		put_actor(dump, item, render_actor);
	else
		put_cpu(out, item->actor);
	put_members(out, item);
}

static void json_item(struct dump *dump, const struct item *item)
{
	if (likely(item_is_sample(item)))
		put_sample(dump, item);
	else
		put_other(dump, item);
	put_literal(&dump->out, "}\n");
}

const struct printer json_printer = { .item = json_item };
