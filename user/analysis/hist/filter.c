// SPDX-License-Identifier: GPL-2.0
#include "analysis/hist/filter.h"

#include <ctype.h>

#define DEFAULT_PARENT "^sys_|^do_page_fault"
#define WHOLE NSEC_PER_SEC

static int parse_ids(const char *what, const char *list, struct id_list *ids, struct error *err)
{
	struct words words = {};
	int ret = 0;
	u64 id;

	words_split(&words, list ?: "");
	for (size_t i = 0; !ret && i < words.len; i++) {
		ret = parse_u64(what, words.items[i], 0, U32_MAX, &id, err);
		vec_push(ids, id);
	}
	words_free(&words);
	return ret;
}

/* A decimal number, in billionths. A double would lose the nanoseconds of a long uptime. */
static bool take_billionths(const char **text, u64 *value)
{
	const char *at = *text;
	bool any = false;
	u64 whole = 0, fraction = 0;

	for (; isdigit((u8)*at) && whole < U64_MAX / WHOLE; at++, any = true)
		whole = whole * 10 + (*at - '0');
	if (*at == '.') {
		for (u64 unit = WHOLE / 10; isdigit((u8) * ++at); unit /= 10, any = true)
			fraction += unit * (*at - '0');
	}
	if (!any || whole >= U64_MAX / WHOLE)
		return false;
	*value = whole * WHOLE + fraction;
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
	u64 share, nth = WHOLE;

	if (!take_percent(text, &share) || share > WHOLE)
		return false;
	*range = (struct time_range){ .from = share, .relative = true };
	if (take(text, '-'))
		return take_percent(text, &range->to) && range->to <= WHOLE;
	if (take(text, '/') && (!take_billionths(text, &nth) || !nth || nth % WHOLE))
		return false;
	if (__builtin_mul_overflow(share, nth / WHOLE, &range->to))
		return false;
	range->from = range->to - share;
	return range->to <= WHOLE;
}

/* "START,STOP" in seconds, either of which may be left out. */
static bool take_span(const char **text, struct time_range *range)
{
	bool from = take_billionths(text, &range->from);

	range->to = U64_MAX;
	if (!take(text, ','))
		return from;
	take_billionths(text, &range->to);
	return true;
}

static int parse_times(struct filter *filter, const char *typed, struct error *err)
{
	bool relative = strchr(typed, '%');

	for (const char *text = typed; *(text += strspn(text, relative ? " \t," : " \t"));) {
		struct time_range range = {};

		if (!(relative ? take_share(&text, &range) : take_span(&text, &range)) ||
		    range.from > range.to)
			return error_set(
				err, EUSAGE,
				"--time takes START,STOP in seconds, or shares such as 10%%/2 and 0%%-10%%, not '%s'",
				typed);
		vec_push(&filter->times, range);
	}
	return 0;
}

static int parse_parent(struct filter *filter, const char *pattern, struct error *err)
{
	char why[128];
	regex_t regex;
	int ret = regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB);

	if (ret) {
		regerror(ret, &regex, why, sizeof(why));
		return error_set(err, EUSAGE, "-p takes a regular expression, and '%s' is none: %s",
				 pattern, why);
	}
	filter->parent = xmemdup(&regex, sizeof(regex));
	return 0;
}

int filter_init(struct filter *filter, const struct report_options *options, struct error *err)
{
	words_split(&filter->comms, options->comms ?: "");
	words_split(&filter->dsos, options->dsos ?: "");
	words_split(&filter->symbols, options->symbols ?: "");
	if (options->cpus) {
		filter->cpus = xcalloc(1, sizeof(*filter->cpus));
		if (parse_cpus("-C", options->cpus, filter->cpus, err))
			return -err->code;
	}
	if (parse_ids("--pid", options->pids, &filter->pids, err) ||
	    parse_ids("--tid", options->tids, &filter->tids, err) ||
	    parse_times(filter, options->time ?: "", err))
		return -err->code;
	return parse_parent(filter, options->parent ?: DEFAULT_PARENT, err);
}

void filter_free(struct filter *filter)
{
	free(filter->cpus);
	words_free(&filter->comms);
	words_free(&filter->dsos);
	words_free(&filter->symbols);
	vec_free(&filter->pids);
	vec_free(&filter->tids);
	vec_free(&filter->times);
	if (filter->parent)
		regfree(filter->parent);
	free(filter->parent);
}

static u64 time_at(u64 share, u64 first, u64 last)
{
	return first + (u64)(((__uint128_t)(last - first) * share + WHOLE / 2) / WHOLE);
}

bool filter_time(const struct filter *filter, u64 time, u64 first, u64 last)
{
	vec_for_each(range, &filter->times) {
		if (!range->relative) {
			if (time >= range->from && time <= range->to)
				return true;
		} else if (time >= time_at(range->from, first, last) &&
			   (range->to == WHOLE || time < time_at(range->to, first, last))) {
			/* The end is left to the next share, so that shares add up to the whole. */
			return true;
		}
	}
	return !filter->times.len;
}

static bool allows_id(const struct id_list *ids, u32 id)
{
	vec_for_each(item, ids) {
		if (*item == id)
			return true;
	}
	return !ids->len;
}

/* A name passes in either of its forms. */
static bool allows_name(const struct words *names, const char *shown, const char *full)
{
	return !names->len || words_contain(names, shown) || (full && words_contain(names, full));
}

bool filter_task(const struct filter *filter, const struct task *task)
{
	return allows_id(&filter->pids, task->pid) && allows_id(&filter->tids, task->tid) &&
	       allows_name(&filter->comms, task->comm, NULL);
}

bool filter_site(const struct filter *filter, const struct site *site)
{
	return allows_name(&filter->dsos, site->dso,
			   site->object ? site->object->desc.path : NULL) &&
	       allows_name(&filter->symbols, site->sym, site->symbol ? site->symbol->name : NULL);
}
