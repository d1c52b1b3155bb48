// SPDX-License-Identifier: GPL-2.0
/* A source's life, from the reader's request to the end of its session. */
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "counter.h"
#include "filter.h"
#include "output.h"
#include "registry.h"
#include "sample.h"
#include "source.h"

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

static int choose_producer(struct profring_source *source, u32 type)
{
	struct profring_entry *entry;

	if (!(source->attr.sample_type & PERF_SAMPLE_RAW))
		return -EINVAL;
	entry = profring_registry_claim(type);
	if (IS_ERR(entry))
		return PTR_ERR(entry);
	source->entry = entry;
	return 0;
}

static int set_filter(struct profring_source *source, const struct profring_add_event *request)
{
	struct profring_test *tests;

	if (!request->nr_tests)
		return 0;
	if (source->entry ? !source->entry->format : source->attr.type != PERF_TYPE_TRACEPOINT)
		return -EINVAL;
	tests = profring_filter_from_user(u64_to_user_ptr(request->filter), request->nr_tests);
	if (IS_ERR(tests))
		return PTR_ERR(tests);
	source->tests = tests;
	return 0;
}

static int configure(struct profring_source *source, const struct profring_add_event *request)
{
	struct perf_event_attr asked = {};
	int err;

	if (request->flags & ~PROFRING_ADD_THROTTLE)
		return -E2BIG;
	source->throttle_records = request->flags & PROFRING_ADD_THROTTLE;
	err = attr_from_user(&asked, u64_to_user_ptr(request->attr));
	if (err)
		return err;
	err = profring_sample_check(&source->attr, &asked);
	if (err)
		return err;
	if (request->producer)
		err = choose_producer(source, request->producer);
	else
		err = profring_counter_check(&source->attr, &asked);
	return err ?: set_filter(source, request);
}

static int create_taps(struct profring_source *source, u64 id)
{
	unsigned int cpu;

	source->taps = alloc_percpu_gfp(struct profring_tap, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!source->taps)
		return -ENOMEM;
	for_each_possible_cpu(cpu)
		*per_cpu_ptr(source->taps, cpu) = (struct profring_tap){
			.stream = { .id = id, .cpu = cpu },
			.source = source,
			.gaps = { { .id = id }, { .id = id } },
			.overwritten.id = id,
		};
	return 0;
}

struct profring_source *profring_source_create(struct profring_session *session,
					       const struct profring_add_event *request, u64 id)
{
	struct profring_source *source = kzalloc(sizeof(*source), GFP_KERNEL_ACCOUNT);
	int err;

	if (!source)
		return ERR_PTR(-ENOMEM);
	source->session = session;
	xa_init_flags(&source->threads, XA_FLAGS_ALLOC | XA_FLAGS_ACCOUNT);
	err = configure(source, request) ?: create_taps(source, id);
	if (!err)
		return source;
	if (source->entry)
		profring_registry_release(source->entry);
	profring_source_destroy(source);
	return ERR_PTR(err);
}

/* Leads the source's records on one CPU into that CPU's ring. */
int profring_source_connect(struct profring_source *source, struct profring_ring *ring)
{
	int err = profring_sample_prepare(ring, source);

	per_cpu_ptr(source->taps, ring->cpu)->stream.cursor = &ring->cursor;
	return err || !source->entry ? err : profring_output_prepare(ring, source);
}

/* A counter needs no start: it looks at the session's state. */
void profring_source_start(struct profring_source *source)
{
	if (source->entry)
		profring_registry_enable(source->entry, &source->taps->stream);
}

/* Writers may be under way until a grace period has passed. */
void profring_source_stop(struct profring_source *source)
{
	if (source->entry)
		profring_registry_release(source->entry);
	else
		profring_counter_release(source);
	source->entry = NULL;
}

void profring_source_destroy(struct profring_source *source)
{
	free_percpu(source->taps);
	kvfree(source->tests);
	kfree(source);
}
