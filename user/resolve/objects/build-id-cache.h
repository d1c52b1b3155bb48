/* SPDX-License-Identifier: GPL-2.0 */
/*
 * perf's build-id cache, ~/.debug. PATH/ID/ holds an entry's files ("elf", "debug", "vdso" or
 * "kallsyms"), and .build-id/ holds a link to each entry.
 */
#ifndef PROFRING_RESOLVE_OBJECTS_BUILD_ID_CACHE_H
#define PROFRING_RESOLVE_OBJECTS_BUILD_ID_CACHE_H

#include "resolve/elf/image.h"

/* Where @file of @id would be, under @symfs if that is not NULL. NULL with no id or no home. */
char *cache_path(const char *symfs, const struct build_id *id, const char *file);

/* Each returns 0 or a negative errno, and leaves a good copy that is there already alone. */
int cache_add_image(const char *recorded_path, const char *file, const struct image *image);
int cache_add_kallsyms(const struct build_id *id);

#endif
