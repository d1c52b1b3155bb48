// SPDX-License-Identifier: GPL-2.0
/* Annotations as text and JSON. */
#include "output/export/json.h"
#include "output/text/terminal.h"

#define NUMBERS_WIDTH 20

struct hot_lines {
	struct source_line *items;
	size_t len, room;
};

static int heaviest_first(const void *left, const void *right)
{
	const struct source_line *a = left, *b = right;
	int order = compare(b->count.period, a->count.period) ?: strcmp(a->key.file, b->key.file);

	return order ?: compare(a->key.number, b->key.number);
}

static void find_hot_lines(const struct annotation *annotation, struct hot_lines *hot)
{
	table_for_each(line, &annotation->lines)
		if (line->count.samples)
			vec_push(hot, *line);
	vec_sort(hot, heaviest_first);
}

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
	const struct site *site = NULL;
	u32 line = NO_INDEX;

	put_heading(view, "Instruction");
	vec_for_each(instruction, &annotation->instructions) {
		if (annotation->inlined && instruction->site != site) {
			site = instruction->site;
			line = NO_INDEX;
			put_repeated(&view->text, ' ', NUMBERS_WIDTH);
			put_rest(view, xasprintf("inlined in %s:", site->sym), NULL);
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
	find_hot_lines(annotation, &hot);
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

int render_annotation_text(struct view *view, struct error *err)
{
	struct annotations annotations = {};
	int ret = annotations_build(&annotations, view->report, &view->options->annotation,
				    &view->warnings, err);

	put_notes(view);
	vec_for_each(annotation, &annotations)
		put_text(view, annotation);
	annotations_free(&annotations);
	return ret;
}

static void begin_item(struct buffer *out, const struct count *count,
		       const struct source_line *line)
{
	json_open(out, NULL, '{');
	json_number(out, "samples", count->samples);
	json_number(out, "period", count->period);
	if (line) {
		json_string(out, "file", line->key.file);
		json_number(out, "line", line->key.number);
	}
}

static void put_json(struct view *view, const struct annotation *annotation)
{
	struct buffer *out = &view->text;
	struct hot_lines hot = {};

	begin_item(out, &annotation->total, NULL);
	json_string(out, "event", annotation->histogram->event->name);
	json_string(out, "dso", annotation->site->dso);
	json_string(out, "sym", annotation->name);
	json_bool(out, "inlined", annotation->inlined);
	json_open(out, "lines", '[');
	find_hot_lines(annotation, &hot);
	vec_for_each(line, &hot) {
		begin_item(out, &line->count, line);
		json_string(out, "text", line->text);
		buffer_putc(out, '}');
	}
	vec_free(&hot);
	buffer_putc(out, ']');

	json_open(out, "instructions", '[');
	vec_for_each(instruction, &annotation->instructions) {
		bool placed = instruction->line != NO_INDEX;

		begin_item(out, &instruction->count,
			   placed ? &annotation->lines.items[instruction->line] : NULL);
		json_address(out, "address", instruction->address);
		if (annotation->inlined)
			json_string(out, "inlined_in", instruction->site->sym);
		json_number(out, "offset", instruction->offset);
		json_string(out, "text", instruction->text);
		buffer_putc(out, '}');
		view_drain(view);
	}
	buffer_puts(out, "]}");
}

int render_annotation_json(struct view *view, struct error *err)
{
	struct annotations annotations = {};
	int ret = annotations_build(&annotations, view->report, &view->options->annotation,
				    &view->warnings, err);

	if (ret)
		return ret;
	json_begin_report(view);
	json_open(&view->text, "annotations", '[');
	vec_for_each(annotation, &annotations)
		put_json(view, annotation);
	buffer_puts(&view->text, "]}\n");
	annotations_free(&annotations);
	return 0;
}
