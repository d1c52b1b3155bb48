/* SPDX-License-Identifier: GPL-2.0 */
/* Noticing that another file runs in place of a probed program, library or module. */
#ifndef PROFRING_CAPTURE_PROBES_REPLACED_H
#define PROFRING_CAPTURE_PROBES_REPLACED_H

#include "capture/probes/placement.h"

struct probed_file {
	/* A program, or a module's folder in sysfs. */
	char *path;
	dev_t device;
	ino_t inode;
	/* A library that the probe's name has not given a path for, until a namesake has been told of. */
	bool searched;
	/* A module in which some probe has only an address. */
	bool module;
};

struct probed_files {
	struct probed_file *items;
	size_t len, room;
};

void probed_files_add_program(struct probed_files *files, const struct program *program);
void probed_files_add_modules(struct probed_files *files, const struct placement *placement);

/* Warns if @path, which a recorded process has mapped, is another copy of a library that has probes. */
void probed_files_see_mapping(struct probed_files *files, const char *path,
			      struct warnings *warnings);

void probed_files_warn(const struct probed_files *files, struct warnings *warnings);
void probed_files_free(struct probed_files *files);

#endif
