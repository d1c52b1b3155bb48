/* SPDX-License-Identifier: GPL-2.0 */
/* Durations, times and a value's statistics, as text. */
#ifndef PROFRING_OUTPUT_TEXT_UNITS_H
#define PROFRING_OUTPUT_TEXT_UNITS_H

#include "base/sketch.h"
#include "base/buffer.h"

struct duration_text {
	char text[40];
};

/* To three digits, and as one word: 812ns, 12.3us, 1.00ms, 2.05s, 3600s. */
struct duration_text duration_text(double nanoseconds);
void put_duration(struct buffer *out, double nanoseconds);

/* A weight: as a duration if it @is_time, or else to three digits, as 812, 12.3k or 4.00G. */
struct duration_text amount_text(double amount, bool is_time);

/* A time on the recording's clock, in seconds with all nine decimals. */
void put_clock_time(struct buffer *out, u64 time);

void put_wide(struct buffer *out, s128 value);

enum statistic {
	STAT_SUM,
	STAT_MIN,
	STAT_MEAN,
	STAT_P50,
	STAT_P90,
	STAT_P99,
	STAT_MAX,
	NR_STATISTICS,
};

extern const char *const statistic_names[NR_STATISTICS];

/* As a duration or as a plain number. @value has a count. */
void put_statistic(struct buffer *out, const struct statistics *value, enum statistic which,
		   bool duration);

static inline const char *plural(u64 count)
{
	return count == 1 ? "" : "s";
}

#endif
