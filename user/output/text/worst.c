// SPDX-License-Identifier: GPL-2.0
/* The worst cases as text, and the facts about them that other formats share. */
#include "output/text/worst.h"

#include "analysis/count/program-code.h"
#include "decode/trace/fields.h"
#include "decode/perf/waits.h"
#include "base/escape.h"
#include "output/text/terminal.h"
#include "output/text/why.h"

/* The records around a span or a wait are those of its own time, and a quarter more each side. */
#define MARGIN_DIVISOR 4
#define LEAST_MARGIN (10 * NSEC_PER_USEC)
/* For a sample that has no length. */
#define INSTANT_MARGIN NSEC_PER_MSEC
#define TEXT_FRAMES 16
/* Without -v, a terminal shows this many bytes of a field, such as a long query. */
#define MAX_FIELD_TEXT 300
#define INDENT "            "

static bool is_wait(const struct view *view, const struct histogram *histogram)
{
	return !view_has_spans(view) && wait_kind(histogram->event) != WAIT_NONE;
}

/* Without a value, only waits are worth ranking; a waker's samples go with the waits. */
bool worst_is_listed(const struct view *view, const struct histogram *histogram)
{
	enum wait_kind kind = wait_kind(histogram->event);

	return view->report->query.value || kind == WAIT_BLOCKED || kind == WAIT_RUNNABLE ||
	       (kind == WAIT_WAKER && view->histograms.len == 1);
}

/* As one word for a shell. Its $'' quotes are the only ones that can spell a control character. */
static void put_shell_word(struct buffer *out, const char *word)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:,@%=";
	struct buffer quoted = {}, safe = {};

	if (!word[strspn(word, plain)])
		return buffer_puts(out, word);
	escape_terminal(&safe, word, strlen(word));
	if (safe.len == strlen(word)) {
		for (buffer_putc(out, '\''); *word; word++)
			buffer_puts(out, *word == '\'' ? "'\\''" : (char[]){ *word, 0 });
	} else {
		for (; *word; word++)
			buffer_printf(&quoted, "%s%c", strchr("'\\", *word) ? "\\" : "", *word);
		buffer_puts(out, "$'");
		escape_terminal(out, quoted.items, quoted.len);
	}
	buffer_putc(out, '\'');
	vec_free(&quoted);
	vec_free(&safe);
}

static void put_reading(struct buffer *out, const struct report_input *input, u64 from, u64 to)
{
	buffer_puts(out, "profring-read -i ");
	put_shell_word(out, input->path);
	buffer_puts(out, " --time ");
	put_clock_time(out, from);
	buffer_putc(out, ',');
	put_clock_time(out, to);
}

/* A span belongs to the piece in which it ends, and may have begun in an earlier piece. */
void worst_put_command(struct buffer *out, const struct view *view,
		       const struct histogram *histogram, const struct worst *worst)
{
	bool wait = is_wait(view, histogram), lasts = wait || view_has_spans(view);
	u64 from = wait ? wait_start(&worst->sample) : worst->sample.time;
	u64 length = lasts ? worst->sample.period : 0;
	u64 margin = lasts ? max(length / MARGIN_DIVISOR, LEAST_MARGIN) : INSTANT_MARGIN;
	u64 start = from - min(from, margin), stop = from + length + margin;
	const struct report_input *inputs = view->report->inputs.items;
	u32 first = worst->input;

	while (view_has_spans(view) && first && inputs[first].first_time > from)
		first--;
	if (first != worst->input) {
		put_reading(out, &inputs[first], start, stop);
		buffer_puts(out, "; ");
	}
	put_reading(out, &inputs[worst->input], start, stop);
}

const struct worst *worst_waker(const struct view *view, const struct histogram *histogram,
				const struct worst *wait)
{
	return wait_kind(histogram->event) == WAIT_BLOCKED ? answer_waker(view->answer, wait) :
							     NULL;
}

/* Whether the field tells more than the rest of the case's text does. */
static bool is_telling(const struct view *view, const struct worst *worst,
		       const struct field *field)
{
	static const char *const of_waits[] = { "cut", "waker_pid" };
	const struct sample *sample = &worst->sample;
	const char *name = field->name;
	u64 value = worst_number(worst, name);

	if (strstr(name, "__probe_") || strstr(name, "__syscall_nr") ||
	    (!strcmp(name, "retval32") && (s32)value == (s64)worst_number(worst, "retval")))
		return false;
	if (view_has_spans(view))
		return strcmp(name, "open") != 0 &&
		       (strcmp(name, "duration") != 0 ||
			strcmp(view->report->query.value ?: "", name) != 0) &&
		       (strcmp(name, "end_tid") != 0 || (u32)value != sample->tid) &&
		       (strcmp(name, "end_cpu") != 0 || (u32)value != sample->cpu);
	for (size_t i = 0; wait_kind(sample->event) && i < ARRAY_SIZE(of_waits); i++)
		if (!strcmp(name, of_waits[i]))
			return false;
	return !wait_kind(sample->event) || strcmp(name, "waker_tid") != 0 || value;
}

/* Whether @out, from its byte @start, holds "end_NAME=VALUE" and has "NAME=VALUE" before that. */
static bool repeats_begin(struct buffer *out, size_t start)
{
	const char *text = buffer_text(out), *own = text + start + strlen(" end_");

	if (strncmp(text + start, " end_", strlen(" end_")) != 0)
		return false;
	for (const char *at = text; (at = strstr(at, own)) && at < own; at++)
		if ((at == text || at[-1] == ' ') && at[strlen(own)] == ' ')
			return true;
	return false;
}

/* A function's probe has all six registers, also those past its last argument. */
static bool is_register(const struct worst *worst, const struct field *field)
{
	const char *name = field->name;

	return !strncmp(name, "arg", 3) && name[3] >= '1' && name[3] <= '6' && !name[4] &&
	       format_field(worst->format, "arg6");
}

/* Cuts @out between two characters, at about @len bytes. */
static void end_early(struct buffer *out, size_t len)
{
	for (int i = 0; i < 3 && (out->items[len] & 0xc0) == 0x80; i++)
		len--;
	out->len = len;
	buffer_puts(out, "...");
}

static void put_fields(struct buffer *out, const struct view *view, const struct worst *worst,
		       bool all, bool registers)
{
	struct kernel_names kernel = { .profile = view->report->profile };
	struct address_names names = { profile_kernel_name, &kernel };

	vec_for_each(field, &worst->format->fields) {
		size_t start = out->len;

		if (field->common || is_register(worst, field) != registers ||
		    (view_has_spans(view) && !strcmp(field->name, "across_loss")) ||
		    (!all && !is_telling(view, worst, field)))
			continue;
		buffer_printf(out, "%s%s=", out->len ? " " : "", field->name);
		if (view_has_spans(view) && !strcmp(field->name, "duration"))
			put_duration(out, (double)worst->sample.period);
		else if (!field_show(field, &worst->sample, &names, out))
			buffer_putc(out, '?');
		if (!all && view->options->width && out->len > start + MAX_FIELD_TEXT)
			end_early(out, start + MAX_FIELD_TEXT);
		if (!all && repeats_begin(out, start))
			out->len = start;
	}
	free(kernel.name);
}

/* A line may be cut, so the fields with names come before the registers. */
void worst_put_fields(struct buffer *out, const struct view *view, const struct worst *worst,
		      bool all)
{
	if (!worst->format)
		return;
	put_fields(out, view, worst, all, false);
	put_fields(out, view, worst, all, true);
}

static void put_detail(struct view *view, struct buffer *text)
{
	put_wrapped(view, INDENT, INDENT "  ", buffer_text(text));
	text->len = 0;
}

size_t worst_own_frame(const struct worst *worst)
{
	vec_for_each(frame, &worst->frames)
		if (is_program_code(*frame) && (*frame)->symbol)
			return frame - worst->frames.items;
	return worst->frames.len;
}

/*
 * The kernel's frames are much the same for every wait, so the outermost few stand for them. Where
 * a library's frames would crowd out the program's own function and its caller, the outermost
 * stands for them too. A terminal has less room, and does without the addresses that have no name.
 */
static void put_stack(struct buffer *out, const char *label, const struct view *view,
		      const struct worst *worst)
{
	const struct site *const *frames = worst->frames.items;
	bool brief = view->options->width && !view->options->table.verbose, gap;
	size_t first = 0, len = worst->frames.len, left = brief ? TEXT_FRAMES / 2 : TEXT_FRAMES;
	size_t own = worst_own_frame(worst);
	bool crowded;

	while (len - first > left && frames[first + left / 2]->kernel)
		first++;
	gap = first;
	crowded = own < len && min(own + 2, len) > first + left;
	buffer_puts(out, label);
	for (size_t i = first; i < len; i++) {
		bool inner = crowded && !frames[i]->kernel && i + 1 < own;
		bool bare = brief && !frames[i]->symbol && !frames[i]->cut;

		if (!left || (i > first && (inner || bare))) {
			gap = true;
			continue;
		}
		buffer_printf(out, "%s%s%s", i > first ? " <- " : "", gap ? "... <- " : "",
			      frames[i]->sym);
		gap = false;
		left--;
	}
	buffer_puts(out, gap ? " <- ..." : "");
}

const char *worst_doubt(const struct view *view, const struct histogram *histogram,
			const struct worst *worst)
{
	if (worst_is_open(view->report, worst))
		return worst_number(worst, "across_loss") ?
			       "doubtful: still open, unless its end was lost" :
			       "still open";
	if (view_has_spans(view) && worst_number(worst, "across_loss"))
		return "doubtful: overlaps lost records";
	return is_wait(view, histogram) && worst_number(worst, "cut") ? "part of a longer wait" :
									NULL;
}

static void put_summary(struct view *view, const struct histogram *histogram,
			const struct worst *worst, struct buffer *line)
{
	const struct sample *sample = &worst->sample;
	char margin[32];

	if (view_period_is_time(view, histogram))
		put_duration(line, (double)worst->value);
	else
		put_wide(line, worst->value);
	snprintf(margin, sizeof(margin), "%10s  ", buffer_text(line));
	line->len = 0;
	buffer_puts(line, is_wait(view, histogram) ? "until " : "at ");
	put_clock_time(line, sample->time);
	buffer_printf(line, "  %s %d", worst->task.comm, (s32)sample->tid);
	if (sample->cpu != NO_ID)
		buffer_printf(line, " on CPU %u", sample->cpu);
	if (worst_doubt(view, histogram, worst))
		buffer_printf(line, "  (%s)", worst_doubt(view, histogram, worst));
	put_wrapped(view, margin, INDENT "  ", buffer_text(line));
	line->len = 0;
}

void worst_put_one(struct view *view, const struct histogram *histogram, const struct worst *worst)
{
	const struct worst *waker = worst_waker(view, histogram, worst);
	struct buffer line = {};

	put_summary(view, histogram, worst, &line);
	worst_put_fields(&line, view, worst, view->options->table.verbose);
	put_detail(view, &line);
	if (worst->frames.len > 1 || !worst->format)
		put_stack(&line, "in ", view, worst);
	put_detail(view, &line);
	if (waker)
		put_stack(&line, "woken from ", view, waker);
	put_detail(view, &line);
	why_put_worst(view, worst, INDENT);
	/* A command stays on one line, so that it can be pasted. */
	worst_put_command(&line, view, histogram, worst);
	buffer_puts(&view->text, INDENT);
	put_name(&view->text, buffer_text(&line), 0);
	buffer_putc(&view->text, '\n');
	vec_free(&line);
}

void worst_put_text(struct view *view, const struct histogram *histogram)
{
	const char *name = view->report->query.value;
	struct event_label label = event_label(histogram->event);
	bool several = view->histograms.len > 1;

	if (!histogram->worst.len || !worst_is_listed(view, histogram))
		return;
	put_comment(view, "The worst %zu%s%s, by %s:", histogram->worst.len, several ? " of " : "",
		    several ? label.text : "", name ?: "length");
	put_comment(view, "%s", "");
	vec_for_each(worst, &histogram->worst) {
		worst_put_one(view, histogram, worst);
		view_drain(view);
	}
	buffer_putc(&view->text, '\n');
}
