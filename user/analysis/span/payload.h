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

/* Replaces @payload's contents. @sides are the BEGIN and the END, as the pairer took them. */
void span_payload(const struct span_layout *layout, const struct sample *const sides[2],
		  bool across_loss, struct buffer *payload);

#endif
