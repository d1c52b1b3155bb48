/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Noticing that another file runs in place of a probed program, library or module.
 *
 * A uprobe stays at its offset in a file that is written over, as by cp, and would corrupt the new
 * code. A lease holds the writer up until the probes have been taken out.
 */
#ifndef PROFRING_CAPTURE_PROBES_REPLACED_H
#define PROFRING_CAPTURE_PROBES_REPLACED_H

#include "capture/probes/placement.h"
#include "decode/perf/records.h"

struct probed_file {
	/* A program, or a module's folder in sysfs. */
	char *path;
	/* The path by which a program was found, with any symbolic links; or NULL. */
	char *named;
	struct build_id build_id;
	dev_t device;
	/* 0 if the probed file is no longer at @path. */
	ino_t inode;
	/* Of a program: a descriptor with its lease, or -1; and the range of its probe's events. */
	int lease;
	size_t first_event, end_event;
	/* Its probes have been taken out. */
	bool released;
	struct timespec modified;
	/* A library that the probe's name has not given a path for, until a namesake has been told of. */
	bool searched;
	/* A module in which some probe has only an address. */
	bool module;
};

struct probed_files {
	struct probed_file *items;
	size_t len, room;
};

void probed_files_add_program(struct probed_files *files, const struct program *program,
			      size_t first_event, size_t end_event);
void probed_files_add_modules(struct probed_files *files, const struct placement *placement);

/* Warns if a recorded process has mapped another build of a probed file, or another copy of a library. */
void probed_files_see_mapping(struct probed_files *files, const struct mmap_record *mmap,
			      struct warnings *warnings);

/* Whether some process waits to write to @file, or has done so where there is no lease. */
bool probed_file_is_written(const struct probed_file *file);
/* Lets the writer go on. */
void probed_file_release(struct probed_file *file);

/* Warns of the files that have been replaced or written so far. */
void probed_files_check(const struct probed_files *files, struct warnings *warnings);
void probed_files_free(struct probed_files *files);

#endif
