// SPDX-License-Identifier: GPL-2.0
/* The process tree as text. */
#include "analysis/derive/process-tree.h"
#include "output/text/layout.h"
#include "output/text/terminal.h"

#define TIME_WIDTH 7
/* Deeper levels are given by number, so that a long chain of forks stays readable. */
#define MOST_INDENTED 24

static void put_time(struct text_layout *layout, const char *mark, u64 time, bool known)
{
	layout_printf(layout, NULL, "%s%s", mark, known ? duration_text((double)time).text : "-");
}

static void put_process(struct text_layout *layout, const struct process_node *node,
			struct buffer *name)
{
	bool has_cpu_time = layout->view->processes->has_cpu_time;

	put_time(layout, "", node->start, !node->began_earlier);
	put_time(layout, node->began_earlier || node->goes_on ? ">" : "", node->wall, true);
	put_time(layout, "", node->own_wall, true);
	put_time(layout, "", node->cpu, has_cpu_time);
	put_time(layout, "", node->own_cpu, has_cpu_time);
	layout_decimal(layout, node->pid);
	name->len = 0;
	put_repeated(name, ' ', 2 * min(node->depth, MOST_INDENTED));
	if (node->depth > MOST_INDENTED)
		buffer_printf(name, "(%u) ", node->depth);
	buffer_puts(name, node->cmdline);
	layout_name(layout, &(struct cell){ .text = buffer_text(name) });
	layout_end_line(layout);
}

int render_tasks_text(struct view *view, struct error *err __maybe_unused)
{
	static const char *const titles[] = { "Start", "Wall", "Alone", "CPU", "Own CPU", "Pid" };
	const struct process_tree *tree = view->processes;
	struct text_layout layout = { .view = view };
	struct buffer name = {};

	put_header(view);
	put_notes(view);
	if (tree->slowest)
		put_comment(view, "Slowest step: %s in pid %u, %.200s",
			    duration_text((double)tree->slowest->own_wall).text, tree->slowest->pid,
			    tree->slowest->cmdline);
	put_comment(
		view,
		"Alone is the wall time with no child alive; > marks a life that passes the recording's bounds.");
	put_comment(view, "%s", "");
	for (size_t i = 0; i < ARRAY_SIZE(titles); i++)
		layout_add_figures(&layout, titles[i], TIME_WIDTH);
	layout_add_names(&layout, "Command line");
	if (view->options->width)
		vec_last(&layout.columns)->width = view->options->width;
	layout_begin(&layout);
	vec_for_each(node, &tree->nodes)
		if (percent(node->wall, tree->duration) >= view->options->table.percent_limit)
			put_process(&layout, node, &name);
	layout_end(&layout);
	vec_free(&name);
	return 0;
}
