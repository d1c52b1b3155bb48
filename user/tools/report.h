/* SPDX-License-Identifier: GPL-2.0 */
/* profring-report's parts: its flags, and where its output goes. */
#ifndef PROFRING_TOOLS_REPORT_H
#define PROFRING_TOOLS_REPORT_H

#include "analysis/diff.h"

enum format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_CSV,
	FORMAT_FOLDED,
	FORMAT_HTML,
	FORMAT_PPROF,
	FORMAT_TRACE,
	FORMATS
};

struct flags {
	struct report_options report;
	struct view_options view;
	struct diff_options diff;
	enum format format;
	/* NULL for standard output. */
	const char *output;
	/* --diff, or NULL; and --fail-above, or less than 0. */
	const char *baseline;
	double fail_above;
	enum choice colour;
	/* --stats or --header-only. */
	bool summary;
	bool no_pager;
};

extern const char *const format_names[];
extern const char usage[];

/* Returns 0, 1 when it has answered --help or --version, or a negative errno. */
int flags_parse(struct flags *flags, int argc, char **argv, struct error *err);

struct output {
	FILE *file;
	const char *name;
	/* A regular file is written as @draft, which takes the place of @path once it is whole. */
	char *draft, *path;
	bool paged;
};

bool output_is_terminal(const struct flags *flags);

/* Sets the view's width and colour, and the report's progress bar, to suit the terminal. */
void output_adapt(struct flags *flags);

/* Takes the progress bar off the screen. */
void output_end_progress(const struct flags *flags);

/* Fails if the output would take the place of @input. */
int output_spare(const struct flags *flags, const char *input, struct error *err);

int output_open(struct output *output, const struct flags *flags, struct error *err);

/* With a @result below 0, an existing file stays as it was. Returns @result, or a write error. */
int output_close(struct output *output, int result, struct error *err);

#endif
