// SPDX-License-Identifier: GPL-2.0
#include "analysis/span/payload.h"

/* A FIELD_DATA_LOC has 16 bits for the offset, and 16 for the length. */
#define MAX_LOCATION 0xffff

struct span_head {
	u64 duration;
	s32 end_tid, end_cpu;
	u8 across_loss;
} __packed;

#define HEAD_FIELD(member, field_kind, sign)                                              \
	{                                                                                 \
		.name = #member, .kind = (field_kind),                                    \
		.offset = offsetof(struct span_head, member),                             \
		.size = sizeof(((struct span_head *)0)->member),                          \
		.item_size = sizeof(((struct span_head *)0)->member), .is_signed = (sign) \
	}

static const struct field head_fields[] = {
	HEAD_FIELD(duration, FIELD_INTEGER, false),
	HEAD_FIELD(end_tid, FIELD_INTEGER, true),
	HEAD_FIELD(end_cpu, FIELD_INTEGER, true),
	HEAD_FIELD(across_loss, FIELD_BOOL, false),
};

static bool is_taken(const struct event_format *format, const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(head_fields); i++)
		if (!strcmp(head_fields[i].name, name))
			return true;
	vec_for_each(field, &format->fields)
		if (!strcmp(field->name, name))
			return true;
	return false;
}

static void add_field(struct event_format *format, struct field field, const char *name)
{
	field.name_len = strlen(name);
	field.name = memcpy(arena_alloc(&format->arena, ALIGN(field.name_len + 1, 8)), name,
			    field.name_len);
	vec_push(&format->fields, field);
}

static void add_side_field(struct span_layout *layout, u32 side, const struct field *from)
{
	char *name = xstrdup(from->name);
	struct field field = *from;

	while (is_taken(&layout->format, name)) {
		char *longer = xasprintf("%s_%s", side ? "end" : "begin", name);

		free(name);
		name = longer;
	}
	field.shift = layout->offsets[side];
	field.offset += field.shift;
	if (from->place != FIELD_FIXED) {
		/* Its part of the print format would look for the bytes where they were. */
		field.nr_pieces = 0;
		field.place = FIELD_DATA_LOC;
		field.offset = layout->fixed_size;
		field.size = sizeof(u32);
		layout->fixed_size += sizeof(u32);
		vec_push(&layout->moved, (struct moved_field){ from, side, field.offset });
	}
	add_field(&layout->format, field, name);
	free(name);
}

static void add_side(struct span_layout *layout, const struct pairer *pairer, u32 side)
{
	const struct event_format *format = pairer_sides(pairer)[side].format;

	if (!format)
		return;
	layout->format.swapped = format->swapped;
	layout->format.long_size = format->long_size;
	vec_for_each(field, &format->fields) {
		if (!side || !(field->common || (pairer_is_end_key(pairer, field) &&
						 is_taken(&layout->format, field->name))))
			add_side_field(layout, side, field);
	}
}

void span_layout_init(struct span_layout *layout, const struct pairer *pairer)
{
	const struct span_side *sides = pairer_sides(pairer);
	char *name = xasprintf("%s..%s", sides[0].event->name, sides[1].event->name);
	struct event_format *format = &layout->format;

	*layout = (struct span_layout){ .fixed_size = sizeof(struct span_head) };
	format->name = arena_strndup(&format->arena, name, strlen(name));
	free(name);
	for (u32 side = 0; side < 2; side++) {
		layout->offsets[side] = layout->fixed_size;
		layout->sizes[side] = sides[side].fixed_size;
		layout->fixed_size += sides[side].fixed_size;
	}
	add_side(layout, pairer, 0);
	add_side(layout, pairer, 1);
	for (size_t i = 0; i < ARRAY_SIZE(head_fields); i++)
		add_field(format, head_fields[i], head_fields[i].name);
}

/* The fields' labels belong to the formats that they came from. */
void span_layout_free(struct span_layout *layout)
{
	vec_free(&layout->format.fields);
	arena_free(&layout->format.arena);
	vec_free(&layout->moved);
}

/* A field that is missing, or that lies too far in, gets a location that field_find() refuses. */
static void move_field(const struct moved_field *moved, const struct sample *sample,
		       struct buffer *payload)
{
	u32 location = U32_MAX;
	struct field_data data;

	if (field_find(moved->from, sample, &data) && payload->len <= MAX_LOCATION) {
		location = data.size << 16 | payload->len;
		buffer_add(payload, data.bytes, data.size);
	}
	*(unaligned_u32 *)(payload->items + moved->slot) =
		moved->from->swapped ? bswap_32(location) : location;
}

void span_join(const struct span_layout *layout, const struct span_pair *pair,
	       const struct sample *end, struct buffer *payload, struct sample *span)
{
	const struct sample *sides[] = { span, end };

	span->period = end->time - pair->begin_time;
	payload->len = 0;
	vec_reserve(payload, layout->fixed_size);
	payload->len = layout->fixed_size;
	*(struct span_head *)payload->items = (struct span_head){
		.duration = span->period,
		.end_tid = (s32)end->tid,
		.end_cpu = (s32)end->cpu,
		.across_loss = pair->across_loss,
	};
	for (u32 side = 0; side < 2; side++)
		if (layout->sizes[side])
			memcpy(payload->items + layout->offsets[side], sides[side]->raw,
			       layout->sizes[side]);
	vec_for_each(moved, &layout->moved)
		move_field(moved, sides[moved->side], payload);
	span->raw = (const u8 *)payload->items;
	span->raw_size = payload->len;
	span->counters = NULL;
	span->nr_counters = 0;
}
