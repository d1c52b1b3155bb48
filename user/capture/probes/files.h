/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the file that a probe names, and the libraries that a file's calls can lead into. */
#ifndef PROFRING_CAPTURE_PROBES_FILES_H
#define PROFRING_CAPTURE_PROBES_FILES_H

#include <sys/types.h>

#include "capture/options/options.h"
#include "capture/probes/program.h"

/* What is being recorded, which decides the file that a short name stands for. */
struct probe_targets {
	/* Processes or threads. */
	struct pid_list pids;
	/* The program that will be run, as typed; or NULL. */
	const char *command;
	/* Every process of the machine gets the probes. */
	bool all;
};

struct programs {
	struct program **items;
	size_t len, room;
};

/* The files that have been opened for one probe. Zeroed but for @targets, the set is empty. */
struct probe_files {
	const struct probe_targets *targets;
	struct programs opened;
};

/*
 * Adds to @found what the first part of "PATH:REST" names, and points *@rest at the other. Targets
 * in different containers can each have a file of that name. A failure begins with @what.
 */
int probe_files_find(struct probe_files *files, const char *what, const char *text,
		     struct programs *found, const char **rest, struct error *err);

/*
 * Adds the files in which the loader may find a symbol that @program imports. Returns false if the
 * program that will run it is not known, and so may bring more.
 */
bool probe_files_scope(struct probe_files *files, struct program *program, struct programs *scope);

void probe_files_free(struct probe_files *files);

#endif
