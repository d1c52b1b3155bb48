/* SPDX-License-Identifier: GPL-2.0 */
/* The threads to which a session narrows its direct tracepoints. */
#ifndef _PROFRING_THREADS_H
#define _PROFRING_THREADS_H

#include <linux/perf_event.h>
#include <linux/profring_tracepoint.h>

struct profring_session;

/* With the session's lock held, and not the registry's. */
int profring_threads_add(struct profring_session *session, pid_t tid,
			 const struct perf_event_attr *attr);

/* The threads may be freed once a grace period has passed since the stop. */
void profring_threads_stop(struct profring_threads *threads);
void profring_threads_free(struct profring_threads *threads);

#endif /* _PROFRING_THREADS_H */
