// SPDX-License-Identifier: GPL-2.0
/* A source's life, from the reader's request to the end of its session. */
#include <linux/module.h>
#include <linux/rculist.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "compat.h"
#include "counter.h"
#include "filter.h"
#include "permission.h"
#include "registry.h"
#include "sample.h"
#include "session.h"
#include "stage.h"
#include "threads.h"
#include "tracepoint.h"

/* Of a newer attr only the part that this kernel knows matters: the rest is ignored anyway. */
static int attr_from_user(struct perf_event_attr *attr, const struct perf_event_attr __user *from)
{
	u32 size;

	if (get_user(size, &from->size))
		return -EFAULT;
	if (size < PERF_ATTR_SIZE_VER0)
		return -EINVAL;
	return copy_from_user(attr, from, min_t(size_t, size, sizeof(*attr))) ? -EFAULT : 0;
}

/* Fills in a zeroed @attr from the reader's, which is at @from. */
int profring_source_attr(struct perf_event_attr *attr, u64 from, u64 flags, bool is_producer)
{
	struct perf_event_attr asked = {};
	int err;

	if (flags & ~(PROFRING_ADD_DENSE | PROFRING_ADD_THROTTLE | PROFRING_ADD_DIRECT))
		return -EINVAL;
	err = attr_from_user(&asked, u64_to_user_ptr(from));
	err = err ?: profring_sample_check(attr, &asked);
	if (err)
		return err;
	if (!is_producer)
		return profring_counter_check(attr, &asked);
	return attr->sample_type & PERF_SAMPLE_RAW ? 0 : -EINVAL;
}

static int create_taps(struct profring_source *source)
{
	u64 id = PROFRING_ID_BASE + source->index;
	unsigned int cpu;

	source->taps = alloc_percpu_gfp(struct profring_tap, profring_session_gfp(source->session));
	if (!source->taps)
		return -ENOMEM;
	for_each_possible_cpu(cpu)
		*per_cpu_ptr(source->taps, cpu) = (struct profring_tap){
			.id = id,
			.cpu = cpu,
			.source = source,
			.gaps = { { .id = id }, { .id = id } },
			.overwritten.id = id,
		};
	return 0;
}

static bool can_be_dense(const struct profring_source *source)
{
	u64 sample_type = source->attr.sample_type;

	if (source->entry && source->entry->flags & PROFRING_EVENT_TRACEPOINT) {
		/*
		 * A tracepoint's common_pid is the same in every namespace, but a dense tid is not.
		 */
		if (source->session->pid_ns != &init_pid_ns)
			return false;
		sample_type &= ~PERF_SAMPLE_PERIOD;
	}
	return sample_type == (PROFRING_SAMPLE_BASE | PERF_SAMPLE_RAW);
}

/* Makes what is to be the session's next source: of @entry, or with NULL of a counter. */
struct profring_source *profring_source_create(struct profring_session *session,
					       struct profring_entry *entry,
					       const struct perf_event_attr *attr, u64 flags)
{
	struct profring_source *source;

	if (session->nr_sources == PROFRING_MAX_EVENTS)
		return ERR_PTR(-ENOSPC);
	if (entry && !session->is_box &&
	    (entry->nr_sessions == PROFRING_MAX_SESSIONS ||
	     xa_load(&session->by_type, entry->type)))
		return ERR_PTR(-EBUSY);
	source = kzalloc(sizeof(*source), profring_session_gfp(session));
	if (!source)
		return ERR_PTR(-ENOMEM);
	source->session = session;
	source->index = session->nr_sources;
	source->pattern = -1;
	source->attr = *attr;
	source->tells_context = flags & PROFRING_ADD_DENSE;
	source->throttle_records = flags & PROFRING_ADD_THROTTLE;
	source->entry = entry;
	source->is_dense = flags & PROFRING_ADD_DENSE && can_be_dense(source);
	source->is_plain = !source->tells_context && session->pid_ns == &init_pid_ns &&
			   attr->sample_type == (PROFRING_SAMPLE_BASE | PERF_SAMPLE_RAW);
	if (entry)
		entry->users++;
	INIT_LIST_HEAD(&source->in_entry);
	xa_init_flags(&source->threads, XA_FLAGS_ALLOC | XA_FLAGS_ACCOUNT);
	if (!create_taps(source))
		return source;
	profring_source_destroy(source);
	return ERR_PTR(-ENOMEM);
}

/* Gives a new source to its session, which keeps it to the end. */
int profring_source_insert(struct profring_source *source)
{
	struct profring_session *session = source->session;
	gfp_t gfp = profring_session_gfp(session);
	int err = xa_insert(&session->sources, source->index, source, gfp);

	if (!err && source->entry)
		err = xa_insert(&session->by_type, source->entry->type, source, gfp);
	if (err) {
		xa_erase(&session->sources, source->index);
		return err;
	}
	if (source->entry && !session->is_box)
		source->entry->nr_sessions++;
	/* Pairs with profring_session_nr_sources(). */
	smp_store_release(&session->nr_sources, source->index + 1);
	return 0;
}

/* Returns NULL for no tests.  Without the registry's lock, since the reader's memory may fault. */
static struct profring_filter *filter_from_user(u32 payload_offset, u64 from, u32 nr_tests)
{
	if (!nr_tests)
		return NULL;
	if (!payload_offset)
		return ERR_PTR(-EINVAL);
	return profring_filter_from_user(u64_to_user_ptr(from), nr_tests, payload_offset);
}

/* Where the payload starts in the raw data; 0 for an event that has no fields to filter by. */
static u32 payload_offset(const struct profring_entry *entry, const struct perf_event_attr *attr)
{
	if (entry)
		return entry->payload_offset;
	return attr->type == PERF_TYPE_TRACEPOINT ? PROFRING_TRACEPOINT_OFFSET : 0;
}

/* Returns the direct tracepoint that can stand in for a counter, or NULL. */
static struct profring_entry *find_direct(struct profring_session *session,
					  const struct perf_event_attr *attr)
{
	struct profring_entry *entry;

	if (attr->type != PERF_TYPE_TRACEPOINT || attr->freq || attr->sample_period != 1 ||
	    attr->exclude_kernel)
		return NULL;
	entry = profring_tracepoint_find(attr->config);
	if (!entry || entry->nr_sessions == PROFRING_MAX_SESSIONS ||
	    xa_load(&session->by_type, entry->type))
		return NULL;
	/* With no period in the sample, perf makes a sample for each unit of a hit's count. */
	if (entry->flags & PROFRING_EVENT_COUNTED && !(attr->sample_type & PERF_SAMPLE_PERIOD))
		return NULL;
	return entry;
}

static struct profring_source *create_direct(struct profring_session *session,
					     struct profring_entry *entry,
					     const struct perf_event_attr *attr)
{
	struct profring_source *source;

	if (!profring_entry_pin(entry))
		return ERR_PTR(-ENOENT);
	source = profring_source_create(session, entry, attr, PROFRING_ADD_DENSE);
	if (IS_ERR(source)) {
		profring_entry_unpin(entry);
		return source;
	}
	source->pins_entry = true;
	source->is_narrowed = true;
	source->tells_context = false;
	session->has_tracepoints = true;
	return source;
}

static struct profring_source *create_asked(struct profring_session *session,
					    const struct profring_add_event *request,
					    const struct perf_event_attr *attr)
{
	struct profring_entry *entry = NULL;

	if (request->producer) {
		entry = profring_entry_from(request->producer);
		if (!entry || entry->type != request->producer || entry->tracepoint)
			return ERR_PTR(-ENOENT);
	} else if (request->flags & PROFRING_ADD_DIRECT) {
		entry = find_direct(session, attr);
		if (entry)
			return create_direct(session, entry, attr);
	}
	return profring_source_create(session, entry, attr, request->flags);
}

/*
 * Gives a source that is in no session yet its filter, and then its place.  Destroys it if that
 * fails.
 */
static int finish_adding(struct profring_source *source, struct profring_add_event *request)
{
	struct profring_filter *filter = filter_from_user(
		payload_offset(source->entry, &source->attr), request->filter, request->nr_tests);
	struct profring_entry *entry = source->entry;
	int err = PTR_ERR_OR_ZERO(filter);

	RCU_INIT_POINTER(source->filter, err ? NULL : filter);
	request->id = PROFRING_ID_BASE + source->index;
	mutex_lock(&profring_registry_lock);
	if (!err && entry && entry->nr_sessions == PROFRING_MAX_SESSIONS)
		err = -EBUSY;
	err = err ?: profring_source_insert(source);
	if (err)
		profring_source_destroy(source);
	else if (entry)
		profring_entry_update(entry);
	mutex_unlock(&profring_registry_lock);
	return err;
}

int profring_source_add(struct profring_session *session, struct profring_add_event *request)
{
	struct perf_event_attr attr = {};
	struct profring_source *source;
	int err;

	if (session->state != PROFRING_NEW)
		return -EBADFD;
	err = profring_source_attr(&attr, request->attr, request->flags, request->producer);
	if (err)
		return err;
	mutex_lock(&profring_registry_lock);
	source = create_asked(session, request, &attr);
	mutex_unlock(&profring_registry_lock);
	return IS_ERR(source) ? PTR_ERR(source) : finish_adding(source, request);
}

/* Makes a direct tracepoint take the hits of a thread, or of all. */
int profring_source_attach(struct profring_source *source, pid_t tid)
{
	int err = profring_may_sample(&source->attr, tid == PROFRING_ALL_TASKS);

	if (err || !source->is_narrowed)
		return err ?: -EEXIST;
	if (tid != PROFRING_ALL_TASKS)
		return profring_threads_add(source->session, tid, &source->attr);
	mutex_lock(&profring_registry_lock);
	WRITE_ONCE(source->is_narrowed, false);
	profring_entry_update(source->entry);
	mutex_unlock(&profring_registry_lock);
	return 0;
}

/* After STOP, the session's own work releases the counters. */
static int detach(struct profring_source *source)
{
	if (source->entry || source->session->state == PROFRING_STOPPED)
		return -EINVAL;
	profring_counter_release(source);
	return 0;
}

int profring_source_set(struct profring_source *source, const struct profring_set_event *request)
{
	u32 turn = request->flags & (PROFRING_SET_ON | PROFRING_SET_OFF);
	bool replace = request->flags & PROFRING_SET_FILTER;
	struct profring_filter *filter;

	if (source && request->flags == PROFRING_SET_DETACH && !request->nr_tests)
		return detach(source);
	if (!source || request->flags & ~(turn | PROFRING_SET_FILTER) || hweight32(turn) > 1 ||
	    (request->nr_tests && !replace))
		return -EINVAL;
	filter = filter_from_user(payload_offset(source->entry, &source->attr), request->filter,
				  request->nr_tests);
	if (IS_ERR(filter))
		return PTR_ERR(filter);

	/*
	 * In this order, a request that does both lets no record by that both settings would stop.
	 */
	mutex_lock(&profring_registry_lock);
	if (turn == PROFRING_SET_OFF) {
		WRITE_ONCE(source->off, true);
		WRITE_ONCE(source->cursors, NULL);
	}
	if (replace)
		filter = rcu_replace_pointer(source->filter, filter, true);
	if (turn == PROFRING_SET_ON)
		WRITE_ONCE(source->off, false);
	if (source->entry)
		profring_entry_update(source->entry);
	mutex_unlock(&profring_registry_lock);
	if (filter)
		kvfree_rcu(filter, rcu);
	return 0;
}

/* Leads the source's records on each CPU into that CPU's ring. */
int profring_source_connect(struct profring_source *source)
{
	struct profring_session *session = source->session;

	if (source->entry && !session->is_box && !session->has_stages) {
		if (profring_stages_get())
			return -ENOMEM;
		session->has_stages = true;
	}
	for (unsigned int cpu = 0; cpu < nr_cpu_ids; cpu++) {
		struct profring_ring *ring = session->rings[cpu];

		if (!ring)
			continue;
		if (profring_sample_prepare(ring, source))
			return -ENOMEM;
		/*
		 * The black box connects a CPU that has just come, whose writers must find it
		 * whole.
		 */
		smp_store_release(&per_cpu_ptr(source->taps, cpu)->cursor, &ring->cursor);
	}
	return 0;
}

/* A counter needs no start or stop: it looks at the session's state. */
void profring_source_start(struct profring_source *source)
{
	if (!source->entry)
		return;
	profring_entry_route_by_list(source->entry);
	list_add_tail_rcu(&source->in_entry, &source->entry->sources);
	profring_entry_update(source->entry);
}

/* Writers may be under way until a grace period has passed. */
void profring_source_stop(struct profring_source *source)
{
	if (!source->entry)
		return;
	if (source->session->is_box)
		source->entry->boxed = NULL;
	else
		source->entry->nr_sessions--;
	if (!list_is_singular(&source->entry->sources))
		profring_entry_route_by_list(source->entry);
	list_del_rcu(&source->in_entry);
	profring_entry_update(source->entry);
}

void profring_source_destroy(struct profring_source *source)
{
	if (source->pins_entry)
		profring_entry_unpin(source->entry);
	if (source->entry)
		profring_entry_put(source->entry);
	free_percpu(source->taps);
	free_percpu(source->losses);
	kvfree(rcu_access_pointer(source->filter));
	kfree(source);
}
