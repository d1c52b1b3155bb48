/* SPDX-License-Identifier: GPL-2.0 */
/* Following the JIT maps of live processes, for objects_watch_jit(). */
#ifndef PROFRING_CAPTURE_ARCHIVE_JIT_WATCH_H
#define PROFRING_CAPTURE_ARCHIVE_JIT_WATCH_H

#include "capture/archive/archive.h"
#include "resolve/objects/state.h"

/* Takes note of anonymous code. With @existing, the process ran before the recording began. */
void watch_mapping(struct objects *objects, const struct mmap_record *mmap, bool existing);
void watches_free(struct objects *objects);

#endif
