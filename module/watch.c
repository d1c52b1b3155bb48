// SPDX-License-Identifier: GPL-2.0
/* Tells the black box of the kernel's faults, and of the names that threads take. */
#include <linux/workqueue.h>

#include "compat.h"
#include "hook.h"
#include "incident.h"
#include "kmsg.h"
#include "comms.h"
#include "watch.h"

#ifdef HAVE_ERROR_DETECTOR_WARN
#include <trace/events/error_report.h>
#endif

/* A report's first line comes before a slow console has had time to let the box be overwritten. */
static void on_console(void *data, const char *line, size_t length)
{
	if (profring_kmsg_is_fault(&line, &length))
		profring_incident_keep("%.*s", (int)length, line);
}

static void on_hang(void *data, struct task_struct *task)
{
	profring_incident_keep("task %s:%d is hung", task->comm, task->pid);
}

static void on_fork(void *data, struct task_struct *parent, struct task_struct *child)
{
	profring_comms_add(child, child->comm, ktime_get_mono_fast_ns());
}

static void on_rename(void *data, struct task_struct *task, const char *comm)
{
	profring_comms_add(task, comm, ktime_get_mono_fast_ns());
}

#ifdef HAVE_ERROR_DETECTOR_WARN
/* Catches a report whose first line is not one that kmsg.c knows. */
static void on_report_end(void *data, enum error_detector detector, unsigned long address)
{
	profring_incident_keep("%s at %pS",
			       detector == ERROR_DETECTOR_WARN ? "WARN" : "a sanitizer's report",
			       (void *)address);
}
#endif

static struct profring_hook hooks[] = {
	{ "console", on_console },
	{ "sched_process_hang", on_hang },
	{ "sched_process_fork", on_fork },
	{ "task_rename", on_rename },
#ifdef HAVE_ERROR_DETECTOR_WARN
	{ "error_report_end", on_report_end },
#endif
	{},
};

static void poll_taint(struct work_struct *work);
static DECLARE_DEFERRABLE_WORK(poller, poll_taint);

/* Older kernels trace only the lines that a console prints, and the taint is a WARN's only sign. */
static void poll_taint(struct work_struct *work)
{
	if (test_taint(TAINT_WARN))
		profring_incident_keep("WARN");
	else
		schedule_delayed_work(&poller, HZ / 10);
}

int profring_watch_init(void)
{
	int err = profring_hooks_attach(hooks);

	/* A box that was made a moment ago has missed the forks since. */
	profring_comms_add_all();
#ifndef HAVE_ERROR_DETECTOR_WARN
	if (!err && !test_taint(TAINT_WARN))
		schedule_delayed_work(&poller, 0);
#endif
	return err;
}

void profring_watch_exit(void)
{
	cancel_delayed_work_sync(&poller);
	profring_hooks_detach(hooks);
}
