/* SPDX-License-Identifier: GPL-2.0 */
/* What a format implements, and what it is given to work with. */
#ifndef PROFRING_OUTPUT_RECORDS_PRINTER_H
#define PROFRING_OUTPUT_RECORDS_PRINTER_H

#include "base/digits.h"
#include "base/escape.h"
#include "output/records/dump.h"
#include "analysis/stream/frames.h"
#include "analysis/stream/members.h"

/* Text that many lines share is put together once. */
struct kept_text {
	u64 stamp;
	struct buffer text;
};

struct dump {
	struct stream *stream;
	const struct dump_options *options;
	struct namer *namer;
	FILE *file;
	/* Printers append to this. */
	struct buffer out;
	/* Anyone's, within one call. */
	struct buffer scratch;
	/* The printer's: printer.state_size bytes, at first zero. */
	void *state;

	struct kept_text actors[ACTOR_SLOTS];
	/* FRAME_SLOTS of them. */
	struct kept_text *frames;
	VEC(struct kept_text) events;
	u64 edition;
};

/* All but @item may be NULL. */
struct printer {
	size_t state_size;
	void (*begin)(struct dump *dump);
	void (*item)(struct dump *dump, const struct item *item);
	/* The stream is about to wait. */
	void (*pause)(struct dump *dump);
	void (*end)(struct dump *dump);
};

#define put_literal(out, text) buffer_add(out, "" text, sizeof(text) - 1)

static inline void put_escaped(struct buffer *out, const char *text)
{
	escape_terminal(out, text, strlen(text));
}

static inline void put_json_string(struct buffer *out, const char *text)
{
	escape_json(out, text, strlen(text));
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

/* Appends what @render makes of the item's actor, which it is asked once for each. */
static inline void put_actor(struct dump *dump, const struct item *item,
			     void (*render)(struct buffer *out, const struct actor *actor))
{
	struct kept_text *kept = &dump->actors[item->actor->slot];

	if (unlikely(kept->stamp != item->actor->serial)) {
		kept->stamp = item->actor->serial;
		kept->text.len = 0;
		render(&kept->text, item->actor);
	}
	buffer_add(&dump->out, kept->text.items, kept->text.len);
}

/* The same for the item's event. */
static inline void put_event(struct dump *dump, const struct item *item,
			     void (*render)(struct buffer *out, const struct event *event))
{
	struct kept_text *kept = &dump->events.items[item->sample.event->index];

	if (unlikely(kept->stamp != dump->edition)) {
		kept->stamp = dump->edition;
		kept->text.len = 0;
		render(&kept->text, item->sample.event);
	}
	buffer_add(&dump->out, kept->text.items, kept->text.len);
}

/*
 * The same for a frame. A printer that has two ways to show one tells them apart by @way, 0 or 1.
 */
static inline void put_frame(struct dump *dump, const struct frame *frame, unsigned int way,
			     void (*render)(struct buffer *out, const struct frame *frame))
{
	struct kept_text *kept = &dump->frames[frame->slot];

	if (!frame->serial)
		return render(&dump->out, frame);
	if (kept->stamp != 2 * frame->serial + way) {
		kept->stamp = 2 * frame->serial + way;
		kept->text.len = 0;
		render(&kept->text, frame);
	}
	buffer_add(&dump->out, kept->text.items, kept->text.len);
}

/* Appends @before, the field's name and @after; and its value, if that is a plain integer. */
static __always_inline bool put_plain_field(struct buffer *out, const char *before,
					    const struct field *field, const char *after,
					    const struct sample *sample)
{
	bool plain =
		field->kind == FIELD_INTEGER && field->offset + field->size <= sample->raw_size;
	size_t len = field->name_len;
	char *to;

	vec_reserve(out, len + 2 * DECIMAL_ROOM);
	to = mempcpy(out->items + out->len, before, strlen(before));
	for (size_t at = 0; at < len; at += 8)
		*(unaligned_u64 *)(to + at) = *(const unaligned_u64 *)(field->name + at);
	to = mempcpy(to + len, after, strlen(after));
	if (plain) {
		u64 value = field_integer(field, sample->raw + field->offset);

		if (field->is_signed && (s64)value < 0) {
			*to++ = '-';
			value = -value;
		}
		to = write_decimal(to, value);
	}
	out->len = to - out->items;
	return plain;
}

/* A sample's payload as a JSON member after a comma: "fields", "raw", or nothing. */
void json_payload(struct dump *dump, const struct item *item);

/* The same as text, each part after a space. */
void text_payload(struct dump *dump, const struct item *item);

#endif
