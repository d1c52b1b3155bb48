/* SPDX-License-Identifier: GPL-2.0 */
/*
 * profring for producers: write events from any context, NMI included, and let the reader know
 * exactly what was lost.  Documentation/driver.md is the tutorial.
 */
#ifndef _LINUX_PROFRING_H
#define _LINUX_PROFRING_H

#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/percpu.h>
#include <linux/preempt.h>
#include <linux/profring_cursor.h>
#include <linux/profring_fields.h>
#include <linux/string.h>

struct profring_entry;
struct profring_stage;

/**
 * struct profring_event - one kind of record
 * @name: "system:event", of letters, digits and '_'; an untyped event's may have '-' and '.' too
 * @fields: what a typed event holds, or NULL
 *
 * The other members are profring's, and start as zero.
 */
struct profring_event {
	const char *name;
	const struct profring_field *fields;
	/* private: */
	struct profring_stream __percpu *streams; /* NULL while off */
	struct profring_entry *entry;
};

/**
 * struct profring_handle - an iterator over the payload of one record
 * @page: the ring page to step to when @size runs out
 * @addr: where the next byte goes
 * @size: bytes left in this page, or in the reservation if that ends first
 * @rest: bytes of the reservation beyond this page
 * @cursor: the ring
 * @stage: where the payload waits for a filter's verdict, or NULL
 */
struct profring_handle {
	unsigned long page;
	void *addr;
	size_t size;
	size_t rest;
	struct profring_cursor *cursor;
	struct profring_stage *stage;
};

/**
 * DEFINE_PROFRING_EVENT - define an event of untyped bytes
 * @var: the variable; put "static" in front to keep it to one file
 * @event_name: "system:event"
 */
#define DEFINE_PROFRING_EVENT(var, event_name) struct profring_event var = { .name = event_name }

/**
 * profring_event_register - offer an event to readers
 * @event: the event
 *
 * Context: may sleep.
 * Return: 0, -EINVAL for a bad name, -EEXIST if the name is taken, -ENOSPC or -ENOMEM.
 */
int profring_event_register(struct profring_event *event);

/**
 * profring_event_unregister - withdraw an event, even while it is being read
 * @event: the event; nothing happens if it is not registered
 *
 * Writers that come later get -ENOENT.  What was written stays readable.
 *
 * Context: may sleep.
 */
void profring_event_unregister(struct profring_event *event);

/**
 * profring_trigger - make the flight recorder that has an event take a snapshot
 * @event: the event
 *
 * From this call on, nothing is overwritten until the reader has saved it.
 *
 * Context: any.
 */
void profring_trigger(struct profring_event *event);

/**
 * profring_enabled - whether a session records an event
 * @event: the event
 *
 * A comparison and a branch.  Documentation/ring.md says why this is not a static branch.
 */
static __always_inline bool profring_enabled(struct profring_event *event)
{
	/* As READ_ONCE(), but the compiler may compare in memory, which saves an instruction. */
	asm volatile("" : "+m"(event->streams));
	/* A stale answer is harmless: the write path loads the pointer again. */
	return unlikely(data_race(event->streams));
}

/* What the inline paths need; not for producers to use. */
int __profring_begin(struct profring_handle *handle, struct profring_stream *stream, size_t size,
		     unsigned long ip);
int __profring_reserve(struct profring_handle *handle, struct profring_stream *stream, size_t size,
		       unsigned long ip);
void __profring_step(struct profring_handle *handle, const void *buf, size_t size);
int __profring_finish(struct profring_handle *handle);

/* The inline path: points the handle at @size bytes of payload, or returns false. */
static __always_inline bool __profring_claim(struct profring_handle *handle,
					     const struct profring_stream *stream, size_t size,
					     bool typed)
{
	struct profring_cursor *cursor = stream->cursor;
	struct profring_raw_sample *record;

	if (unlikely(!profring_cursor_claim(stream, size, &record)))
		return false;
	record->sample.ip = _THIS_IP_;
	*handle = (struct profring_handle){ .addr = record->data, .size = size, .cursor = cursor };
	if (typed) {
		struct profring_common *common = handle->addr;

		*common = (struct profring_common){ stream->type, record->sample.tid };
		handle->addr = common + 1;
		handle->size = 0;
	}
	return true;
}

/*
 * Here and below, the out-of-line call gets a copy of the handle: one whose address escaped could
 * not live in registers.
 */
static __always_inline int __profring_open_slowly(struct profring_handle *handle,
						  struct profring_stream *stream, size_t size,
						  bool typed)
{
	struct profring_handle slow;
	int err = (typed ? __profring_reserve : __profring_begin)(&slow, stream, size, _THIS_IP_);

	*handle = slow;
	return err;
}

static __always_inline int __profring_open(struct profring_handle *handle,
					   struct profring_event *event, size_t size, bool typed)
{
	struct profring_stream __percpu *streams;
	int err = -ENOENT;

	/* Also the read side of the grace period that ends a session. */
	preempt_disable_notrace();
	streams = READ_ONCE(event->streams);
	if (likely(streams)) {
		struct profring_stream *stream = raw_cpu_ptr(streams);

		if (likely(__profring_claim(handle, stream, size, typed)))
			return 0;
		err = __profring_open_slowly(handle, stream, size, typed);
		if (!err)
			return 0;
	}
	preempt_enable_notrace();
	return err;
}

/**
 * profring_output_begin - reserve a record of an untyped event
 * @handle: set to the start of the payload
 * @event: the event
 * @size: bytes of payload
 *
 * After a success preemption is off until profring_output_end(), which must follow.  Records
 * begun in between must end first.
 *
 * Context: any.
 * Return: 0; -ENOENT if nobody records the event on this CPU; -ENOSPC if the ring has no room,
 * which the reader learns as a loss; -E2BIG, not a loss, if @size is over PROFRING_MAX_PAYLOAD.
 */
static __always_inline int profring_output_begin(struct profring_handle *handle,
						 struct profring_event *event, size_t size)
{
	if (!profring_enabled(event))
		return -ENOENT;
	return __profring_open(handle, event, size, false);
}

static __always_inline void __profring_cross(struct profring_handle *handle, const void *buf,
					     size_t size)
{
	struct profring_handle slow = *handle;

	__profring_step(&slow, buf, size);
	*handle = slow;
}

/**
 * profring_output_copy - append bytes to the payload
 * @handle: from profring_output_begin()
 * @buf: the bytes
 * @size: how many.  If that is more than is left of the reservation, nothing is written and the
 *	kernel warns once.
 */
static __always_inline void profring_output_copy(struct profring_handle *handle, const void *buf,
						 size_t size)
{
	if (likely(size <= handle->size)) {
		void *to = handle->addr;

		handle->addr += size;
		handle->size -= size;
		memcpy(to, buf, size);
	} else {
		__profring_cross(handle, buf, size);
	}
}

/**
 * profring_output_skip - append zeros to the payload
 * @handle: from profring_output_begin()
 * @size: how many; limited as in profring_output_copy()
 */
static __always_inline void profring_output_skip(struct profring_handle *handle, size_t size)
{
	__profring_cross(handle, NULL, size);
}

/**
 * profring_output_end - finish a record, with zeros for what was not written
 * @handle: from profring_output_begin() or profring_reserve()
 *
 * Return: 0, unless a filter had to see a typed event's fields first: then -ENOENT if it rejected
 * them, and -ENOSPC if the record was lost.
 */
static __always_inline int profring_output_end(struct profring_handle *handle)
{
	int err = 0;

	if (likely(!(handle->size | handle->rest | (unsigned long)handle->stage))) {
		profring_cursor_leave(handle->cursor);
	} else {
		struct profring_handle slow = *handle;

		err = __profring_finish(&slow);
	}
	preempt_enable_notrace();
	return err;
}

/* Reserves @size bytes of fields in one piece at handle->addr, and clears the first @fixed. */
static __always_inline int __profring_open_typed(struct profring_handle *handle,
						 struct profring_event *event, size_t fixed,
						 size_t size)
{
	int err = __profring_open(handle, event, sizeof(struct profring_common) + size, true);

	if (!err)
		memset(handle->addr, 0, fixed);
	return err;
}

/**
 * DECLARE_PROFRING_TYPED_EVENT - declare a typed event in a header
 * @var: the variable
 * @...: up to 24 fields: PROFRING_INT() and its kin
 *
 * Also declares struct @var_fields, which profring_reserve() points to.
 */
#define DECLARE_PROFRING_TYPED_EVENT(var, ...) \
	__PROFRING_DECLARE(var, __PROFRING_NONE, ##__VA_ARGS__) extern struct profring_event var

/**
 * DEFINE_PROFRING_TYPED_EVENT - define, in one file, an event that a header has declared
 * @var: the variable
 * @event_name: "system:event"
 */
#define DEFINE_PROFRING_TYPED_EVENT(var, event_name) \
	struct profring_event var = { .name = event_name, .fields = __profring_fields_##var }

/**
 * PROFRING_EVENT - declare and define a typed event for one file
 * @var: the variable
 * @event_name: "system:event"
 * @...: as for DECLARE_PROFRING_TYPED_EVENT()
 */
#define PROFRING_EVENT(var, event_name, ...)                    \
	__PROFRING_DECLARE(var, __PROFRING_NONE, ##__VA_ARGS__) \
	static struct profring_event var = { .name = event_name, .fields = __profring_fields_##var }

/**
 * profring_emit - write one record of a typed event
 * @var: the event's variable
 * @...: a value for each field, evaluated only while the event is on
 *
 * Context: any.
 * Return: as profring_output_begin(); -ENOENT also if the reader's filter rejects the record.
 */
#define profring_emit(var, ...) \
	__profring_result(      \
		profring_enabled(&(var)) ? __profring_emit_##var(&(var), ##__VA_ARGS__) : -ENOENT)

/**
 * profring_reserve - reserve a record of a typed event, to be filled in place
 * @handle: for the profring_output_end() that must follow a success
 * @var: the event's variable
 *
 * Strings and byte arrays stay empty: they need profring_emit().
 *
 * Context: any.
 * Return: a zeroed struct @var_fields in the ring, or NULL if the event is off or was lost.
 */
#define profring_reserve(handle, var) \
	(profring_enabled(&(var)) ? __profring_reserve_##var(&(var), handle) : NULL)

/* Lets a caller ignore the result of a conditional expression without a warning. */
static __always_inline int __profring_result(int err)
{
	return err;
}

/* clang-format off */
#define __PROFRING_DECLARE(var, ...)								\
	struct var##_fields {									\
		__profring_each(__profring_member, __VA_ARGS__)					\
	};											\
	static const struct profring_field __profring_fields_##var[] __maybe_unused = {		\
		__profring_each(__profring_description, __VA_ARGS__) {}				\
	};											\
	static __always_inline __maybe_unused struct var##_fields *				\
	__profring_reserve_##var(struct profring_event *event, struct profring_handle *handle)	\
	{											\
		size_t size = sizeof(struct var##_fields);					\
												\
		return __profring_open_typed(handle, event, size, size) ? NULL : handle->addr;	\
	}											\
	static __always_inline __maybe_unused int						\
	__profring_emit_##var(struct profring_event *event					\
			      __profring_each(__profring_parameters, __VA_ARGS__))		\
	{											\
		struct var##_fields *__fields;							\
		struct profring_handle handle;							\
		size_t __size = sizeof(*__fields);						\
		__profring_each(__profring_measure, __VA_ARGS__)				\
		int err = __profring_open_typed(&handle, event, sizeof(*__fields), __size);	\
												\
		if (!err) {									\
			__fields = handle.addr;							\
			__profring_each(__profring_fill, __VA_ARGS__)				\
			err = profring_output_end(&handle);					\
		}										\
		return err;									\
	}
/* clang-format on */

#endif /* _LINUX_PROFRING_H */
