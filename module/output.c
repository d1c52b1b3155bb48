// SPDX-License-Identifier: GPL-2.0
/* The out-of-line half of <linux/profring.h>.  Every caller has preemption off. */
#include <linux/rculist.h>

#include "loss.h"
#include "output.h"
#include "registry.h"
#include "sample.h"
#include "session.h"
#include "stage.h"
#include "writer.h"

/* What all sessions' copies of a record have in common, but for the payload. */
struct record {
	const struct profring_site_info *site;
	unsigned long ip;
	unsigned long caller;
	size_t size;
};

/* Returns NULL if the source records nothing on this CPU. */
static struct profring_tap *find_tap(const struct profring_source *source)
{
	struct profring_tap *tap = raw_cpu_ptr(source->taps);

	return READ_ONCE(tap->cursor) && !READ_ONCE(source->off) ? tap : NULL;
}

/* Unlike its struct pid, a task's own two numbers stay valid once it has been reaped. */
static __always_inline u64 current_ids(const struct profring_source *source)
{
	struct pid_namespace *namespace = source->session->pid_ns;

	if (likely(namespace == &init_pid_ns))
		return profring_dense_ids(current->tgid, current->pid);
	return profring_dense_ids(task_tgid_nr_ns(current, namespace),
				  task_pid_nr_ns(current, namespace));
}

static __always_inline void *begin_dense(struct profring_tap *tap, const struct record *record)
{
	bool has_extent = record->site->size == PROFRING_SIZE_VARIES;
	struct profring_dense *dense;
	u64 time;

	dense = profring_writer_begin(tap, profring_dense_length(record->size, has_extent), &time);
	if (!dense)
		return NULL;
	return profring_dense_fill(dense,
				   current_ids(tap->source) | profring_site_tag(record->site), time,
				   record->size, has_extent, record->ip);
}

static void fill_common(struct profring_common *common, const struct profring_source *source)
{
	u32 flags = profring_common_flags(profring_current_context());

	*common =
		(struct profring_common){ source->entry->type | flags << 16, current_ids(source) };
}

static noinline void *begin_sample(struct profring_tap *tap, unsigned long ip, unsigned long caller,
				   size_t size)
{
	struct profring_origin origin = { .ip = ip, .kernel_ip = caller, .period = 1 };

	if (tap->source->tells_context)
		origin.context = profring_current_context();
	return profring_sample_begin(tap, &origin, size);
}

/*
 * Enters the tap's ring, and writes all of a record but its payload.  Returns the place for that,
 * after which the caller must leave the ring; or NULL if the record was lost.
 */
static __always_inline void *begin(struct profring_tap *tap, const struct record *record)
{
	const struct profring_source *source = tap->source;
	size_t before = source->entry->fields ? sizeof(struct profring_common) : 0;
	void *raw;

	if (source->is_dense)
		return begin_dense(tap, record);
	raw = begin_sample(tap, record->ip, record->caller, before + record->size);
	if (!raw)
		return NULL;
	if (before)
		fill_common(raw, source);
	return raw + before;
}

static int write_copy(struct profring_tap *tap, const struct record *record, const void *payload)
{
	void *to = begin(tap, record);

	if (!to)
		return -ENOSPC;
	memcpy(to, payload, record->size);
	profring_cursor_leave(tap->cursor);
	return 0;
}

/* For a record that could not be staged, and so could not be shown to the filter. */
static void lose(struct profring_tap *tap)
{
	profring_cursor_enter(tap->cursor);
	profring_loss_count(tap);
	profring_cursor_leave(tap->cursor);
}

static bool accepts(const struct profring_source *source, struct profring_stage *stage)
{
	if (!rcu_access_pointer(source->filter))
		return true;
	fill_common(&stage->common, source);
	return profring_source_accepts(source, &stage->common, sizeof(stage->common) + stage->size);
}

static int finish_stage(const struct profring_ops *const *finisher)
{
	struct profring_stage *stage = container_of((void *)finisher, struct profring_stage, ops);
	struct record record = { stage->site, stage->ip, _RET_IP_, stage->size };
	struct profring_source *source;
	int result = -ENOENT;

	list_for_each_entry_rcu(source, &stage->entry->sources, in_entry, true) {
		struct profring_tap *tap = find_tap(source);
		int err;

		if (!tap || !accepts(source, stage))
			continue;
		err = write_copy(tap, &record, stage->payload);
		result = result ? err : 0;
	}
	profring_stage_pop(stage);
	return result;
}

static const struct profring_ops stage_ops = { .finish = finish_stage };

static struct profring_opened open_stage(struct profring_entry *entry, const struct record *record)
{
	struct profring_stage *stage = profring_stage_push(record->size);
	struct profring_source *source;
	int err = -ENOENT;

	if (stage) {
		stage->ops = &stage_ops;
		stage->entry = entry;
		stage->site = record->site;
		stage->ip = record->ip;
		stage->size = record->size;
		return (struct profring_opened){ stage->payload, &stage->ops };
	}
	list_for_each_entry_rcu(source, &entry->sources, in_entry, true) {
		struct profring_tap *tap = find_tap(source);

		if (tap) {
			lose(tap);
			err = -ENOSPC;
		}
	}
	return profring_not_opened(err);
}

/* Leaves any ring that the inline path entered.  Returns NULL if the event is off. */
static __always_inline struct profring_source *find_target(const struct profring_call *call,
							   struct profring_entry **entry)
{
	if (unlikely(call->cursor))
		profring_cursor_leave(call->cursor);
	/* Pairs with the stores in registry.c, which come after those of the sites' tags. */
	*entry = smp_load_acquire(&call->event->entry);
	/* Pairs with profring_entry_update(). */
	return *entry ? smp_load_acquire(&(*entry)->target) : NULL;
}

/* The call's site if that has a number in this entry, or else the entry's own. */
static __always_inline const struct profring_site_info *
find_site(const struct profring_call *call, const struct profring_entry *entry)
{
	u64 tag = call->site ? READ_ONCE(call->site->tag) : 0;

	return tag ? profring_site_info(profring_dense_site(tag)) : entry->own_site;
}

static struct profring_opened open_record(const struct profring_call *call)
{
	struct profring_entry *entry;
	struct profring_source *target = find_target(call, &entry);
	struct profring_tap *tap;
	struct record record;
	void *payload;

	if (!target)
		return profring_not_opened(-ENOENT);
	if (call->size > PROFRING_MAX_PAYLOAD - (entry->fields ? PROFRING_FIELDS_OFFSET : 0))
		return profring_not_opened(-E2BIG);
	record = (struct record){ find_site(call, entry), call->site ? call->site->ip : call->ip,
				  call->caller, call->size };
	if (target == PROFRING_STAGED)
		return open_stage(entry, &record);
	tap = raw_cpu_ptr(target->taps);
	if (!READ_ONCE(tap->cursor))
		return profring_not_opened(-ENOENT);
	payload = begin(tap, &record);
	if (!payload)
		return profring_not_opened(-ENOSPC);
	return (struct profring_opened){ payload, &tap->cursor->ops };
}

static int finish_record(const struct profring_ops *const *finisher)
{
	profring_cursor_leave(container_of((void *)finisher, struct profring_cursor, ops));
	return 0;
}

/* Stages the event's one field, the formatted message.  Returns NULL if there is no room. */
static struct profring_stage *stage_message(struct profring_entry *entry,
					    const struct profring_message *message,
					    const struct profring_args *args)
{
	struct profring_stage *stage = profring_stage_push(PROFRING_MAX_MESSAGE + args->size);
	struct profring_text text;
	void *packed;
	u32 length;

	if (!stage)
		return NULL;
	text = (struct profring_text){ stage->payload + sizeof(u32),
				       PROFRING_MAX_MESSAGE - sizeof(u32) };
	packed = stage->payload + PROFRING_MAX_MESSAGE;
	profring_message_pack(message, args, packed);
	profring_message_put(message, &text, packed, args->size, false);
	length = profring_text_end(&text) + 1;
	*(u32 *)stage->payload = length << 16 | (PROFRING_FIELDS_OFFSET + sizeof(u32));
	stage->entry = entry;
	stage->size = sizeof(u32) + length;
	return stage;
}

/* *@stage is made when the first source needs the text. */
static void printk_to(struct profring_tap *tap, struct record record,
		      const struct profring_args *args, struct profring_stage **stage)
{
	const struct profring_source *source = tap->source;
	bool is_dense = source->is_dense;
	void *to;

	if (!is_dense || rcu_access_pointer(source->filter)) {
		*stage = *stage ?: stage_message(source->entry, &record.site->message, args);
		if (!*stage)
			return lose(tap);
		if (!accepts(source, *stage))
			return;
	}
	if (!is_dense) {
		record.size = (*stage)->size;
		write_copy(tap, &record, (*stage)->payload);
		return;
	}
	to = begin_dense(tap, &record);
	if (to) {
		profring_message_pack(&record.site->message, args, to);
		profring_cursor_leave(tap->cursor);
	}
}

static void write_printk(const struct profring_call *call, const u64 *words)
{
	struct profring_stage *stage = NULL;
	struct profring_source *source;
	struct profring_entry *entry;
	struct profring_args args;
	struct record record;

	if (!find_target(call, &entry) || !READ_ONCE(call->site->tag))
		return;
	record = (struct record){ find_site(call, entry), call->site->ip, call->caller };
	args.words = words;
	args.size = record.site->size;
	if (record.site->message.follows_pointers)
		profring_message_measure(&record.site->message, &args);
	record.size = args.size;
	list_for_each_entry_rcu(source, &entry->sources, in_entry, true) {
		struct profring_tap *tap = find_tap(source);

		if (tap)
			printk_to(tap, record, &args, &stage);
	}
	if (stage)
		profring_stage_pop(stage);
}

static void trigger(struct profring_event *event)
{
	/* As in find_target(). */
	struct profring_entry *entry = smp_load_acquire(&event->entry);
	struct profring_source *source;

	if (!entry)
		return;
	list_for_each_entry_rcu(source, &entry->sources, in_entry, true) {
		if (source->session->overwrites && !READ_ONCE(source->off)) {
			atomic_inc(&source->session->holds);
			profring_session_wake(source->session);
		}
	}
}

const struct profring_ops profring_ops = {
	.open = open_record,
	.finish = finish_record,
	.message = write_printk,
	.publish = profring_writer_publish,
	.trigger = trigger,
};
