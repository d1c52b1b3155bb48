// SPDX-License-Identifier: GPL-2.0
/* The library's calls for the events, and for the present record's fields, symbols and branches. */
#include "lib/reader.h"

/* Fills in a structure of the size that the caller knows it by, and keeps that size. */
static int copy_result(void *theirs, const void *ours, size_t size)
{
	size_t their_size = *(size_t *)theirs;

	if (their_size < sizeof(size_t))
		return -EINVAL;
	memset(theirs, 0, their_size);
	memcpy(theirs, ours, min(size, their_size));
	*(size_t *)theirs = their_size;
	return 0;
}

int profring_get_event(struct profring_reader *reader, size_t index,
		       struct profring_event_desc *result)
{
	const struct recording *recording = stream_recording(reader->stream);
	struct profring_event_desc ours = { .attr_size = sizeof(*ours.attr) };

	if (index >= recording->events.len)
		return -ENOENT;
	ours.name = recording->events.items[index]->name;
	ours.attr = &recording->events.items[index]->attr;
	return copy_result(result, &ours, sizeof(ours));
}

static enum profring_field_kind public_kind(const struct field *field, bool is_signed)
{
	static const enum profring_field_kind kinds[] = {
		[FIELD_INTEGER] = PROFRING_FIELD_UNSIGNED,
		[FIELD_POINTER] = PROFRING_FIELD_UNSIGNED,
		[FIELD_BOOL] = PROFRING_FIELD_BOOL,
		[FIELD_ENUM] = PROFRING_FIELD_ENUM,
		[FIELD_STRING] = PROFRING_FIELD_STRING,
		[FIELD_BYTES] = PROFRING_FIELD_BYTES,
		[FIELD_ARRAY] = PROFRING_FIELD_ARRAY,
	};

	return field->kind == FIELD_INTEGER && is_signed ? PROFRING_FIELD_SIGNED :
							   kinds[field->kind];
}

static int read_field(struct profring_reader *reader, const struct field *field,
		      struct profring_field *result)
{
	const struct item *item = reader->item;
	bool is_signed = field_is_signed(field, &item->sample);
	struct profring_field ours = { .name = field->name,
				       .kind = public_kind(field, is_signed),
				       .is_signed = is_signed };
	struct field_store *store;
	struct field_data data;

	if (!field_find(field, &item->sample, &data))
		return -EBADMSG;
	while (reader->stores.len < item->format->fields.len)
		vec_push(&reader->stores, {});
	store = &reader->stores.items[field - item->format->fields.items];
	store->text.len = store->items.len = 0;
	field_text(field, &item->sample, &store->text);
	ours.text = buffer_text(&store->text);
	ours.data = data.bytes;
	ours.count = data.size;
	if (field->kind == FIELD_ARRAY) {
		ours.count /= field->item_size;
		for (size_t i = 0; i < ours.count; i++)
			vec_push(&store->items,
				 field_integer(field, data.bytes + i * field->item_size));
		ours.items = store->items.items;
	} else if (field->kind != FIELD_STRING && field->kind != FIELD_BYTES) {
		ours.value = field_integer(field, data.bytes);
	}
	return copy_result(result, &ours, sizeof(ours));
}

static const struct event_format *present_format(const struct profring_reader *reader)
{
	return reader->item && item_is_sample(reader->item) ? reader->item->format : NULL;
}

/* The field that has the name, or else the number, in @args. */
static int find_field(void *context)
{
	const struct call_args *args = context;
	const struct event_format *format = present_format(args->reader);
	const struct field *field = format && args->in ? format_field(format, args->in) : NULL;
	u64 index = args->number;

	for (size_t i = 0; format && !args->in && !field && i < format->fields.len; i++) {
		if (!format->fields.items[i].common && !index--)
			field = &format->fields.items[i];
	}
	return field ? read_field(args->reader, field, args->out) : -ENOENT;
}

int profring_get_field(struct profring_reader *reader, const char *name,
		       struct profring_field *result)
{
	return reader_call(find_field, (struct call_args){ reader, name, .out = result });
}

int profring_get_field_at(struct profring_reader *reader, size_t index,
			  struct profring_field *result)
{
	return reader_call(find_field,
			   (struct call_args){ reader, .number = index, .out = result });
}

static int give_symbol(const struct frame *frame, struct profring_symbol *result)
{
	struct profring_symbol ours = {
		.name = frame->named ? frame->name : NULL,
		.object = frame->object ? frame->object->desc.name : NULL,
		.path = frame->object ? frame->object->desc.path : NULL,
		.address = frame->ip,
		.offset = frame->offset,
		.file = frame->file,
		.line = frame->line,
		.inlined = frame->inlined,
	};

	return copy_result(result, &ours, sizeof(ours));
}

static int resolve(void *context)
{
	const struct call_args *args = context;
	const struct item *item = args->reader->item;
	struct frame frame = { .ip = args->number };

	if (item)
		symbolize_address(args->reader->symbolizer, &item->thread->view, args->number,
				  &frame);
	return give_symbol(&frame, args->out) ?: frame.named ? 0 : -ENOENT;
}

int profring_resolve(struct profring_reader *reader, uint64_t address,
		     struct profring_symbol *result)
{
	return reader_call(resolve, (struct call_args){ reader, .number = address, .out = result });
}

/* Gives the reader the chain of its present record, if it has a record. */
static int find_chain(void *context)
{
	struct profring_reader *reader = ((struct call_args *)context)->reader;
	const struct item *item = reader->item;

	if (item && !reader->chain)
		reader->chain =
			symbolize_chain(reader->symbolizer, &item->thread->view, &item->sample);
	return 0;
}

int profring_frame(struct profring_reader *reader, size_t index, struct profring_symbol *result)
{
	int ret = reader_call(find_chain, (struct call_args){ .reader = reader });
	const struct frames *chain = reader->chain;

	return ret				   ?:
		       chain && index < chain->len ? give_symbol(&chain->items[index], result) :
						     -ENOENT;
}

int profring_truncation(struct profring_reader *reader, const char **cause)
{
	int ret = reader_call(find_chain, (struct call_args){ .reader = reader });
	const struct frames *chain = ret ? NULL : reader->chain;

	*cause = chain && chain->cut != CUT_NONE ? cut_text(chain->cut)->key : NULL;
	return ret ?: !!*cause;
}

int profring_get_branch(struct profring_reader *reader, size_t index,
			struct profring_branch *result)
{
	const struct branch *branch;
	struct profring_branch ours = {};

	if (!reader->item || index >= reader->item->sample.nr_branches)
		return -ENOENT;
	branch = &reader->item->sample.branches[index];
	ours.from = branch->from;
	ours.to = branch->to;
	ours.cycles = BRANCH_CYCLES(branch->flags);
	ours.mispredicted = !!(branch->flags & BRANCH_MISPREDICTED);
	ours.predicted = !!(branch->flags & BRANCH_PREDICTED);
	return copy_result(result, &ours, sizeof(ours));
}
