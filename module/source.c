// SPDX-License-Identifier: GPL-2.0
/* A source's life, from the reader's request to the end of its session. */
#include <linux/rculist.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "counter.h"
#include "filter.h"
#include "registry.h"
#include "sample.h"
#include "session.h"
#include "stage.h"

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

	if (flags & ~(PROFRING_ADD_DENSE | PROFRING_ADD_THROTTLE))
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
	source->is_dense = flags & PROFRING_ADD_DENSE &&
			   attr->sample_type == (PROFRING_SAMPLE_BASE | PERF_SAMPLE_RAW);
	source->tells_context = flags & PROFRING_ADD_DENSE;
	source->throttle_records = flags & PROFRING_ADD_THROTTLE;
	source->entry = entry;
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

static bool can_filter(const struct profring_source *source)
{
	return source->entry ? source->entry->format != NULL :
			       source->attr.type == PERF_TYPE_TRACEPOINT;
}

static struct profring_filter *filter_from_user(u64 from, u32 nr_tests)
{
	return nr_tests ? profring_filter_from_user(u64_to_user_ptr(from), nr_tests) : NULL;
}

/* Takes over @filter if it succeeds. */
static int add_locked(struct profring_session *session, struct profring_add_event *request,
		      const struct perf_event_attr *attr, struct profring_filter *filter)
{
	struct profring_entry *entry = NULL;
	struct profring_source *source;
	int err;

	if (request->producer) {
		entry = profring_entry_from(request->producer);
		if (!entry || entry->type != request->producer)
			return -ENOENT;
	}
	source = profring_source_create(session, entry, attr, request->flags);
	if (IS_ERR(source))
		return PTR_ERR(source);
	err = filter && !can_filter(source) ? -EINVAL : profring_source_insert(source);
	if (err) {
		profring_source_destroy(source);
		return err;
	}
	RCU_INIT_POINTER(source->filter, filter);
	request->id = PROFRING_ID_BASE + source->index;
	return 0;
}

int profring_source_add(struct profring_session *session, struct profring_add_event *request)
{
	struct perf_event_attr attr = {};
	struct profring_filter *filter;
	int err;

	if (session->state != PROFRING_NEW)
		return -EBADFD;
	err = profring_source_attr(&attr, request->attr, request->flags, request->producer);
	if (err)
		return err;
	filter = filter_from_user(request->filter, request->nr_tests);
	if (IS_ERR(filter))
		return PTR_ERR(filter);
	mutex_lock(&profring_registry_lock);
	err = add_locked(session, request, &attr, filter);
	mutex_unlock(&profring_registry_lock);
	if (err)
		kvfree(filter);
	return err;
}

int profring_source_set(struct profring_source *source, const struct profring_set_event *request)
{
	u32 turn = request->flags & (PROFRING_SET_ON | PROFRING_SET_OFF);
	bool replace = request->flags & PROFRING_SET_FILTER;
	struct profring_filter *filter;

	if (!source || request->flags & ~(turn | PROFRING_SET_FILTER) || hweight32(turn) > 1 ||
	    (request->nr_tests && !(replace && can_filter(source))))
		return -EINVAL;
	filter = filter_from_user(request->filter, request->nr_tests);
	if (IS_ERR(filter))
		return PTR_ERR(filter);

	/* In this order, a request that does both lets no record by that both settings would stop. */
	mutex_lock(&profring_registry_lock);
	if (turn == PROFRING_SET_OFF)
		WRITE_ONCE(source->off, true);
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
		/* The black box connects a CPU that has just come, whose writers must find it whole. */
		smp_store_release(&per_cpu_ptr(source->taps, cpu)->cursor, &ring->cursor);
	}
	return 0;
}

/* A counter needs no start or stop: it looks at the session's state. */
void profring_source_start(struct profring_source *source)
{
	if (!source->entry)
		return;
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
	list_del_rcu(&source->in_entry);
	profring_entry_update(source->entry);
}

void profring_source_destroy(struct profring_source *source)
{
	if (source->entry)
		profring_entry_put(source->entry);
	free_percpu(source->taps);
	free_percpu(source->losses);
	kvfree(rcu_access_pointer(source->filter));
	kfree(source);
}
