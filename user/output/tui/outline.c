// SPDX-License-Identifier: GPL-2.0
/* Opens and closes the call paths beneath the table's rows. */
#include "output/tui/outline.h"

static void follow(struct outline *outline, const struct outline_line *line, struct forks *forks)
{
	if (!outline->paths)
		outline->paths = paths_new(outline->report, outline->histogram,
					   graph_is_downward(outline->graph, outline->report), 0);
	if (!line->depth || outline->paths_row != line->row)
		paths_start(outline->paths, line->row, forks);
	outline->paths_row = line->row;
	if (!line->depth)
		return;
	forks_free(forks);
	paths_follow(outline->paths, &line->fork, forks);
}

static bool goes_on(struct outline *outline, const struct outline_line *line)
{
	struct forks forks = {};
	bool any;

	follow(outline, line, &forks);
	any = forks.len;
	forks_free(&forks);
	return any;
}

/* Adds the frames that all of @from's paths share. Leaves in @forks where they then part. */
static void add_shared_frames(struct outline *outline, const struct outline_line *from,
			      struct forks *forks, struct outline_lines *out)
{
	struct outline_line line = { .row = from->row,
				     .depth = from->depth + 1,
				     .continues = true };

	follow(outline, from, forks);
	while (from->depth && forks->len == 1 &&
	       forks->items[0].count.samples == from->fork.count.samples) {
		line.fork = forks->items[--forks->len];
		vec_push(out, line);
		follow(outline, &line, forks);
	}
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as a stack, which the resolver limits. */
static void add_beneath(struct outline *outline, const struct outline_line *from, bool deep,
			struct outline_lines *out)
{
	struct forks forks = {};

	add_shared_frames(outline, from, &forks, out);
	vec_for_each(fork, &forks) {
		struct outline_line line = { .row = from->row,
					     .depth = from->depth + 1,
					     .fork = *fork };
		double share = percent(fork->count.period, outline->histogram->total.period);

		line.can_open = goes_on(outline, &line);
		line.open = deep && line.can_open && share >= outline->graph->threshold;
		vec_push(out, line);
		if (line.open)
			add_beneath(outline, &line, true, out);
	}
	vec_free(&forks);
}

static void free_forks(struct outline_line *lines, size_t count)
{
	for (size_t i = 0; i < count; i++)
		vec_free(&lines[i].fork.steps);
}

void outline_close(struct outline *outline, size_t index)
{
	struct outline_line *lines = outline->lines.items;
	size_t first = index + 1, end = first;

	while (end < outline->lines.len && lines[end].depth > lines[index].depth)
		end++;
	free_forks(lines + first, end - first);
	memmove(lines + first, lines + end, (outline->lines.len - end) * sizeof(*lines));
	outline->lines.len -= end - first;
	lines[index].open = false;
}

void outline_open(struct outline *outline, size_t index, bool deep)
{
	struct outline_lines *lines = &outline->lines, added = {};
	struct outline_line *line = &lines->items[index];

	outline_close(outline, index);
	if (line->can_open)
		add_beneath(outline, line, deep, &added);
	line->open = line->can_open = added.len;
	if (!added.len)
		return;
	vec_reserve(lines, added.len);
	line = &lines->items[index + 1];
	memmove(line + added.len, line, (lines->len - index - 1) * sizeof(*line));
	memcpy(line, added.items, added.len * sizeof(*line));
	lines->len += added.len;
	vec_free(&added);
}

void outline_reset(struct outline *outline, bool deep)
{
	const struct histogram *histogram = outline->histogram;
	bool can_open = outline->report->has_chains && outline->report->mode != MODE_BRANCH;

	free_forks(outline->lines.items, outline->lines.len);
	outline->lines.len = 0;
	for (u32 i = 0; i < histogram->rows.len; i++) {
		double share =
			percent(histogram->rows.items[i].children.period, histogram->total.period);
		struct outline_line line = { .row = i, .can_open = can_open };

		line.open = deep && can_open && share >= outline->graph->threshold;
		vec_push(&outline->lines, line);
		if (line.open)
			add_beneath(outline, &line, true, &outline->lines);
	}
}

void outline_init(struct outline *outline, const struct report *report,
		  const struct histogram *histogram, const struct graph_options *graph)
{
	*outline = (struct outline){ report, histogram, graph, .paths_row = NO_INDEX };
	outline_reset(outline, false);
}

void outline_free(struct outline *outline)
{
	free_forks(outline->lines.items, outline->lines.len);
	vec_free(&outline->lines);
	if (outline->paths)
		paths_free(outline->paths);
}

size_t outline_find_row(const struct outline *outline, size_t row)
{
	vec_for_each(line, &outline->lines)
		if (line->row == row)
			return line - outline->lines.items;
	return 0;
}
