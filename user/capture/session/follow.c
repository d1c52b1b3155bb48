// SPDX-License-Identifier: GPL-2.0
/* Keeping a session able to say what is running, at its start and at any time after. */
#include "capture/session/state.h"

#include <signal.h>

#include "capture/options/system.h"

#define LEAST_TO_PRUNE 4096

void list_followed(struct session *session, struct pid_list *pids)
{
	pthread_mutex_lock(&session->processes_lock);
	table_for_each(entry, &session->processes.pids)
		vec_push(pids, (pid_t)entry->key);
	pthread_mutex_unlock(&session->processes_lock);
}

static void synthesize_processes(struct session *session, const struct synthesizer *synthesizer)
{
	struct pid_list pids = {};

	if (session->watches_all)
		list_processes(&pids);
	else
		list_followed(session, &pids);
	vec_for_each(pid, &pids) {
		const char *name = session->command.name;

		/* Until it is let go, the command is a copy of this program. */
		if (*pid == session->command.pid && !session->command.released)
			synthesize_name(synthesizer, *pid, *pid, basename(name));
		else
			synthesize_process(synthesizer, *pid, session->mappings);
	}
	vec_free(&pids);
}

static void synthesize_all(struct session *session, struct synthesizer *synthesizer,
			   struct strings *modules)
{
	synthesizer->data = session->options->aim.data;
	synthesizer->details = !session->options->aim.no_details;
	if (!session->plan.user_only) {
		if (!synthesize_kernel(synthesizer))
			warnings_add(
				session->warnings,
				"the kernel hides its addresses, so its functions will have no names: run as root, or run 'sudo sysctl kernel.kptr_restrict=0'");
		synthesize_modules(synthesizer, modules);
		synthesize_bpf_programs(synthesizer);
	}
	if (session->options->aim.all_cgroups)
		synthesize_cgroups(synthesizer);
	synthesize_processes(session, synthesizer);
}

void synthesize_running(struct session *session, u64 time)
{
	session->synthesizer.time = time;
	strings_free(&session->modules);
	session->modules = (struct strings){};
	synthesize_all(session, &session->synthesizer, &session->modules);
}

void session_synthesize(struct session *session, struct synthesizer *synthesizer)
{
	struct strings modules = {};

	synthesize_all(session, synthesizer, &modules);
	strings_free(&modules);
}

void follow_modules(struct session *session)
{
	struct buffer count = {};
	u64 uevents;

	/* Loading a module sends a uevent, and their count is cheaper to read than the list. */
	read_text(&count, "/sys/kernel/uevent_seqnum");
	uevents = strtoull(count.items, NULL, 10);
	vec_free(&count);
	session->synthesizer.time = session->settled;
	if (uevents != session->uevents && !session->plan.user_only)
		synthesize_modules(&session->synthesizer, &session->modules);
	session->uevents = uevents;
}

static void forget_exited(struct session *session)
{
	struct pid_set alive = {};

	table_for_each(entry, &session->processes.pids) {
		if (!kill((pid_t)entry->key, 0) || errno != ESRCH)
			pid_set_add(&alive, (pid_t)entry->key);
	}
	table_free(&session->processes.pids);
	session->processes = alive;
	session->processes_at_pruning = alive.pids.len;
}

static void follow_forks(struct session *session, const struct extent *extent)
{
	struct task_record task;

	extent_for_each(record, extent)
	{
		if (record->type == PERF_RECORD_FORK &&
		    task_parse(record, record_body_size(record), &task))
			pid_set_add(&session->processes, (pid_t)task.pid);
	}
}

void follow_processes(struct session *session, const struct extents *extents)
{
	pthread_mutex_lock(&session->processes_lock);
	for (size_t i = 0; !session->watches_all && i < extents->len; i++)
		follow_forks(session, &extents->items[i]);
	if (session->processes.pids.len > 2 * session->processes_at_pruning + LEAST_TO_PRUNE)
		forget_exited(session);
	pthread_mutex_unlock(&session->processes_lock);

	if (session->perf->lost_process_records == session->lost_process_records)
		return;
	session->lost_process_records = session->perf->lost_process_records;
	warnings_add(
		session->warnings,
		"records of processes were lost while the reader was held up, so those that have exited since may lack names");
	session->synthesizer.time = monotonic_now();
	synthesize_processes(session, &session->synthesizer);
}
