// SPDX-License-Identifier: GPL-2.0
/* Annotations as JSON. */
#include "output/export/json.h"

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
	annotation_hot_lines(annotation, &hot);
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

int render_annotation_json(struct view *view, struct error *err __maybe_unused)
{
	json_begin_report(view);
	json_open(&view->text, "annotations", '[');
	vec_for_each(annotation, &view->answer->annotations)
		put_json(view, annotation);
	buffer_puts(&view->text, "]}\n");
	return 0;
}
