/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a session asks of a source of samples. Each back end has its own call to open it, and is
 * then driven through this table:
 *
 *	attach... start { mark collect release }... stop { mark collect release }... close
 *
 * A session of the module has the perf back end beside it, for process records and context
 * switches.
 */
#ifndef PROFRING_CAPTURE_BACKEND_BACKEND_H
#define PROFRING_CAPTURE_BACKEND_BACKEND_H

#include <poll.h>

#include "capture/events/plan.h"
#include "capture/backend/extents.h"
#include "capture/options/targets.h"

/* In place of an event's index. */
#define ALL_EVENTS U32_MAX

struct pollfds {
	struct pollfd *items;
	size_t len, room;
};

struct backend {
	const struct backend_ops *ops;
	/* Of each CPU's ring. */
	u32 pages;
	/* For the black box, which has stopped already: when that was, or 0 if it is not known. */
	u64 until;
	/* From mark(): when a driver was last loaded during the session, or 0. */
	u64 last_load;
	/* For collect(): the round has modules' mappings as of this time, unless it is 0. */
	u64 remapped_at;
	/* stop() found a CPU that does not answer, so nothing more may wait for the CPUs. */
	bool hung;
	/* close() is called in a child of fork(), which has no copy of perf's rings. */
	bool inherited;
};

struct backend_ops {
	const char *name;

	/*
	 * Makes the counters count a thread, or with a tid of -1 the whole system. With @at_exec
	 * they wait for the thread's next exec. -ESRCH if the thread has gone.
	 */
	int (*attach)(struct backend *backend, const struct found_thread *thread, bool at_exec,
		      struct error *err);
	/* Adds the descriptors that say when to drain. POLLPRI asks for a snapshot. */
	void (*list_fds)(struct backend *backend, struct pollfds *fds);
	int (*start)(struct backend *backend, struct error *err);
	void (*stop)(struct backend *backend);

	/* Appends to the plan the events that have appeared. NULL where none can. */
	void (*find_events)(struct backend *backend);
	/* enable() and set_filter() act on a running session. @event is an index into the plan. */
	int (*enable)(struct backend *backend, u32 event, bool on, struct error *err);
	/* Puts the filter that the plan now has for @event in place of the old. */
	int (*set_filter)(struct backend *backend, u32 event, struct error *err);
	/* Closes @event's counters for good. Only that takes a uprobe out of the code. It allocates nothing. */
	void (*detach)(struct backend *backend, u32 event);

	/*
	 * Fixes how far the next rounds read, and finds the events of those records. Under
	 * overwrite, only a @snapshot has samples. Returns 1 if some loss is still waiting for room
	 * in a ring, 0, or a negative errno.
	 */
	int (*mark)(struct backend *backend, bool snapshot, struct error *err);
	/*
	 * Adds marked records to @extents. They stay in place until release(). Returns 1 if there
	 * are more before the mark, 0, or a negative errno.
	 */
	int (*collect)(struct backend *backend, struct extents *extents, struct error *err);
	void (*release)(struct backend *backend);

	void (*close)(struct backend *backend);
};

#endif
