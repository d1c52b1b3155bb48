/* SPDX-License-Identifier: GPL-2.0 */
/* Finding an object's files, and making sure that they are the ones that were recorded. */
#ifndef PROFRING_RESOLVE_OBJECTS_LOCATE_H
#define PROFRING_RESOLVE_OBJECTS_LOCATE_H

#include "resolve/objects/state.h"

/* The loaders of PART_BINARY and PART_DEBUG. */
void locate_binary(struct object_state *state);
void locate_debug(struct object_state *state);

bool has_debuginfod_servers(void);

/* Whether this machine's files, short of a build id, say nothing of the recording's. */
bool is_from_elsewhere(const struct objects *set);

bool is_newer_than_recording(const struct objects *set, const char *path);

/* The separate debug file of @binary, which is at @path in the file system under @root. */
struct image *locate_debug_under(const char *root, const char *path, const struct image *binary);

/* The file in which dwz put what several debug files share. */
struct image *locate_shared_debug(const struct objects *set, const struct image *debug,
				  const char *name, const struct build_id *id);

/* What comes before an absolute path: --symfs, or "". */
static inline const char *root_of(const struct objects *set)
{
	return set->options->symfs ?: "";
}

#endif
