// SPDX-License-Identifier: GPL-2.0
/* Annotations as text. */
#include "output/text/terminal.h"

#define NUMBERS_WIDTH 20

static void put_numbers(struct view *view, const struct count *count, u64 total)
{
	if (!count->samples) {
		put_repeated(&view->text, ' ', NUMBERS_WIDTH);
		return;
	}
	put_percent(view, percent(count->period, total), 9);
	put_decimal(&view->text, count->samples, 9);
	buffer_puts(&view->text, "  ");
}

/* Ends a line, and frees @text. */
static void put_rest(struct view *view, char *text, const char *colour)
{
	colour_begin(view, colour);
	put_name(&view->text, text, columns_left(view, NUMBERS_WIDTH));
	colour_end(view, colour);
	buffer_putc(&view->text, '\n');
	view_drain(view);
	free(text);
}

static char *describe_line(const struct source_line *line)
{
	const char *text = line->text ? line->text + strspn(line->text, " ") : "";

	return xasprintf("%s:%llu%s%s", basename(line->key.file), line->key.number,
			 *text ? "  " : "", text);
}

static void put_heading(struct view *view, const char *title)
{
	put_comment(view, "%s", "");
	put_comment(view, "Percent  Samples  %s", title);
	put_comment(view, "%s", "");
}

static void put_instructions(struct view *view, const struct annotation *annotation)
{
	const struct site *site = annotation->inlined ? NULL : annotation->site;
	u32 line = NO_INDEX;

	put_heading(view, "Instruction");
	vec_for_each(instruction, &annotation->instructions) {
		if (instruction->site != site) {
			site = instruction->site;
			line = NO_INDEX;
			put_repeated(&view->text, ' ', NUMBERS_WIDTH);
			put_rest(view,
				 xasprintf("%s %s:", annotation->inlined ? "inlined in" : "another",
					   site->sym),
				 NULL);
		}
		if (instruction->line != line && instruction->line != NO_INDEX) {
			put_repeated(&view->text, ' ', NUMBERS_WIDTH);
			put_rest(view, describe_line(&annotation->lines.items[instruction->line]),
				 COLOUR_DIM);
		}
		line = instruction->line;
		put_numbers(view, &instruction->count, annotation->total.period);
		if (instruction->text)
			put_rest(view,
				 xasprintf("  %6llx:  %s", instruction->address, instruction->text),
				 NULL);
		else
			put_rest(view,
				 xasprintf("  %6llx:  <%s+%#llx>", instruction->address,
					   instruction->site->sym, instruction->offset),
				 NULL);
	}
}

static void put_text(struct view *view, const struct annotation *annotation)
{
	const struct histogram *histogram = annotation->histogram;
	struct hot_lines hot = {};

	put_comment(view, "%s", "");
	put_comment(view, "%s%s in %s: %llu samples, %.2f%% of event '%s'", annotation->name,
		    annotation->inlined ? " (inlined)" : "", annotation->site->dso,
		    annotation->total.samples,
		    percent(annotation->total.period, histogram->total.period),
		    histogram->event->name);
	annotation_hot_lines(annotation, &hot);
	if (hot.len)
		put_heading(view, "Source line");
	vec_for_each(line, &hot) {
		put_numbers(view, &line->count, annotation->total.period);
		put_rest(view, describe_line(line), NULL);
	}
	vec_free(&hot);
	put_instructions(view, annotation);
	buffer_putc(&view->text, '\n');
}

int render_annotation_text(struct view *view, struct error *err __maybe_unused)
{
	put_notes(view);
	vec_for_each(annotation, &view->answer->annotations)
		put_text(view, annotation);
	return 0;
}
