/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PROFRING_SESSION_H
#define _PROFRING_SESSION_H

#include <linux/irq_work.h>
#include <linux/mutex.h>
#include <linux/nospec.h>
#include <linux/pid_namespace.h>
#include <linux/poll.h>
#include <linux/workqueue.h>

#include "ring.h"
#include "source.h"

enum profring_state {
	PROFRING_NEW,
	PROFRING_RUNNING,
	PROFRING_STOPPED,
};

/**
 * struct profring_session - one open file: a set of rings and the events that go into them
 * @state: only moves forward
 * @overwrites: it has an overwriting ring
 * @nr_sources: how many events it has
 * @sources: those, by id; fixed once it runs
 * @pid_ns: whose pids the records hold
 * @holds: counts triggers and holds; a ring overwrites only while it has answered them all
 * @holds_seen: @holds after the reader's last hold
 * @lock: covers every ioctl
 * @readers: those who poll
 * @wakeup: wakes them from any context
 * @hotplug: tells it of CPUs that come online
 * @cover_cpus: gives those their counters
 * @rings: by CPU; each is set once
 */
struct profring_session {
	enum profring_state state;
	bool overwrites;
	unsigned int nr_sources;
	struct profring_source **sources;
	struct pid_namespace *pid_ns;
	atomic_t holds;
	unsigned int holds_seen;

	struct mutex lock;
	wait_queue_head_t readers;
	struct irq_work wakeup;
	struct hlist_node hotplug;
	struct work_struct cover_cpus;
	struct profring_ring *rings[];
};

static inline struct profring_ring *profring_session_ring(struct profring_session *session, u64 cpu)
{
	if (cpu >= nr_cpu_ids)
		return NULL;
	/* Pairs with profring_session_add_ring(), for those who do not take the lock. */
	return smp_load_acquire(&session->rings[array_index_nospec(cpu, nr_cpu_ids)]);
}

static inline bool profring_session_running(const struct profring_session *session)
{
	/* Pairs with profring_session_start(), which sets up the taps first. */
	return smp_load_acquire(&session->state) == PROFRING_RUNNING;
}

static inline void profring_session_wake(struct profring_session *session)
{
	irq_work_queue(&session->wakeup);
}

int profring_sessions_init(void);
void profring_sessions_exit(void);

struct profring_session *profring_session_create(void);
void profring_session_destroy(struct profring_session *session);
__poll_t profring_session_poll(struct profring_session *session);

/* With the lock held. */
int profring_session_add_ring(struct profring_session *session,
			      const struct profring_add_ring *request);
int profring_session_add_event(struct profring_session *session,
			       struct profring_add_event *request);
int profring_session_attach(struct profring_session *session,
			    const struct profring_attach *request);
int profring_session_start(struct profring_session *session);
void profring_session_stop(struct profring_session *session);
int profring_session_flush(struct profring_session *session);

#endif /* _PROFRING_SESSION_H */
