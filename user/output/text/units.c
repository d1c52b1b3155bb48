// SPDX-License-Identifier: GPL-2.0
/* Spells durations, times and statistics. */
#include "output/text/units.h"

#include <math.h>

#define EIGHTEEN_DIGITS 1000000000000000000ULL

const char *const statistic_names[NR_STATISTICS] = { "sum", "min", "mean", "p50",
						     "p90", "p99", "max" };

/* Each of @units is a thousand times the one before, and the list ends with NULL. */
static struct duration_text three_digits(double amount, const char *const *units)
{
	double size = fabs(amount);
	struct duration_text result;
	size_t unit = 0;
	int decimals;

	for (; size >= 999.5 && units[unit + 1]; unit++)
		size /= 1000;
	decimals = unit ? (size < 99.95) + (size < 9.995) : 0;
	snprintf(result.text, sizeof(result.text), "%s%.*f%s", amount <= -0.5 ? "-" : "", decimals,
		 size, units[unit]);
	return result;
}

struct duration_text duration_text(double nanoseconds)
{
	return three_digits(nanoseconds, (const char *const[]){ "ns", "us", "ms", "s", NULL });
}

struct duration_text amount_text(double amount, bool is_time)
{
	return is_time ? duration_text(amount) :
			 three_digits(amount, (const char *const[]){ "", "k", "M", "G", "T", "P",
								     "E", NULL });
}

void put_duration(struct buffer *out, double nanoseconds)
{
	buffer_puts(out, duration_text(nanoseconds).text);
}

void put_clock_time(struct buffer *out, u64 time)
{
	buffer_printf(out, "%llu.%09llu", time / NSEC_PER_SEC, time % NSEC_PER_SEC);
}

void put_wide(struct buffer *out, s128 value)
{
	__uint128_t size = value < 0 ? -value : value;

	if (value < 0)
		buffer_putc(out, '-');
	if (size <= U64_MAX)
		buffer_decimal(out, size);
	else
		buffer_printf(out, "%llu%018llu", (u64)(size / EIGHTEEN_DIGITS),
			      (u64)(size % EIGHTEEN_DIGITS));
}

void put_statistic(struct buffer *out, const struct statistics *value, enum statistic which,
		   bool duration)
{
	const s128 all[NR_STATISTICS] = { value->sum, value->min, value->sum, value->p50,
					  value->p90, value->p99, value->max };
	long double real = (long double)all[which] / (which == STAT_MEAN ? value->count : 1);

	if (duration)
		put_duration(out, (double)real);
	else if (which == STAT_MEAN)
		buffer_printf(out, "%.*Lf", fabsl(real) < 1 ? 6 : 2, real);
	else
		put_wide(out, all[which]);
}
