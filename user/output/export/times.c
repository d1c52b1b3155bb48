// SPDX-License-Identifier: GPL-2.0
/* Total time, by thread and between two sets of runs, as JSON and CSV. */
#include "output/text/times.h"

#include <math.h>

#include "analysis/derive/slowdown.h"
#include "output/export/csv.h"
#include "output/export/json.h"

static void put_states(struct buffer *out, const u64 *states)
{
	json_number(out, "total", states_sum(states));
	for (int state = 0; state < NR_STATES; state++)
		json_number(out, state_names[state], states[state]);
}

void accounts_put_json(struct view *view)
{
	struct buffer *out = &view->text;

	json_open(out, "time", '{');
	put_states(out, view->accounts->states);
	json_open(out, "threads", '[');
	vec_for_each(thread, &view->accounts->threads) {
		json_open(out, NULL, '{');
		json_string(out, "comm", thread->comm);
		json_signed(out, "pid", (s32)thread->key.pid);
		json_signed(out, "tid", (s32)thread->key.tid);
		put_states(out, thread->states);
		buffer_putc(out, '}');
		view_drain(view);
	}
	buffer_puts(out, "]}");
}

static void put_json_runs(struct buffer *out, const struct slowdown *slowdown,
			  const struct measure *measure, int which)
{
	const double *states = slowdown->sets[which].states;

	json_open(out, which == OLD_RUNS ? "old" : "new", '{');
	json_number(out, "total", llround(measure->sets[which].mean));
	for (int state = 0; state < NR_STATES; state++)
		json_number(out, state_names[state],
			    state != STATE_RUNNABLE || slowdown->counts_runnable ?
				    llround(states[state]) :
				    0);
	json_number(out, "runnable_left_out",
		    slowdown->counts_runnable ? 0 : llround(states[STATE_RUNNABLE]));
	json_open(out, "runs", '[');
	vec_for_each(value, &measure->sets[which].values)
		json_number(out, NULL, llround(*value));
	buffer_puts(out, "]}");
}

static void put_json_measure(struct buffer *out, const struct slowdown *slowdown,
			     const struct measure *measure)
{
	static const char *const outcomes[] = {
		[OUTCOME_PASS] = "passed", [OUTCOME_UNSURE] = "unsure", [OUTCOME_SLOWER] = "slower"
	};

	json_string(out, "measure", measure->name);
	json_real(out, "percent", measure->percent);
	json_real(out, "noise_percent", measure->noise_percent);
	json_string(out, "verdict", measure_verdict(measure));
	json_string(out, "outcome", outcomes[measure->outcome]);
	if (measure->runs_needed)
		json_number(out, "runs_needed", measure->runs_needed);
	put_json_runs(out, slowdown, measure, OLD_RUNS);
	put_json_runs(out, slowdown, measure, NEW_RUNS);
}

void slowdown_put_json(struct view *view)
{
	const struct slowdown *slowdown = view->slowdown;
	struct buffer *out = &view->text;

	json_open(out, "slowdown", '{');
	put_json_measure(out, slowdown, slowdown->measures.items);
	json_open(out, "measures", '[');
	vec_for_each(measure, &slowdown->measures) {
		json_open(out, NULL, '{');
		put_json_measure(out, slowdown, measure);
		buffer_putc(out, '}');
	}
	buffer_putc(out, ']');
	json_open(out, "functions", '[');
	vec_for_each(change, &slowdown->changes) {
		json_open(out, NULL, '{');
		json_string(out, "state", slowdown_state_name(view, change->state));
		json_string(out, "dso", *change->dso ? change->dso : NULL);
		json_string(out, "sym", change->function);
		json_number(out, "old", llround(change->times[OLD_RUNS]));
		json_number(out, "new", llround(change->times[NEW_RUNS]));
		json_signed(out, "change", llround(time_change_size(change)));
		buffer_putc(out, '}');
		view_drain(view);
	}
	buffer_puts(out, "]}");
}

void slowdown_put_csv(struct view *view)
{
	struct buffer *out = &view->text;

	buffer_puts(out, "state,dso,sym,old,new,change\n");
	vec_for_each(change, &view->slowdown->changes) {
		buffer_printf(out, "%s,", slowdown_state_name(view, change->state));
		escape_csv(out, change->dso);
		buffer_putc(out, ',');
		escape_csv(out, change->function);
		buffer_printf(out, ",%.0f,%.0f,%.0f\n", change->times[OLD_RUNS],
			      change->times[NEW_RUNS], time_change_size(change));
		view_drain(view);
	}
}
