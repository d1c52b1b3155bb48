// SPDX-License-Identifier: GPL-2.0
/* The process tree as JSON. */
#include "analysis/derive/process-tree.h"
#include "output/export/json.h"

int render_tasks_json(struct view *view, struct error *err __maybe_unused)
{
	const struct process_tree *tree = view->processes;
	struct buffer *out = &view->text;

	json_begin_report(view);
	json_open(out, "processes", '[');
	vec_for_each(node, &tree->nodes) {
		json_open(out, NULL, '{');
		json_signed(out, "pid", (s32)node->pid);
		json_signed(out, "ppid", (s32)node->ppid);
		json_number(out, "depth", node->depth);
		json_string(out, "comm", node->comm);
		json_string(out, "cmdline", node->cmdline);
		json_number(out, "start", node->start);
		json_number(out, "wall", node->wall);
		json_number(out, "own_wall", node->own_wall);
		if (tree->has_cpu_time) {
			json_number(out, "cpu", node->cpu);
			json_number(out, "own_cpu", node->own_cpu);
		}
		json_bool(out, "began_earlier", node->began_earlier);
		json_bool(out, "goes_on", node->goes_on);
		json_bool(out, "slowest", node == tree->slowest);
		buffer_putc(out, '}');
		view_drain(view);
	}
	buffer_puts(out, "]}\n");
	return 0;
}
