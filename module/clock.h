/* SPDX-License-Identifier: GPL-2.0 */
/* A ring's clock, which reads the cycle counter where it can. */
#ifndef _PROFRING_CLOCK_H
#define _PROFRING_CLOCK_H

#include <linux/profring_cursor.h>

/**
 * struct profring_clock - what keeps a ring's anchor in step with CLOCK_MONOTONIC
 * @floor: no time above this was given out, but by the current anchor
 * @since_cycles: the start of the current measurement of the rate
 * @since_ns: the same instant
 * @steady: the last two measurements agreed
 */
struct profring_clock {
	u64 floor;
	u64 since_cycles;
	u64 since_ns;
	bool steady;
};

void profring_clock_calibrate(void);
void profring_clock_init(struct profring_clock *clock, struct profring_anchor *anchor);
u64 profring_clock_read(struct profring_cursor *cursor);

/* For a writer that has entered the ring. */
static __always_inline u64 profring_cursor_time(struct profring_cursor *cursor)
{
	u64 time;

	return profring_anchor_time(&cursor->anchor, &time) ? time : profring_clock_read(cursor);
}

#endif /* _PROFRING_CLOCK_H */
