/* SPDX-License-Identifier: GPL-2.0 */
/* What objects_pin() holds, for the objects that turn out to need it. */
#ifndef PROFRING_CAPTURE_ARCHIVE_PIN_H
#define PROFRING_CAPTURE_ARCHIVE_PIN_H

#include "resolve/objects/state.h"

/* Hands the object its pinned files. False if it has none. */
bool pin_take(struct object_state *state);

/* Changes both where the process @pid has a /tmp or a pid of its own. */
bool pin_jit_folder(struct objects *set, int *tmp, u32 *pid);

void pins_free(struct objects *objects);

#endif
