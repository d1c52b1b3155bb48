/* SPDX-License-Identifier: GPL-2.0 */
/* The renderers whose output is for other programs. They work as those of view.h do. */
#ifndef PROFRING_OUTPUT_EXPORT_EXPORT_H
#define PROFRING_OUTPUT_EXPORT_EXPORT_H

#include "output/text/view.h"

int render_json(struct view *view, struct error *err);
int render_csv(struct view *view, struct error *err);
int render_folded(struct view *view, struct error *err);
int render_pprof(struct view *view, struct error *err);
int render_diff_json(struct view *view, struct error *err);
int render_diff_csv(struct view *view, struct error *err);
int render_annotation_json(struct view *view, struct error *err);
int render_tasks_json(struct view *view, struct error *err);

#endif
