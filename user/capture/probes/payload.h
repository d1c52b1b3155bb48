/* SPDX-License-Identifier: GPL-2.0 */
/* Changing one field of a probe's payload. */
#ifndef PROFRING_CAPTURE_PROBES_PAYLOAD_H
#define PROFRING_CAPTURE_PROBES_PAYLOAD_H

#include "decode/trace/fields.h"

/* Ends a string that has been cut, as it does a message of profring_printk(). */
#define CUT_MARK "..."

static inline void set_absent(const struct field *field, u8 *raw)
{
	raw[field->absent_offset] |= field->absent_bit;
	memset(raw + field->offset, 0, field->size);
}

/* perf takes no notice of a string's length, so an empty one points at its length's 0. */
static inline void set_empty(const struct field *string, u8 *raw)
{
	*(unaligned_u32 *)(raw + string->offset) = string->offset + 2;
}

#endif
