/* SPDX-License-Identifier: GPL-2.0 */
/* A span's fields: one format and one payload, made of the BEGIN's and the END's. */
#ifndef PROFRING_ANALYSIS_SPAN_PAYLOAD_H
#define PROFRING_ANALYSIS_SPAN_PAYLOAD_H

#include "analysis/span/pairer.h"

/* A field of varying size: its bytes are copied after the fixed ones, and @slot says where. */
struct moved_field {
	const struct field *from;
	u32 side, slot;
};

struct span_layout {
	struct event_format format;
	/* Of the BEGIN's and the END's fixed parts in the payload. */
	u32 offsets[2], sizes[2];
	u32 fixed_size;
	VEC(struct moved_field) moved;
};

/* The format is named "BEGIN..END". */
void span_layout_init(struct span_layout *layout, const struct pairer *pairer);
void span_layout_free(struct span_layout *layout);

/*
 * Turns @span, the BEGIN's sample, into the span's: the duration is its period, and @payload, whose
 * contents are replaced, is its raw data. The caller sets its event.
 */
void span_join(const struct span_layout *layout, const struct span_pair *pair,
	       const struct sample *end, struct buffer *payload, struct sample *span);

/* The same, for a BEGIN that has yet to be decoded. */
static inline void span_sample(const struct span_layout *layout, const struct recording *recording,
			       const struct span_pair *pair, const struct sample *end,
			       struct buffer *payload, struct sample *span)
{
	sample_parse(recording, pair->begin, span);
	span_join(layout, pair, end, payload, span);
}

#endif
