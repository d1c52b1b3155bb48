/* SPDX-License-Identifier: GPL-2.0 */
/* Noticing that another file runs in place of a probed program, library or module. */
#ifndef PROFRING_CAPTURE_PROBES_REPLACED_H
#define PROFRING_CAPTURE_PROBES_REPLACED_H

#include "capture/probes/placement.h"
#include "decode/perf/recording.h"

struct probed_file {
	/* A program, or a module's folder in sysfs. */
	char *path;
	dev_t device;
	ino_t inode;
	/* A library that the probe's name has not given a path for, until a namesake has been told of. */
	bool searched;
	/* Some probe has only an address in the module. */
	bool module, by_address;
	/* The tracepoints whose fields are laid out by the module's types, and the build that has those. */
	VEC(u64) typed;
	struct build_id build_id;
	/* When that build was last known to be the one that is loaded, if any is. */
	u64 seen_at;
	bool rebuilt;
};

struct probed_files {
	struct probed_file *items;
	size_t len, room;
};

void probed_files_add_program(struct probed_files *files, const struct program *program);
/* For the tracepoint @id, which has sites of @placement. */
void probed_files_add_modules(struct probed_files *files, const struct placement *placement,
			      u64 id);

/* Warns if @path, which a recorded process has mapped, is another copy of a library that has probes. */
void probed_files_see_mapping(struct probed_files *files, const char *path,
			      struct warnings *warnings);

/* Looks for modules that have been loaded again from another build. */
void probed_files_check(struct probed_files *files);
/* From when on the types of the tracepoint @id may be another build's, or U64_MAX. */
u64 probed_files_typed_until(const struct probed_files *files, u64 id);

void probed_files_warn(const struct probed_files *files, struct warnings *warnings);
void probed_files_free(struct probed_files *files);

#endif
