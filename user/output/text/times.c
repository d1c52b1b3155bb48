// SPDX-License-Identifier: GPL-2.0
/* Total time as text: by thread, and between two sets of runs. */
#include "output/text/times.h"

#include <math.h>

#include "analysis/derive/slowdown.h"
#include "output/text/layout.h"
#include "output/text/terminal.h"

#define THREADS_SHOWN 10
/* In text, a function whose time changed by less than this share of the old total is summed. */
#define LEAST_CHANGE_PERCENT 0.1
#define CHANGES_SHOWN 20
#define TIME_WIDTH 7

static double seconds(u64 nanoseconds)
{
	return (double)nanoseconds / NSEC_PER_SEC;
}

void accounts_put_text(struct view *view)
{
	const struct accounts *accounts = view->accounts;
	size_t shown = min(accounts->threads.len, THREADS_SHOWN);
	const u64 *all = accounts->states;

	if (accounts->clocks.events[STATE_RUNNABLE])
		put_comment(
			view,
			"Total time: %.3f s = %.3f s running + %.3f s runnable + %.3f s blocked",
			seconds(states_sum(all)), seconds(all[STATE_RUNNING]),
			seconds(all[STATE_RUNNABLE]), seconds(all[STATE_BLOCKED]));
	else
		put_comment(
			view,
			"Total time: %.3f s = %.3f s running + %.3f s blocked; waits for a CPU are not known",
			seconds(states_sum(all)), seconds(all[STATE_RUNNING]),
			seconds(all[STATE_BLOCKED]));
	put_comment(view, "%s", "");
	if (accounts->threads.len < 2)
		return;
	put_comment(view, "   Total   Running  Runnable   Blocked  Thread");
	for (const struct thread_time *thread = accounts->threads.items;
	     thread < accounts->threads.items + shown; thread++)
		put_comment(view, "%8s  %8s  %8s  %8s  %s %d",
			    duration_text((double)states_sum(thread->states)).text,
			    duration_text((double)thread->states[STATE_RUNNING]).text,
			    duration_text((double)thread->states[STATE_RUNNABLE]).text,
			    duration_text((double)thread->states[STATE_BLOCKED]).text, thread->comm,
			    (s32)thread->key.tid);
	if (shown < accounts->threads.len)
		put_comment(view, "and %zu more threads, which --format json lists",
			    accounts->threads.len - shown);
	put_comment(view, "%s", "");
}

struct duration_text slowdown_amount(const struct slowdown *slowdown, double amount)
{
	struct duration_text result;

	if (slowdown->sets[NEW_RUNS].counts_time)
		return duration_text(amount);
	snprintf(result.text, sizeof(result.text), "%.3g", amount);
	return result;
}

const char *slowdown_verdict(const struct slowdown *slowdown)
{
	if (fabs(slowdown->percent) <= slowdown->noise_percent)
		return "noise";
	return slowdown->percent > 0 ? "slower" : "faster";
}

/* Spans are compared by their durations, which are no state of a thread. */
const char *slowdown_state_name(const struct view *view, enum thread_state state)
{
	return view_has_spans(view) ? "span" : state_names[state];
}

static void put_run_set(struct view *view, const char *name, const struct run_set *set)
{
	u64 least = U64_MAX, most = 0;
	struct buffer line = {};

	vec_for_each(total, &set->totals) {
		least = min(least, *total);
		most = max(most, *total);
	}
	for (int state = 0; state < NR_STATES; state++)
		if (set->clocks.events[state])
			buffer_printf(&line, "%s %s %s", line.len ? " +" : "",
				      slowdown_amount(view->slowdown, set->states[state]).text,
				      slowdown_state_name(view, state));
	if (set->totals.len > 1)
		buffer_printf(&line, ", the mean of %zu runs from %s to %s", set->totals.len,
			      slowdown_amount(view->slowdown, (double)least).text,
			      slowdown_amount(view->slowdown, (double)most).text);
	put_comment(view, "%s: %s =%s", name, slowdown_amount(view->slowdown, set->total).text,
		    buffer_text(&line));
	vec_free(&line);
}

static void put_change(struct text_layout *layout, const struct time_change *change,
		       const char *state)
{
	const struct view *view = layout->view;
	double size = time_change_size(change);
	const char *colour = size > 0 ? COLOUR_RED : COLOUR_GREEN;

	layout_printf(layout, colour, "%s%s", size > 0 ? "+" : "",
		      slowdown_amount(view->slowdown, size).text);
	layout_printf(layout, colour, "%+.2f%%", 100 * size / view->slowdown->sets[OLD_RUNS].total);
	for (int which = 0; which < NR_RUN_SETS; which++)
		layout_printf(layout, NULL, "%s",
			      slowdown_amount(view->slowdown, change->times[which]).text);
	layout_printf(layout, NULL, "%s", state);
	layout_name(layout, &(struct cell){ .text = change->dso });
	layout_name(layout, &(struct cell){ .text = change->function });
	layout_end_line(layout);
}

static void put_changes(struct view *view)
{
	static const char *const titles[] = { "Change", "Of total", "Old", "New", "   State" };
	const struct time_change *changes = view->slowdown->changes.items;
	double least = view->slowdown->sets[OLD_RUNS].total * LEAST_CHANGE_PERCENT / 100;
	struct time_change rest = { .dso = "", .function = "[other functions]" };
	size_t count = view->slowdown->changes.len, shown = 0;
	struct text_layout layout = { .view = view };

	for (size_t i = 0; i < ARRAY_SIZE(titles); i++)
		layout_add_figures(&layout, titles[i], TIME_WIDTH);
	layout_add_names(&layout, "Shared Object");
	layout_add_names(&layout, "Function");
	for (;
	     shown < min(count, CHANGES_SHOWN) && fabs(time_change_size(&changes[shown])) >= least;
	     shown++) {
		layout_measure(&layout, ARRAY_SIZE(titles),
			       &(struct cell){ .text = changes[shown].dso });
		layout_measure(&layout, ARRAY_SIZE(titles) + 1,
			       &(struct cell){ .text = changes[shown].function });
	}
	layout_measure(&layout, ARRAY_SIZE(titles) + 1, &(struct cell){ .text = rest.function });
	layout_begin(&layout);
	for (size_t i = 0; i < count; i++) {
		if (i < shown)
			put_change(&layout, &changes[i],
				   slowdown_state_name(view, changes[i].state));
		for (int which = 0; i >= shown && which < NR_RUN_SETS; which++)
			rest.times[which] += changes[i].times[which];
	}
	if (shown < count)
		put_change(&layout, &rest, "");
	layout_end(&layout);
}

void slowdown_put_text(struct view *view)
{
	const struct slowdown *slowdown = view->slowdown;

	put_comment(view, "%s", "");
	put_comment(view, "Total %s: %+.2f%%, %s (noise is %.2f%%)",
		    slowdown_measure_name(slowdown), slowdown->percent, slowdown_verdict(slowdown),
		    slowdown->noise_percent);
	put_run_set(view, "Old", &slowdown->sets[OLD_RUNS]);
	put_run_set(view, "New", &slowdown->sets[NEW_RUNS]);
	if (slowdown->sets[OLD_RUNS].left_out + slowdown->sets[NEW_RUNS].left_out > 0)
		put_comment(
			view,
			"Not counted: waits for a CPU, %s old and %s new, unless -e names runqueue-time.",
			slowdown_amount(view->slowdown, slowdown->sets[OLD_RUNS].left_out).text,
			slowdown_amount(view->slowdown, slowdown->sets[NEW_RUNS].left_out).text);
	if (slowdown->sets[OLD_RUNS].totals.len + slowdown->sets[NEW_RUNS].totals.len == 2)
		put_comment(
			view,
			"With one run of each, noise is only that of sampling; repeat --diff and -i to measure the rest.");
	put_comment(view, "%s", "");
	put_changes(view);
}
