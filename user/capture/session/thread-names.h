/* SPDX-License-Identifier: GPL-2.0 */
/* What each thread of a live session is called, by the same records and rules as on a file. */
#ifndef PROFRING_CAPTURE_SESSION_THREAD_NAMES_H
#define PROFRING_CAPTURE_SESSION_THREAD_NAMES_H

#include "capture/backend/extents.h"
#include "resolve/space/spaces.h"

/* When zeroed, it knows no name. */
struct thread_names {
	struct objects *objects;
	struct spaces *spaces;
	/* The records since the exited threads were last forgotten. */
	u32 untrimmed;
};

/* Takes the process records among one round's @extents. */
void thread_names_follow(struct thread_names *names, const struct recording *recording,
			 const struct extents *extents, struct warnings *warnings);

/* The name that the thread of @sample had at its time, or NULL. */
const char *thread_name_of(const struct thread_names *names, const struct sample *sample);

void thread_names_free(struct thread_names *names);

#endif
