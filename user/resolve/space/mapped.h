/* SPDX-License-Identifier: GPL-2.0 */
/* Which object a mapping is of, and what perf calls it. */
#ifndef PROFRING_RESOLVE_SPACE_MAPPED_H
#define PROFRING_RESOLVE_SPACE_MAPPED_H

#include "base/strings.h"
#include "resolve/space/spaces.h"

struct path_id {
	/* A string of mapper.paths. */
	const char *key;
	struct build_id build_id;
};

struct mapper {
	const struct recording *recording;
	struct objects *objects;
	struct strings paths;
	/* The first @nr_files of the recording's build ids. */
	TABLE(struct path_id) ids;
	size_t nr_files;
	/* The kernel's own entry among them, or NULL. */
	const char *kernel_path;
};

/*
 * The next functions take a mapping whose path is a string of @mapper->paths, and return false for one to
 * ignore.
 */
bool map_kernel(struct mapper *mapper, const struct mmap_record *mmap, struct map *map);

/* *@known, at first NULL, is kept by the caller for all mappings of the same file. */
bool map_user(struct mapper *mapper, const struct mmap_record *mmap, u64 time,
	      struct object **known, struct map *map);

/* Code that the kernel made while running, such as a BPF program; the path is its name. */
bool map_ksymbol(struct mapper *mapper, const struct mmap_record *mmap, struct map *map);

/* Whether a mapping in kernel mode is of the kernel itself. */
bool is_kernel_image(const char *path);

void mapper_free(struct mapper *mapper);

#endif
