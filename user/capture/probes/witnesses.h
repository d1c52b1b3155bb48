/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which of a kprobe's fields in memory the kernel could read, if the event has no fetcher.
 *
 * The kernel's own strings tell, as only one that has been read moves the start of the next.
 * So each number in memory has a hidden string, PROBE_BYTES, at its last byte, which is mostly 0; and
 * after all strings comes PROBE_END, which can never be read.
 *
 * A string that is too long is cut where the record's room ends. PROBE_ROOM follows the probe's own
 * strings and can always be read, so it is missing only if the last string before it has been cut.
 */
#ifndef PROFRING_CAPTURE_PROBES_WITNESSES_H
#define PROFRING_CAPTURE_PROBES_WITNESSES_H

#include "decode/trace/fields.h"

/* A string of the payload, and the field that is absent unless the string has been read. */
struct witness {
	const struct field *string, *value;
};

struct witnesses {
	/* In the kernel's order, so PROBE_END is the last. */
	VEC(struct witness) all;
	/* One of them is PROBE_ROOM. */
	bool has_room;
};

/* Marks what was not read as absent and what was cut as cut, and wipes the hidden strings. */
void witnesses_apply(const struct witnesses *witnesses, u8 *raw, u32 size);

#endif
