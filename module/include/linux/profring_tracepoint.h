/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the probe of a direct tracepoint calls.  module/direct/trace/perf.h makes such a probe from
 * each TRACE_EVENT.
 */
#ifndef _LINUX_PROFRING_TRACEPOINT_H
#define _LINUX_PROFRING_TRACEPOINT_H

#include <linux/bitops.h>
#include <linux/profring.h>
#include <linux/threads.h>
#include <linux/trace_events.h>
#include <linux/version.h>

/**
 * struct profring_threads - the threads to which a session narrows its direct tracepoints
 * @cursors: the session's rings
 * @followed: a bit for each thread, by its number in the first pid namespace
 */
struct profring_threads {
	struct profring_cursor __percpu *cursors;
	DECLARE_BITMAP(followed, PID_MAX_LIMIT);
};

/**
 * struct profring_tracepoint - a tracepoint that can write to the rings by itself
 * @descriptor: shows a module's tracepoint to profring.ko
 * @event: the tracepoint's name, and where its records go
 * @threads: stands for event.cursors when the one session wants only some threads
 * @call: the kernel's description of the tracepoint
 * @probe: takes this structure as its data; NULL if the hits come some other way
 * @is_counted: tells whether the tracepoint gives its hits periods; may be NULL
 * @node: in profring.ko's list of tracepoints
 * @is_wanted: a session or the black box has the event
 * @is_probed: @probe is registered
 */
struct profring_tracepoint {
	struct profring_descriptor descriptor;
	struct profring_event event;
	const struct profring_threads *threads;
	struct trace_event_call *call;
	void *probe;
	bool (*is_counted)(void);
	struct hlist_node node;
	bool is_wanted;
	bool is_probed;
};

/*
 * Whether a tracepoint disables preemption around its probes, as it does before Linux 7.  A
 * driver's build has no compile probes, and a wrong answer only misreports whether preemption was
 * off.
 */
#define PROFRING_TRACEPOINTS_HOLD (LINUX_VERSION_CODE >> 16 < 7)

/* Whether a tracepoint's text has a __perf_count().  The compiler works this out. */
static __always_inline bool profring_text_counts(const char *text)
{
	return __builtin_strstr(text, "(__count =");
}

/* @subject is the task that the hit is about, or NULL. */
static __always_inline bool profring_threads_have(const struct profring_threads *threads,
						  const struct task_struct *subject)
{
	return test_bit(current->pid, threads->followed) ||
	       (subject && test_bit(subject->pid, threads->followed));
}

static noinline notrace __maybe_unused struct profring_opened
__profring_ask_for_hit(struct profring_event *event, struct task_struct *subject, size_t size,
		       unsigned long caller, struct profring_cursor *entered, bool is_held)
{
	const struct profring_call call = { .event = event,
					    .size = size,
					    .caller = caller,
					    .cursor = entered,
					    .subject = subject,
					    .is_held = is_held };
	const struct profring_ops *ops = __profring_ops(event, entered);

	return ops ? ops->open(&call) : profring_not_opened(-ENOENT);
}

/* Reserves @size bytes of payload for a hit.  After a success, __profring_close() must follow. */
static __always_inline bool __profring_open_hit(struct profring_handle *handle,
						struct profring_tracepoint *tracepoint,
						struct task_struct *subject, size_t size,
						unsigned long ip, bool is_held)
{
	struct profring_event *event = &tracepoint->event;
	struct profring_cursor __percpu *cursors;
	const struct profring_threads *threads;

	preempt_disable_notrace();
	/* Pairs with update_writers(). */
	cursors = smp_load_acquire(&event->cursors);
	if (!cursors) {
		/* Pairs with update_writers() too. */
		threads = smp_load_acquire(&tracepoint->threads);
		if (threads && !profring_threads_have(threads, subject)) {
			preempt_enable_notrace();
			return false;
		}
		cursors = threads ? threads->cursors : __profring_take_pair(handle, &event->pair);
	}
	return likely(__profring_claim(handle, cursors, &event->tag, size, &ip, 1 + is_held)) ||
	       !__profring_accept(handle, __profring_ask_for_hit(event, subject, size, ip,
								 handle->cursor, is_held));
}

#endif /* _LINUX_PROFRING_TRACEPOINT_H */
