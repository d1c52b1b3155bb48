/* SPDX-License-Identifier: GPL-2.0 */
/*
 * profring for producers: write events from any context, NMI included, and let the reader know
 * exactly what was lost.  Documentation/driver.md is the tutorial.
 */
#ifndef _LINUX_PROFRING_H
#define _LINUX_PROFRING_H

#include <linux/bug.h>
#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/percpu.h>
#include <linux/preempt.h>
#include <linux/profring_cursor.h>
#include <linux/profring_fields.h>
#include <linux/profring_link.h>
#include <linux/string.h>

struct profring_entry;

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
	const struct profring_ops *ops; /* NULL while off */
	struct profring_cursor __percpu *cursors; /* these two as in struct profring_site */
	u64 tag;
	struct profring_entry *entry;
	bool offered; /* by PROFRING_MODULE() */
};

/**
 * struct profring_handle - an iterator over the payload of one record
 * @addr: where the next byte goes
 * @size: bytes left in the reservation, which is in one piece
 * @cursor: for the inline path, the ring
 * @finisher: for any other path, what ends the record; else NULL
 * @end: for the inline path, the position after the record
 */
struct profring_handle {
	void *addr;
	size_t size;
	struct profring_cursor *cursor;
	const struct profring_ops *const *finisher;
	u64 end;
};

/* With -DPROFRING_DISABLE every call is still checked, and then found to be dead code. */
#ifdef PROFRING_DISABLE
#define __PROFRING_BUILT false
#else
#define __PROFRING_BUILT true
#endif

/**
 * PROFRING_MODULE - offer all of this module's events, whenever profring.ko is loaded
 *
 * Put it in one file.  The events exist from before the module's init until after its exit, and
 * the module does not depend on profring.ko.
 */
#define PROFRING_MODULE() __PROFRING_DESCRIBE(PROFRING_DESCRIBES_MODULE, NULL)

#define __PROFRING_DEFINE(var, event_name, event_fields)                               \
	struct profring_event var __maybe_unused = {                                   \
		.name = __builtin_choose_expr(__PROFRING_BUILT, event_name, NULL),     \
		.fields = __builtin_choose_expr(__PROFRING_BUILT, event_fields, NULL), \
	};                                                                             \
	__PROFRING_DESCRIBE(PROFRING_DESCRIBES_EVENT, &var)

/**
 * DEFINE_PROFRING_EVENT - define an event of untyped bytes
 * @var: the variable; put "static" in front to keep it to one file
 * @event_name: "system:event"
 */
#define DEFINE_PROFRING_EVENT(var, event_name) __PROFRING_DEFINE(var, event_name, NULL)

int __profring_event_register(struct profring_event *event, u32 layout);
void __profring_event_unregister(struct profring_event *event, u32 layout);

/**
 * profring_event_register - offer an event to readers, without PROFRING_MODULE()
 * @event: the event
 *
 * This is for events that are made at run time.  It makes the module depend on profring.ko.
 *
 * Context: may sleep.
 * Return: 0, -EINVAL for a bad name, -EEXIST if the name is taken, -ENOSPC or -ENOMEM.
 */
static __always_inline int profring_event_register(struct profring_event *event)
{
	__PROFRING_DESCRIBE(PROFRING_DESCRIBES_LAYOUT, NULL);
	return __PROFRING_BUILT ? __profring_event_register(event, PROFRING_LAYOUT_VERSION) : 0;
}

/**
 * profring_event_unregister - withdraw an event, even while it is being read
 * @event: the event; nothing happens if it is not registered
 *
 * Writers that come later get -ENOENT.  What was written stays readable.
 *
 * Context: may sleep.
 */
static __always_inline void profring_event_unregister(struct profring_event *event)
{
	if (__PROFRING_BUILT)
		__profring_event_unregister(event, PROFRING_LAYOUT_VERSION);
}

/**
 * profring_enabled - whether a session or the black box records an event
 * @event: the event
 *
 * A comparison and a branch.  Documentation/ring.md says why this is not a static branch.
 */
static __always_inline bool profring_enabled(struct profring_event *event)
{
	if (!__PROFRING_BUILT)
		return false;
	/* As READ_ONCE(), but the compiler may compare in memory, which saves an instruction. */
	asm volatile("" : "+m"(event->ops));
	/* A stale answer is harmless: the write path loads the pointer again. */
	return unlikely(data_race(event->ops));
}

/**
 * profring_trigger - make each flight recorder that has an event take a snapshot
 * @event: the event
 *
 * From this call on, nothing is overwritten until the reader has saved it.
 *
 * Context: any.
 */
static __always_inline void profring_trigger(struct profring_event *event)
{
	const struct profring_ops *ops;

	if (!profring_enabled(event))
		return;
	preempt_disable_notrace();
	ops = READ_ONCE(event->ops);
	if (ops)
		ops->trigger(event);
	preempt_enable_notrace();
}

/*
 * The inline path, for an event that one session takes as dense records.  Points the handle at
 * @size bytes of payload; or returns false, with any ring that it has entered in handle->cursor.
 * Preemption is off from here on, which is the read side of the grace periods that end a session
 * and let profring.ko go.
 */
static __always_inline bool __profring_claim(struct profring_handle *handle,
					     struct profring_event *event,
					     const struct profring_site *site, bool has_site,
					     size_t size, unsigned long ip)
{
	struct profring_cursor __percpu *const *shared =
		has_site ? &site->cursors : &event->cursors;
	struct profring_cursor __percpu *cursors;
	struct profring_cursor *cursor;
	void *record;
	u64 time;

	*handle = (struct profring_handle){};
	preempt_disable_notrace();
	/* Pairs with update_writers() and update_site(), which find the tag already set. */
	cursors = smp_load_acquire(shared);
	if (unlikely(!cursors || size > PROFRING_MAX_PAYLOAD - PROFRING_FIELDS_OFFSET))
		return false;
	cursor = raw_cpu_ptr(cursors);
	if (!profring_cursor_try_enter(cursor))
		return false;
	handle->cursor = cursor;
	if (!profring_cursor_claim(cursor, profring_dense_length(size, !has_site), &record,
				   &handle->end, &time))
		return false;
	handle->addr = profring_dense_fill(record,
					   profring_dense_ids(current->tgid, current->pid) |
						   (has_site ? site->tag : event->tag),
					   time, size, !has_site, ip);
	return true;
}

/* A ring that was entered has to be left, even if the event has been turned off since. */
static __always_inline const struct profring_ops *__profring_ops(const struct profring_call *call)
{
	return call->cursor ? call->cursor->ops : READ_ONCE(call->event->ops);
}

/* One copy for each file keeps this, and its stack frame, out of the call sites. */
static noinline notrace __maybe_unused struct profring_opened
__profring_open_slowly(struct profring_event *event, const struct profring_site *site, size_t size,
		       unsigned long ip, struct profring_cursor *entered)
{
	const struct profring_call call = { event, site, size, ip, _RET_IP_, entered };
	const struct profring_ops *ops = __profring_ops(&call);

	return ops ? ops->open(&call) : profring_not_opened(-ENOENT);
}

/* With @typed, @event must be known at link time. */
static __always_inline int __profring_open(struct profring_handle *handle,
					   struct profring_event *event, size_t size, bool typed)
{
	bool has_site = typed && __builtin_constant_p(size);
	const struct profring_site *site = has_site ? __profring_site(event, NULL, size) : NULL;
	unsigned long ip = has_site ? 0 : _THIS_IP_;
	struct profring_opened opened;

	if (likely(__profring_claim(handle, event, site, has_site, size, ip)))
		return 0;
	opened = __profring_open_slowly(event, site, size, ip, handle->cursor);
	if (!opened.finisher) {
		preempt_enable_notrace();
		return PTR_ERR(opened.addr) ?: -ENOENT;
	}
	*handle = (struct profring_handle){ .addr = opened.addr, .finisher = opened.finisher };
	return 0;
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
	int err;

	if (!profring_enabled(event))
		return -ENOENT;
	err = __profring_open(handle, event, size, false);
	handle->size = size;
	return err;
}

static noinline __maybe_unused void __profring_overrun(void)
{
	WARN_ONCE(true, "profring: copy past the reservation\n");
}

/* Steps over @size bytes of the payload, and gives their address in *@to. */
static __always_inline bool __profring_advance(struct profring_handle *handle, size_t size,
					       void **to)
{
	if (!__PROFRING_BUILT)
		return false;
	if (unlikely(size > handle->size)) {
		__profring_overrun();
		return false;
	}
	*to = handle->addr;
	handle->addr += size;
	handle->size -= size;
	return true;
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
	void *to;

	if (__profring_advance(handle, size, &to))
		memcpy(to, buf, size);
}

/**
 * profring_output_skip - append zeros to the payload
 * @handle: from profring_output_begin()
 * @size: how many; limited as in profring_output_copy()
 */
static __always_inline void profring_output_skip(struct profring_handle *handle, size_t size)
{
	void *to;

	if (__profring_advance(handle, size, &to))
		memset(to, 0, size);
}

/**
 * profring_output_end - finish a record, with zeros for what was not written
 * @handle: from profring_output_begin() or profring_reserve()
 *
 * Return: 0, unless a filter or several sessions had to see the payload first.  Then it is 0 if any
 * session took the record, or else -ENOSPC if any lost it, or else -ENOENT.
 */
static __always_inline int profring_output_end(struct profring_handle *handle)
{
	int err = 0;

	if (!__PROFRING_BUILT)
		return 0;
	if (unlikely(handle->size))
		memset(handle->addr, 0, handle->size);
	if (likely(!handle->finisher))
		profring_cursor_commit(handle->cursor, handle->end);
	else
		err = (*handle->finisher)->finish(handle->finisher);
	preempt_enable_notrace();
	return err;
}

/* Reserves @size bytes of fields at handle->addr, and clears the first @fixed. */
static __always_inline int __profring_open_typed(struct profring_handle *handle,
						 struct profring_event *event, size_t fixed,
						 size_t size)
{
	int err = __profring_open(handle, event, size, true);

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
	__PROFRING_DEFINE(var, event_name, __profring_fields_##var)

/**
 * PROFRING_EVENT - declare and define a typed event for one file
 * @var: the variable
 * @event_name: "system:event"
 * @...: as for DECLARE_PROFRING_TYPED_EVENT()
 */
#define PROFRING_EVENT(var, event_name, ...)                    \
	__PROFRING_DECLARE(var, __PROFRING_NONE, ##__VA_ARGS__) \
	static DEFINE_PROFRING_TYPED_EVENT(var, event_name)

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

#include <linux/profring_printk.h>

#endif /* _LINUX_PROFRING_H */
