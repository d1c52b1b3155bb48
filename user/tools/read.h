/* SPDX-License-Identifier: GPL-2.0 */
/* What profring-read has been asked to do. */
#ifndef PROFRING_TOOLS_READ_H
#define PROFRING_TOOLS_READ_H

#include <limits.h>

#include "output/records/dump.h"

struct request {
	/* NULL for live rings. */
	const char *input;
	/* Holds @input when --blackbox names a part of a file. */
	char box_path[PATH_MAX];
	bool list, top;
	struct session_options live;
	struct names_options names;
	struct dump_options dump;
	/* The places of --format's and --show's values in their lists, or -1. */
	int format, show;
	double refresh;
	/* The exit status for a command that could not be run. */
	int failure;
};

/* Returns 0, 1 if --help or the like has been answered, or a negative errno. */
int request_parse(struct request *request, int argc, char **argv, struct error *err);

#endif
