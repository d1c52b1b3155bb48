// SPDX-License-Identifier: GPL-2.0
#include "output/report/columns.h"

#include "base/escape.h"
#include "output/report/terminal.h"

#define GAP 2
/* "[k] " */
#define LEVEL_WIDTH 4
#define LEAST_WIDTH (LEVEL_WIDTH + 2)
/* Off a terminal a longer name is left whole, but other lines are not padded to match. */
#define MOST_PADDING 80

void columns_init(struct columns *columns, struct view *view)
{
	*columns = (struct columns){ .view = view };
	for (size_t i = 0; i < view->report->columns.len; i++)
		columns->widths[i] = strlen(view->report->columns.items[i].title);
}

static size_t put_cell(struct buffer *out, const struct cell *cell, size_t limit)
{
	if (!cell->level)
		return put_name(out, cell->text, limit);
	buffer_add(out, (char[]){ '[', cell->level, ']', ' ' }, LEVEL_WIDTH);
	return LEVEL_WIDTH +
	       put_name(out, cell->text, limit ? max(limit, LEAST_WIDTH) - LEVEL_WIDTH : 0);
}

void columns_measure(struct columns *columns, const struct cell *cells)
{
	size_t count = columns->view->report->columns.len;

	for (size_t i = 0; i < count; i++) {
		/* Nothing is lined up after the last, so only a terminal needs its width. */
		if (i == count - 1 && !columns->view->options->width)
			break;
		columns->scratch.len = 0;
		columns->widths[i] =
			max(columns->widths[i], put_cell(&columns->scratch, &cells[i], 0));
	}
}

/* The widest column gives way first; the last, usually the symbol, counts half. */
static void narrow(struct columns *columns, size_t count, size_t room)
{
	size_t *widths = columns->widths, used = 0;

	for (size_t i = 0; i < count; i++) {
		widths[i] = min(widths[i], room);
		used += GAP + widths[i];
	}
	for (; used > room; used--) {
		size_t widest = 0, most = 0;

		for (size_t i = 0; i < count; i++) {
			size_t weight = i == count - 1 ? widths[i] : 2 * widths[i];

			if (widths[i] > LEAST_WIDTH && weight > most) {
				widest = i;
				most = weight;
			}
		}
		if (!most)
			break;
		widths[widest]--;
	}
}

static void put_headings(struct columns *columns, const struct heading *numbers, size_t count)
{
	const struct report *report = columns->view->report;
	struct buffer *out = &columns->view->text;
	struct cell titles[MAX_KEYS] = {};

	for (size_t i = 0; i < count; i++)
		buffer_printf(out, "%s %*s", i ? " " : "#", numbers[i].width, numbers[i].title);
	for (size_t i = 0; i < report->columns.len; i++)
		titles[i].text = report->columns.items[i].title;
	columns_put(columns, titles);

	for (size_t i = 0; i < count + report->columns.len; i++) {
		buffer_puts(out, i ? "  " : "# ");
		put_repeated(out, '.', i < count ? numbers[i].width : columns->widths[i - count]);
	}
	buffer_puts(out, "\n#\n");
}

void columns_begin(struct columns *columns, const struct heading *numbers, size_t count)
{
	struct view *view = columns->view;

	vec_free(&columns->scratch);
	for (size_t i = 0; i < count; i++)
		columns->margin += GAP + numbers[i].width;
	if (view->options->width)
		narrow(columns, view->report->columns.len, columns_left(view, columns->margin));
	else
		for (size_t i = 0; i < view->report->columns.len; i++)
			columns->widths[i] = min(columns->widths[i], MOST_PADDING);
	if (!view->options->quiet)
		put_headings(columns, numbers, count);
}

void columns_put(struct columns *columns, const struct cell *cells)
{
	struct view *view = columns->view;
	size_t padding = 0;

	for (size_t i = 0; i < view->report->columns.len; i++) {
		size_t width = columns->widths[i];

		put_repeated(&view->text, ' ', padding + GAP);
		padding = width - min(width, put_cell(&view->text, &cells[i],
						      view->options->width ? width : 0));
	}
	buffer_putc(&view->text, '\n');
	view_drain(view);
}

void columns_put_csv(struct view *view, const struct cell *cells)
{
	for (size_t i = 0; i < view->report->columns.len; i++) {
		const struct column *column = &view->report->columns.items[i];
		const char *text = cells ? cells[i].text : column->key;

		buffer_putc(&view->text, ',');
		/* A negative number is no formula. */
		if (column->numeric && is_integer(text))
			buffer_puts(&view->text, text);
		else
			escape_csv(&view->text, text);
	}
}
