/* SPDX-License-Identifier: GPL-2.0 */
/* One function's samples, by source line and by instruction. */
#ifndef PROFRING_ANALYSIS_ANNOTATION_H
#define PROFRING_ANALYSIS_ANNOTATION_H

#include "base/strings.h"
#include "output/report/view.h"

struct source_line {
	struct {
		/* Pooled. */
		const char *file;
		u64 number;
	} key;
	/* NULL if the file can't be read. */
	const char *text;
	struct count count;
};

struct instruction {
	/*
	 * As objdump shows it where the code is at hand, else as sampled; and from the symbol's
	 * start.
	 */
	u64 address, offset;
	/* NULL without the code: then only the addresses that were hit are listed. */
	const char *text;
	/* An index of lines, or NO_INDEX. */
	u32 line;
	struct count count;
};

struct annotation {
	const struct histogram *histogram;
	const struct site *site;
	struct count total;
	/* By address. */
	VEC(struct instruction) instructions;
	TABLE(struct source_line) lines;
	struct strings texts;
};

struct annotations {
	struct annotation *items;
	size_t len, room;
};

/*
 * One for each event and each function that the view's options name, heaviest first. Fails if there
 * are none.
 */
int annotations_build(struct view *view, struct annotations *annotations, struct error *err);
void annotations_free(struct annotations *annotations);

int render_annotation_text(struct view *view, struct error *err);
int render_annotation_json(struct view *view, struct error *err);

#endif
