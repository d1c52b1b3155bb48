/* SPDX-License-Identifier: GPL-2.0 */
/* Reading JIT maps as they grow, to learn when an address is reused. */
#ifndef PROFRING_CAPTURE_ARCHIVE_JIT_WATCH_H
#define PROFRING_CAPTURE_ARCHIVE_JIT_WATCH_H

#include "resolve/objects/objects.h"

/* Before names are saved: reads the files that objects_watch_jit() has not come to. */
void jit_watch_catch_up(struct objects *objects);

#endif
