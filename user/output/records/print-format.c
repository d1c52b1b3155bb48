// SPDX-License-Identifier: GPL-2.0
#include "output/records/print-format.h"

#include <traceevent/event-parse.h>

/* libtraceevent follows a 16-bit offset, from as far as another, for a 16-bit length. */
#define PAYLOAD_ROOM (4 << 16)

static struct tep_event *prepare(struct print_formats *formats, const struct event_format *format)
{
	struct print_format *entry = table_find(&formats->known, &format);

	if (entry)
		return entry->event;
	entry = table_add(&formats->known, &format);
	if (print_format_is_tame(format))
		entry->event = format_to_tep(format, format->print);
	return entry->event;
}

static bool holds_all_fields(const struct event_format *format, const struct sample *sample)
{
	struct field_data data;

	vec_for_each(field, &format->fields) {
		if (!field_find(field, sample, &data))
			return false;
	}
	return sample->raw;
}

bool print_format_apply(struct print_formats *formats, const struct event_format *format,
			const struct sample *sample, struct buffer *out)
{
	struct tep_event *event = prepare(formats, format);
	struct tep_record record = { .size = (int)sample->raw_size, .cpu = (int)sample->cpu };
	struct trace_seq text;

	if (!event || event->flags & TEP_EVENT_FL_FAILED || !holds_all_fields(format, sample))
		return false;
	formats->payload = formats->payload ?: xcalloc(1, PAYLOAD_ROOM);
	record.data = memcpy(formats->payload, sample->raw, sample->raw_size);
	/* libtraceevent goes by the payload's first field, and this handle has only one event. */
	event->id = tep_data_type(event->tep, &record);
	trace_seq_init(&text);
	tep_print_event(event->tep, &text, &record, "%s", TEP_PRINT_INFO);
	if (text.len)
		buffer_add(out, text.buffer, text.len);
	trace_seq_destroy(&text);
	memset(formats->payload, 0, sample->raw_size);
	return true;
}

void print_formats_free(struct print_formats *formats)
{
	table_for_each(entry, &formats->known) {
		if (entry->event)
			tep_free(entry->event->tep);
	}
	table_free(&formats->known);
	free(formats->payload);
	formats->payload = NULL;
}
