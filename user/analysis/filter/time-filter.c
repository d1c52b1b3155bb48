// SPDX-License-Identifier: GPL-2.0
/* Parsing --time, and turning its ranges into windows of nanoseconds. */
#include "analysis/filter/time-filter.h"

#include <ctype.h>

#define BILLION NSEC_PER_SEC

/* A decimal number, in billionths. A double would lose the nanoseconds of a long uptime. */
static bool take_billionths(const char **text, u64 *value)
{
	const char *at = *text;
	bool any = false;
	u64 integer = 0, fraction = 0;

	for (; isdigit((u8)*at) && integer < U64_MAX / BILLION; at++, any = true)
		integer = integer * 10 + (*at - '0');
	if (*at == '.') {
		for (u64 unit = BILLION / 10; isdigit((u8) * ++at); unit /= 10, any = true)
			fraction += unit * (*at - '0');
	}
	if (!any || integer >= U64_MAX / BILLION)
		return false;
	*value = integer * BILLION + fraction;
	*text = at;
	return true;
}

static bool take(const char **text, char c)
{
	*text += strspn(*text, " \t");
	if (**text != c)
		return false;
	++*text;
	*text += strspn(*text, " \t");
	return true;
}

static bool take_percent(const char **text, u64 *value)
{
	if (!take_billionths(text, value) || !take(text, '%'))
		return false;
	*value /= 100;
	return true;
}

/* "10%", the first tenth; "10%/2", the second; or "0%-10%". */
static bool take_share(const char **text, struct time_range *range)
{
	u64 share, nth = BILLION;

	if (!take_percent(text, &share) || share > BILLION)
		return false;
	*range = (struct time_range){ share, 0, TIME_SHARE, .to_base = TIME_SHARE };
	if (take(text, '-'))
		return take_percent(text, &range->to) && range->to <= BILLION;
	if (take(text, '/') && (!take_billionths(text, &nth) || !nth || nth % BILLION))
		return false;
	if (__builtin_mul_overflow(share, nth / BILLION, &range->to))
		return false;
	range->from = range->to - share;
	return range->to <= BILLION;
}

/* "12.5", or from the recording's start "+12.5". A unit may follow. */
static bool take_time(const char **text, u64 *time, enum time_base *base)
{
	static const char *const units[] = { "s", "ms", "us", "ns" };
	const char *at = *text;
	bool from_start = take(&at, '+');
	u64 divisor = 1;

	if (!take_billionths(&at, time))
		return false;
	*base = from_start ? TIME_FROM_START : TIME_ABSOLUTE;
	*text = at;
	at += strspn(at, " \t");
	for (size_t i = 0; i < ARRAY_SIZE(units); i++, divisor *= 1000) {
		if (!strncmp(at, units[i], strlen(units[i]))) {
			*text = at + strlen(units[i]);
			*time /= divisor;
		}
	}
	return true;
}

/* "START,STOP", either of which may be left out. */
static bool take_range(const char **text, struct time_range *range)
{
	bool from = take_time(text, &range->from, &range->from_base);

	range->to = U64_MAX;
	if (!take(text, ','))
		return from;
	take_time(text, &range->to, &range->to_base);
	return true;
}

static int parse_ranges(struct time_filter *filter, const char *typed, struct error *err)
{
	bool shares = strchr(typed, '%');
	size_t first = filter->ranges.len;

	for (const char *text = typed; *(text += strspn(text, shares ? " \t," : " \t"));) {
		struct time_range range = {};

		if (!(shares ? take_share(&text, &range) : take_range(&text, &range)) ||
		    (range.from_base == range.to_base && range.from > range.to))
			return error_set(
				err, EUSAGE,
				"--time takes START,STOP in seconds, +START,+STOP from the recording's start, or shares such as 10%%/2 and 0%%-10%%, not '%s'",
				typed);
		filter->relative |= range.from_base || range.to_base;
		vec_push(&filter->ranges, range);
	}
	if (filter->ranges.len > first)
		vec_last(&filter->ranges)->ends_flag = true;
	return 0;
}

static u64 nanoseconds(const struct time_filter *filter, u64 value, enum time_base base, u64 first,
		       u64 last)
{
	if (base == TIME_SHARE)
		return first + (u64)(((__uint128_t)(last - first) * value + BILLION / 2) / BILLION);
	return base == TIME_FROM_START ? filter->first + min(value, U64_MAX - filter->first) :
					 value;
}

static int by_start(const void *left, const void *right)
{
	const struct time_window *a = left, *b = right;

	return compare(a->from, b->from);
}

static void join_windows(struct time_windows *windows)
{
	struct time_window *last = NULL;
	size_t kept = 0;

	vec_sort(windows, by_start);
	vec_for_each(window, windows) {
		if (!last || window->from > last->until) {
			last = &windows->items[kept++];
			*last = *window;
		} else if (window->until >= last->until) {
			last->closed =
				window->closed || (last->closed && window->until == last->until);
			last->until = window->until;
		}
	}
	windows->len = kept;
}

/* Adds the parts of @window that lie within @limits. */
static void add_within(struct time_windows *windows, struct time_window window,
		       const struct time_windows *limits)
{
	vec_for_each(limit, limits) {
		struct time_window part = limit->until < window.until ? *limit : window;

		part.from = max(window.from, limit->from);
		part.closed &= limit->until != window.until || limit->closed;
		if (part.from <= part.until)
			vec_push(windows, part);
	}
}

/* The ranges of one --time add up, and each --time narrows what the ones before it keep. */
static void make_windows(struct time_filter *filter, u64 first, u64 last)
{
	struct time_windows next = {};

	filter->windows.len = 0;
	vec_push(&filter->windows, filter->zoom);
	vec_for_each(range, &filter->ranges) {
		struct time_window window = {
			nanoseconds(filter, range->from, range->from_base, first, last),
			nanoseconds(filter, range->to, range->to_base, first, last),
			/* A share leaves its end to the next, so that shares add up to 100%. */
			range->to_base != TIME_SHARE || range->to == BILLION,
		};

		/* The first share has the part of a wait that lies before the first sample. */
		if (range->from_base == TIME_SHARE && !range->from)
			window.from = 0;
		add_within(&next, window, &filter->windows);
		if (!range->ends_flag)
			continue;
		join_windows(&next);
		vec_free(&filter->windows);
		filter->windows = next;
		next = (struct time_windows){};
	}
	vec_free(&next);
}

int time_filter_init(struct time_filter *filter, const char *typed, u64 from, u64 until,
		     struct error *err)
{
	char *lines = xstrdup(typed ?: ""), *rest = lines;
	int ret = 0;

	while (!ret && rest)
		ret = parse_ranges(filter, strsep(&rest, "\n"), err);
	free(lines);
	filter->first = U64_MAX;
	filter->active = filter->ranges.len || until;
	filter->zoom = (struct time_window){ until ? from : 0, until ?: U64_MAX, !until };
	if (!filter->relative)
		make_windows(filter, 0, 0);
	return ret;
}

void time_filter_free(struct time_filter *filter)
{
	vec_free(&filter->ranges);
	vec_free(&filter->windows);
}

void time_filter_set_extent(struct time_filter *filter, u64 first, u64 last)
{
	if (first > last)
		return;
	filter->first = min(filter->first, first);
	filter->last = max(filter->last, last);
	make_windows(filter, first, last);
}

bool time_filter_has(const struct time_filter *filter, u64 time)
{
	vec_for_each(window, &filter->windows) {
		if (time < window->until || (time == window->until && window->closed))
			return time >= window->from;
	}
	return !filter->active;
}

bool time_filter_clip(const struct time_filter *filter, u64 *from, u64 *until)
{
	vec_for_each(window, &filter->windows) {
		if (max(*from, window->from) < min(*until, window->until)) {
			*from = max(*from, window->from);
			*until = min(*until, window->until);
			return true;
		}
	}
	return false;
}
