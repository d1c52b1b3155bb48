/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A span as a sample. It is its BEGIN's (time, thread, CPU, address, call chain), with the duration
 * as its period and a payload that holds:
 *
 *	the BEGIN's fields
 *	the END's fields, as end_NAME where the name is taken
 *	duration, in nanoseconds
 *	end_tid and end_cpu
 *	across_loss, true if the span overlaps a gap of lost records
 *
 * A span that never ended has nothing of an END, and has the field open. Its duration is its age.
 */
#ifndef PROFRING_ANALYSIS_SPAN_PAYLOAD_H
#define PROFRING_ANALYSIS_SPAN_PAYLOAD_H

#include "decode/trace/fields.h"

enum {
	SPAN_BEGIN,
	SPAN_END,
	SPAN_SIDES
};

/* One layout of one of the two events. */
struct span_side {
	const struct event *event;
	/* NULL if the event has no fields. */
	const struct event_format *format;
	/* The end of the last field that has a fixed place in the payload. */
	u32 fixed_size;
};

/* A field of varying size: its bytes are copied after the fixed ones, and @slot says where. */
struct moved_field {
	const struct field *from;
	u32 side, slot;
};

/* The spans of one layout of the BEGIN and one of the END. All those of one --span share a name. */
struct span_layout {
	struct event event;
	struct event_format format;
	/* The place of its --span among the others. */
	u32 pairer;
	bool open;
	/* Of the BEGIN's and the END's fixed parts in the payload. */
	u32 offsets[SPAN_SIDES], sizes[SPAN_SIDES];
	u32 fixed_size;
	VEC(struct moved_field) moved;
};

struct span {
	struct sample sample;
	const struct span_layout *layout;
	/* The thread that brought the span to its end; NO_ID if that was a device or an interrupt. */
	u32 thread;
	u32 end_cpu;
	bool across_loss;
	/*
	 * It never ended, yet its key went on to other spans, and no spans of its --span are seen to
	 * nest. So its end was skipped, as on a path for errors, and it is no hang.
	 */
	bool skipped_end;
	/* Of a call: as call_mark() says; and whether a goroutine has made it. */
	bool marked, on_goroutine;
	/* Of a goroutine's: another may have been in the same function meanwhile. */
	bool shares_function;
	struct buffer payload;
};

void span_side_init(struct span_side *side, const struct event *event,
		    const struct event_format *format);

/*
 * @end is NULL for the layout of open spans. @end_keys, which ends with NULL, has the END's fields
 * that are keys, and so equal a field of the BEGIN. With @nests the spans have the field depth. The caller sets the event's index.
 */
struct span_layout *span_layout_new(const char *name, const struct span_side *begin,
				    const struct span_side *end,
				    const struct field *const *end_keys, bool nests);
void span_layout_free(struct span_layout *layout);

/* Gives @span->sample, which is the BEGIN's with the duration as its period, its event and payload. */
void span_join(struct span *span, const struct sample *end);

/* After span_join(): how many calls were under way around a call. */
void span_set_depth(struct span *span, u32 depth);
u32 span_depth(const struct span *span);

/* @field is of @span's layout, or NULL. Only a probe's field that can be absent becomes so. */
void span_set_absent(struct span *span, const struct field *field);

#endif
