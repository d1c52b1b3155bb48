// SPDX-License-Identifier: GPL-2.0
#include "analysis/derive/slowdown.h"

#include <math.h>

#include "analysis/derive/row-match.h"
#include "decode/perf/waits.h"

/* A normal variable exceeds this many standard deviations one time in forty. */
#define NORMAL_LIMIT 1.96

#define RUN_KEYS "input,dso,sym,blocker"
enum {
	INPUT_CELL,
	DSO_CELL,
	SYM_CELL,
	BLOCKER_CELL
};

static void add_row(struct slowdown *slowdown, struct row_matcher *matcher, int which,
		    enum thread_state state, const struct row *row, double time)
{
	bool waits = state != STATE_RUNNING;
	struct cell cells[] = {
		waits ? (struct cell){ .text = "" } : lasting_cell(row->cells[DSO_CELL]),
		lasting_cell(row->cells[waits ? BLOCKER_CELL : SYM_CELL]),
	};
	bool any_object = !cell_is_unnamed(&cells[1]);
	u32 index = row_match(matcher, state, cells + any_object, 2 - any_object);

	if (index == slowdown->changes.len)
		vec_push(&slowdown->changes, (struct time_change){ .state = state,
								   .dso = cells[0].text,
								   .function = cells[1].text });
	slowdown->changes.items[index].times[which] += time;
}

static void add_event(struct slowdown *slowdown, struct row_matcher *matcher, int which,
		      const struct histogram *histogram)
{
	struct run_set *set = &slowdown->sets[which];
	enum thread_state state = clocks_state(&set->clocks, histogram->event);
	double runs = (double)set->totals.len, sum = 0;

	if (state == STATE_NONE && wait_kind(histogram->event) == WAIT_RUNNABLE)
		set->left_out += (double)histogram->shown.period / runs;
	if (state == STATE_NONE)
		return;
	vec_for_each(row, &histogram->rows) {
		u64 time = count_nanoseconds(histogram->event, row->self);

		set->totals.items[strtoul(row->cells[INPUT_CELL].text, NULL, 10)] += time;
		add_row(slowdown, matcher, which, state, row, (double)time / runs);
		sum += (double)time;
	}
	set->states[state] += sum / runs;
	set->total += sum / runs;
	/* Waits are measured. Samples are counted, and a count of N varies by about its root. */
	if (state == STATE_RUNNING && histogram->shown.samples)
		set->sampling_variance += sum * sum / (double)histogram->shown.samples / runs;
}

static bool clocks_any(const struct clocks *clocks)
{
	return clocks->events[STATE_RUNNING] || clocks->events[STATE_RUNNABLE] ||
	       clocks->events[STATE_BLOCKED];
}

static int ask(struct run_set *set, struct profile *profile, const struct query *query,
	       struct error *err)
{
	struct query rows = query_for_rows(query, RUN_KEYS);

	set->report = profile_ask(profile, &rows, err);
	if (!set->report)
		return -err->code;
	set->clocks = clocks_find(set->report);
	if (!strstr(query->filter.events ?: "", RUNNABLE_EVENT))
		set->clocks.events[STATE_RUNNABLE] = NULL;
	/* A span's period is its duration. Any other event is the measure if nothing else is. */
	set->counts_time = query->feed || clocks_any(&set->clocks);
	if ((query->feed || !set->counts_time) && set->report->histograms.len)
		set->clocks = (struct clocks){ { set->report->histograms.items->event } };
	vec_for_each(recording, &set->report->recordings)
		vec_push(&set->totals, 0);
	return 0;
}

static int check_clocks(const struct run_set *sets, struct error *err)
{
	const struct event *const *old = sets[OLD_RUNS].clocks.events;
	const struct event *const *new = sets[NEW_RUNS].clocks.events;

	if (!old[STATE_BLOCKED] != !new[STATE_BLOCKED])
		return error_set(
			err, EINVAL,
			"only the %s recording has blocked time: record both with --off-cpu, or leave it out with -e",
			old[STATE_BLOCKED] ? "old" : "new");
	if (!old[STATE_RUNNING] != !new[STATE_RUNNING] ||
	    sets[OLD_RUNS].counts_time != sets[NEW_RUNS].counts_time ||
	    (!sets[OLD_RUNS].counts_time && old[STATE_RUNNING] &&
	     strcmp(old[STATE_RUNNING]->name, new[STATE_RUNNING]->name) != 0))
		return error_set(
			err, EINVAL,
			"the old and the new recordings measure different things: record both with the same -e");
	return 0;
}

/* A run that is empty or cut short would pass for a fast one. */
static int check_runs(const struct run_set *set, const char *which, struct error *err)
{
	if (!set->report->complete)
		return error_set(
			err, ENODATA,
			"a recording of the %s runs is cut short, so its time is not known", which);
	vec_for_each(total, &set->totals)
		if (!*total)
			return error_set(err, ENODATA,
					 "nothing to compare: %s run %zu has no samples", which,
					 (size_t)(total - set->totals.items) + 1);
	return 0;
}

/* What Student's t exceeds one time in forty. Past the table, the formula is within 1%. */
static double t_limit(size_t degrees)
{
	static const double limits[] = { 0, 12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31 };

	return degrees < ARRAY_SIZE(limits) ? limits[degrees] :
					      NORMAL_LIMIT + 2.6 / (double)degrees;
}

/* The larger of what sampling explains and what the spread between runs does, by a pooled t test. */
static double noise(const struct run_set *sets)
{
	double sampling = 0, squares = 0, scale = 0, spread;
	size_t degrees = 0;

	for (const struct run_set *set = sets; set < sets + NR_RUN_SETS; set++) {
		vec_for_each(total, &set->totals)
			squares += pow((double)*total - set->total, 2);
		degrees += set->totals.len - 1;
		scale += 1 / (double)set->totals.len;
		sampling += set->sampling_variance / (double)set->totals.len;
	}
	spread = degrees ? t_limit(degrees) * sqrt(squares / (double)degrees * scale) : 0;
	return fmax(spread, NORMAL_LIMIT * sqrt(sampling));
}

static int largest_first(const void *left, const void *right)
{
	const struct time_change *a = left, *b = right;
	int order = compare(fabs(time_change_size(b)), fabs(time_change_size(a)));

	order = order ?: compare(a->state, b->state) ?: strcmp(a->function, b->function);
	return order ?: strcmp(a->dso, b->dso);
}

int slowdown_measure(struct slowdown *slowdown, struct profile *const profiles[NR_RUN_SETS],
		     const struct query *query, struct error *err)
{
	struct run_set *old = &slowdown->sets[OLD_RUNS], *new = &slowdown->sets[NEW_RUNS];
	struct row_matcher matcher = {};

	*slowdown = (struct slowdown){};
	if (ask(old, profiles[OLD_RUNS], query, err) || ask(new, profiles[NEW_RUNS], query, err) ||
	    check_clocks(slowdown->sets, err))
		return -err->code;
	/* The new runs come first, so that a function is shown in the object that it is in now. */
	for (int which = NR_RUN_SETS; which--;)
		vec_for_each(histogram, &slowdown->sets[which].report->histograms)
			add_event(slowdown, &matcher, which, histogram);
	row_matcher_free(&matcher);
	if (check_runs(old, "old", err) || check_runs(new, "new", err))
		return -err->code;
	vec_sort(&slowdown->changes, largest_first);
	slowdown->percent = 100 * (new->total - old->total) / old->total;
	slowdown->noise_percent = 100 * noise(slowdown->sets) / old->total;
	return 0;
}

const char *slowdown_measure_name(const struct slowdown *slowdown)
{
	const struct run_set *set = &slowdown->sets[NEW_RUNS];

	return set->counts_time ? "time" : set->clocks.events[STATE_RUNNING]->name;
}

void slowdown_free(struct slowdown *slowdown)
{
	for (int which = 0; which < NR_RUN_SETS; which++) {
		vec_free(&slowdown->sets[which].totals);
		if (slowdown->sets[which].report)
			report_free(slowdown->sets[which].report);
	}
	vec_free(&slowdown->changes);
}
