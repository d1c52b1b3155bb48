// SPDX-License-Identifier: GPL-2.0
/* Puts the causes of slow spans into sentences, and into the report's table of them. */
#include "output/text/why.h"

#include "output/text/terminal.h"

#define CAUSES_SHOWN 10
#define CAUSES_OF_A_WORST 3
#define FRAMES_SHOWN 6
#define RECORDS_SHOWN 5
/* As wide as the two columns of times. */
#define CAUSE_MARGIN "                      "
/* A cause below this percentage of both the slow spans and the others is left out of the text. */
#define LEAST_PERCENT 1

static bool is_named(const struct place *place)
{
	return place->depth;
}

static void put_work(struct buffer *out, const struct why_cause *cause)
{
	const struct place *place = cause_end(cause)->place;

	if (!is_named(place))
		return buffer_puts(out,
				   place->sym ? "code that no sample caught" : "various functions");
	if (place->reason)
		buffer_printf(out, "%s %s ", place->reason,
			      strcmp(place->reason, "interrupts") != 0 ? "for" : "during");
	if (place->dso && !strcmp(place->sym, "[unknown]"))
		buffer_printf(out, "unnamed code in %s", place->dso);
	else
		buffer_printf(out, "%s%s", place->sym,
			      cause->end == END_CALLEES ? " and what it calls" : "");
}

static void put_wait(struct buffer *out, const struct why_step *step)
{
	const struct place *place = step->place;

	if (step->state == STATE_RUNNABLE)
		buffer_puts(out, "waiting for a CPU");
	else if (place->reason)
		buffer_printf(out, "blocked %s %s",
			      strchr(place->reason, '(') || !strcmp(place->reason, "a sleep") ?
				      "in" :
				      "on",
			      place->reason);
	else
		buffer_puts(out, "blocked");
	if (step->state == STATE_BLOCKED && strcmp(place->sym, "[unknown]") != 0)
		buffer_printf(out, " in %s", place->sym);
}

static bool is_on_lock(const struct why_step *step)
{
	return step->state == STATE_BLOCKED && !strcmp(step->place->reason ?: "", "a lock");
}

/* Puts the step of @cause that follows @before. */
static void put_step(struct buffer *out, const struct why_cause *cause,
		     const struct why_step *before)
{
	const struct why_step *step = before + 1;
	const char *comm = step->place->comm;
	bool taken = before->state == STATE_RUNNABLE || is_on_lock(before);

	if (before->state == STATE_RUNNABLE && !strcmp(step->place->reason ?: "", REASON_IDLE))
		return buffer_puts(out,
				   ", which was idle (a cgroup's CPU limit, or a slow wake-up)");
	if (taken)
		buffer_printf(out, ", which %s %s", comm, is_on_lock(before) ? "held" : "had");
	else
		buffer_printf(out, step->state == STATE_NONE ? ", until %s woke it" : ", while %s",
			      comm);
	if (step->state == STATE_NONE)
		return buffer_puts(out, step->place->sym ? " (not recorded: see -a)" : "");
	buffer_printf(out, "%s %s ", taken ? " while it" : "",
		      step->state == STATE_RUNNING ? "ran" : "was");
	if (step->state == STATE_RUNNING)
		put_work(out, cause);
	else
		put_wait(out, step);
}

void cause_put_words(struct buffer *out, const struct why_cause *cause)
{
	const struct why_step *first = cause->chain.items, *last = cause_end(cause);

	if (cause->end == END_MEANWHILE)
		buffer_printf(out, "meanwhile %s ran ", first->place->comm);
	else if (first->state == STATE_NONE)
		return buffer_puts(out, "not known, as a warning says");
	else if (first->state == STATE_RUNNING)
		buffer_puts(out, "running ");
	else if (first == last && first->state == STATE_RUNNABLE)
		buffer_printf(out, "%s ", first->place->comm);
	if (first->state == STATE_RUNNING || first->state == STATE_NONE)
		put_work(out, cause);
	else
		put_wait(out, first);
	for (const struct why_step *step = first; step < last; step++)
		put_step(out, cause, step);
	if (cause->end == END_INTERRUPT)
		buffer_puts(out, ", until a timer or an interrupt");
	else if (cause->end == END_STILL_WAITING)
		buffer_puts(out, ", and still waiting at the end");
	else if (cause->end == END_UNEXPLAINED && last->state == STATE_RUNNABLE)
		buffer_puts(out, ", and no sample shows who had it (too brief, or see -a)");
	else if (cause->end == END_UNEXPLAINED && last->state == STATE_BLOCKED)
		buffer_puts(out, ", with no known waker");
}

void why_put_headline(struct buffer *out, const struct explanation *explanation)
{
	if (!explanation->main.chain.len)
		return;
	buffer_printf(out, "%s of each slow span: ", duration_text(explanation->main.slow).text);
	cause_put_words(out, &explanation->main);
}

static void put_line(struct view *view, const char *indent, struct buffer *line)
{
	put_wrapped(view, indent, CAUSE_MARGIN, buffer_text(line));
	line->len = 0;
}

static void put_stacks(struct view *view, const struct why_cause *cause, const char *indent,
		       struct buffer *line)
{
	vec_for_each(step, &cause->chain) {
		const struct place *place = step->place;

		if (place->depth < 2)
			continue;
		buffer_printf(line, "%10s%s", "", place->comm);
		if (cause->tid && step == cause_end(cause))
			buffer_printf(line, " %d", (s32)cause->tid);
		buffer_puts(line, ": ");
		for (size_t i = 0; i < min(place->depth, FRAMES_SHOWN); i++)
			buffer_printf(line, "%s%s", i ? " <- " : "", place->stack[i]);
		buffer_puts(line, place->depth > FRAMES_SHOWN ? " <- ..." : "");
		put_line(view, indent, line);
	}
}

static bool is_shown(const struct explanation *explanation, const struct why_cause *cause)
{
	return 100 * cause->slow > LEAST_PERCENT * explanation->slow ||
	       100 * cause->other > LEAST_PERCENT * max(explanation->other, explanation->slow / 10);
}

static void put_states(struct buffer *out, const struct explanation *explanation)
{
	for (enum thread_state state = 0; state < NR_STATES; state++)
		buffer_printf(out, "%s%s %s", state ? " + " : "", state_names[state],
			      duration_text(explanation->states[state]).text);
	if (explanation->unknown > 0)
		buffer_printf(out, " + unknown %s", duration_text(explanation->unknown).text);
}

static void put_heading(struct view *view, const struct histogram *histogram,
			const struct explanation *explanation)
{
	struct buffer which = {}, states = {};

	if (view->report->query.filter.fields)
		buffer_puts(&which, "those that pass --filter");
	else
		buffer_puts(&which, histogram->spans.shows_open ? "--open" : "the longest 1%");
	if (explanation->nr_open)
		buffer_printf(&which, "; %llu still open", explanation->nr_open);
	if (explanation->nr_across_loss)
		buffer_printf(&which, "; %llu doubtful, across lost records",
			      explanation->nr_across_loss);
	put_comment(view, "%s: %llu slow span%s of %s on average (%s), beside %llu other%s of %s",
		    histogram->event->name, explanation->nr_slow, plural(explanation->nr_slow),
		    duration_text(explanation->slow).text, buffer_text(&which),
		    explanation->nr_other, plural(explanation->nr_other),
		    duration_text(explanation->other).text);
	put_states(&states, explanation);
	if (explanation->has_states)
		put_comment(view, "Each slow span: %s; %.1f%% is unexplained", buffer_text(&states),
			    explanation->slow > 0 ?
				    100 * explanation->unexplained / explanation->slow :
				    0);
	else if (explanation->causes.len || explanation->records.len)
		put_comment(
			view,
			"No one thread's time is behind these spans, so this is what happened during them.");
	vec_free(&which);
	vec_free(&states);
}

void why_put_event(struct view *view, const struct histogram *histogram)
{
	const struct explanation *explanation = why_of_event(view->answer->why, histogram);
	struct buffer line = {};
	size_t shown = 0;

	if (!explanation || !explanation->nr_slow)
		return;
	why_put_headline(&line, explanation);
	if (line.len)
		put_line(view, "", &line);
	put_stacks(view, &explanation->main, "", &line);
	put_heading(view, histogram, explanation);
	put_comment(view, "%s", "");
	if (explanation->causes.len || explanation->records.len)
		put_comment(view, "%8s %9s  %s", "Slow", "Other", "Cause");
	vec_for_each(cause, &explanation->causes) {
		if (!is_shown(explanation, cause) || shown++ >= CAUSES_SHOWN)
			continue;
		buffer_printf(&line, "%10s %9s  ", duration_text(cause->slow).text,
			      duration_text(cause->other).text);
		cause_put_words(&line, cause);
		put_line(view, "", &line);
	}
	for (size_t i = 0; i < min(explanation->records.len, RECORDS_SHOWN); i++) {
		const struct why_records *records = &explanation->records.items[i];

		buffer_printf(&line, "%10.2f %9.2f  records of %s", records->slow, records->other,
			      records->event);
		put_line(view, "", &line);
	}
	if (shown > CAUSES_SHOWN || explanation->records.len > RECORDS_SHOWN)
		put_comment(view, "--format json lists the smaller ones too.");
	buffer_putc(&view->text, '\n');
	vec_free(&line);
}

void why_put_text(struct view *view)
{
	vec_for_each(histogram, &view->histograms)
		why_put_event(view, *histogram);
}

static void put_cause(struct view *view, const struct why_cause *cause, const char *indent,
		      struct buffer *line)
{
	buffer_printf(line, "%8s  ", duration_text(cause->slow).text);
	cause_put_words(line, cause);
	put_line(view, indent, line);
	put_stacks(view, cause, indent, line);
}

void why_put_worst(struct view *view, const struct worst *worst, const char *indent)
{
	const struct explanation *explanation = why_of_worst(view->answer->why, worst);
	struct buffer line = {};

	if (!explanation)
		return;
	if (explanation->has_states) {
		put_states(&line, explanation);
		put_line(view, indent, &line);
	}
	if (explanation->main.chain.len)
		put_cause(view, &explanation->main, indent, &line);
	/* The other causes may be parts of the main one, unless they are of another state. */
	for (size_t i = 0; i < min(explanation->causes.len, CAUSES_OF_A_WORST); i++) {
		const struct why_cause *cause = &explanation->causes.items[i];

		if (10 * cause->slow > explanation->slow && cause->end != END_MEANWHILE &&
		    cause_state(cause) != cause_state(&explanation->main))
			put_cause(view, cause, indent, &line);
	}
	for (size_t i = 0; i < min(explanation->records.len, RECORDS_SHOWN); i++)
		buffer_printf(&line, "%s %.0f %s",
			      i ? "," : "recorded in between:", explanation->records.items[i].slow,
			      explanation->records.items[i].event);
	if (line.len)
		put_line(view, indent, &line);
	vec_free(&line);
}
