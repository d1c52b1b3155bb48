// SPDX-License-Identifier: GPL-2.0
/* A session's life: rings and events are added, it starts, and it stops. */
#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/log2.h>
#include <linux/slab.h>

#include "counter.h"
#include "loss.h"
#include "session.h"
#include "writer.h"

static enum cpuhp_state hotplug_state;

static void wake_readers(struct irq_work *work)
{
	wake_up_all(&container_of(work, struct profring_session, wakeup)->readers);
}

static void cover_cpus(struct work_struct *work)
{
	struct profring_session *session = container_of(work, struct profring_session, cover_cpus);

	mutex_lock(&session->lock);
	for (unsigned int i = 0; i < session->nr_sources; i++) {
		struct profring_source *source = session->sources[i];
		int err = source->all_tasks ? profring_counter_cover_cpus(source) : 0;

		if (err)
			pr_warn_ratelimited("profring: no counter on a new CPU: error %d\n", err);
	}
	mutex_unlock(&session->lock);
}

/* Creating a counter may take the hotplug lock, so it has to wait until this is over. */
static int cpu_came_online(unsigned int cpu, struct hlist_node *node)
{
	queue_work(system_highpri_wq,
		   &container_of(node, struct profring_session, hotplug)->cover_cpus);
	return 0;
}

struct profring_session *profring_session_create(void)
{
	struct profring_session *session;
	int err;

	session = kvzalloc(struct_size(session, rings, nr_cpu_ids), GFP_KERNEL_ACCOUNT);
	if (!session)
		return ERR_PTR(-ENOMEM);
	mutex_init(&session->lock);
	init_waitqueue_head(&session->readers);
	init_irq_work(&session->wakeup, wake_readers);
	INIT_WORK(&session->cover_cpus, cover_cpus);
	err = cpuhp_state_add_instance_nocalls(hotplug_state, &session->hotplug);
	if (err) {
		kvfree(session);
		return ERR_PTR(err);
	}
	session->pid_ns = get_pid_ns(task_active_pid_ns(current));
	return session;
}

void profring_session_destroy(struct profring_session *session)
{
	cpuhp_state_remove_instance_nocalls(hotplug_state, &session->hotplug);
	cancel_work_sync(&session->cover_cpus);
	profring_session_stop(session);
	irq_work_sync(&session->wakeup);

	for (unsigned int i = 0; i < session->nr_sources; i++)
		profring_source_destroy(session->sources[i]);
	for (unsigned int cpu = 0; cpu < nr_cpu_ids; cpu++)
		if (session->rings[cpu])
			profring_ring_destroy(session->rings[cpu]);
	put_pid_ns(session->pid_ns);
	kfree(session->sources);
	kvfree(session);
}

int profring_session_add_ring(struct profring_session *session,
			      const struct profring_add_ring *request)
{
	struct profring_ring *ring;

	if (session->state != PROFRING_NEW)
		return -EBADFD;
	if (request->cpu >= nr_cpu_ids || !cpu_possible(request->cpu))
		return -ENODEV;
	if (profring_session_ring(session, request->cpu))
		return -EEXIST;
	ring = profring_ring_create(request);
	if (IS_ERR(ring))
		return PTR_ERR(ring);
	ring->session = session;
	session->overwrites |= ring->keep != 0;
	/* Pairs with profring_session_ring(). */
	smp_store_release(&session->rings[request->cpu], ring);
	return 0;
}

int profring_session_add_event(struct profring_session *session, struct profring_add_event *request)
{
	struct profring_source **sources, *source;
	unsigned int count = session->nr_sources;

	if (session->state != PROFRING_NEW)
		return -EBADFD;
	if (count == PROFRING_MAX_EVENTS)
		return -ENOSPC;
	sources = krealloc_array(session->sources, roundup_pow_of_two(count + 1), sizeof(*sources),
				 GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!sources)
		return -ENOMEM;
	session->sources = sources;
	request->id = PROFRING_ID_BASE + count;
	source = profring_source_create(session, request, request->id);
	if (IS_ERR(source))
		return PTR_ERR(source);
	sources[session->nr_sources++] = source;
	return 0;
}

int profring_session_attach(struct profring_session *session, const struct profring_attach *request)
{
	u64 index = request->id - PROFRING_ID_BASE;
	struct profring_source *source;

	if (session->state == PROFRING_STOPPED)
		return -EBADFD;
	if (index >= session->nr_sources || request->reserved)
		return -EINVAL;
	source = session->sources[array_index_nospec(index, session->nr_sources)];
	return source->entry ? -EINVAL : profring_counter_attach(source, request->tid);
}

static int connect_source(struct profring_session *session, struct profring_source *source)
{
	int err = 0;

	for (unsigned int cpu = 0; cpu < nr_cpu_ids && !err; cpu++)
		if (session->rings[cpu])
			err = profring_source_connect(source, session->rings[cpu]);
	/* For the rings that were added after it was attached. */
	return err || !source->all_tasks ? err : profring_counter_cover_cpus(source);
}

int profring_session_start(struct profring_session *session)
{
	if (session->state != PROFRING_NEW)
		return -EBADFD;
	for (unsigned int i = 0; i < session->nr_sources; i++) {
		int err = connect_source(session, session->sources[i]);

		if (err)
			return err;
	}
	/* Pairs with profring_session_running(). */
	smp_store_release(&session->state, PROFRING_RUNNING);
	for (unsigned int i = 0; i < session->nr_sources; i++)
		profring_source_start(session->sources[i]);
	return 0;
}

void profring_session_stop(struct profring_session *session)
{
	if (session->state == PROFRING_STOPPED)
		return;
	WRITE_ONCE(session->state, PROFRING_STOPPED);
	for (unsigned int i = 0; i < session->nr_sources; i++)
		profring_source_stop(session->sources[i]);
	/* Writers have preemption off.  Expedited, since a person is waiting for a prompt. */
	if (session->nr_sources)
		synchronize_rcu_expedited();
}

/* Returns the number of rings that still have loss to report. */
int profring_session_flush(struct profring_session *session)
{
	int left = 0;

	for (unsigned int cpu = 0; cpu < nr_cpu_ids; cpu++)
		left += session->rings[cpu] && !profring_loss_flush(session->rings[cpu]);
	return left;
}

__poll_t profring_session_poll(struct profring_session *session)
{
	__poll_t ready = 0;

	if (atomic_read(&session->holds) != READ_ONCE(session->holds_seen))
		ready = EPOLLPRI;
	for (unsigned int cpu = 0; cpu < nr_cpu_ids; cpu++) {
		const struct profring_ring *ring = profring_session_ring(session, cpu);

		if (ring && profring_writer_readable(ring))
			return ready | EPOLLIN | EPOLLRDNORM;
	}
	return ready;
}

int profring_sessions_init(void)
{
	int state = cpuhp_setup_state_multi(CPUHP_AP_ONLINE_DYN, "profring:online", cpu_came_online,
					    NULL);

	hotplug_state = state;
	return min(state, 0);
}

void profring_sessions_exit(void)
{
	cpuhp_remove_multi_state(hotplug_state);
}
