// SPDX-License-Identifier: GPL-2.0
#include "capture/session/follow.h"

#include <linux/profring_abi.h>
#include <signal.h>
#include <unistd.h>

#include "capture/events/host-pids.h"
#include "capture/options/system.h"

#define LEAST_TO_PRUNE 4096

void follower_list(struct follower *follower, struct pid_list *pids)
{
	pthread_mutex_lock(&follower->lock);
	table_for_each(entry, &follower->processes.pids)
		vec_push(pids, (pid_t)entry->key);
	pthread_mutex_unlock(&follower->lock);
}

static void synthesize_processes(struct follower *follower, const struct synthesizer *synthesizer)
{
	struct pid_list pids = {};

	if (follower->all)
		list_processes(&pids);
	else
		follower_list(follower, &pids);
	vec_for_each(pid, &pids) {
		const char *name = follower->command->name;

		/* Until it is let go, the command is a copy of this program. */
		if (*pid == follower->command->pid && !follower->command->released)
			synthesize_name(synthesizer, *pid, *pid, basename(name));
		else
			synthesize_process(synthesizer, *pid, follower->mappings);
	}
	vec_free(&pids);
}

static void synthesize_all(struct follower *follower, struct synthesizer *synthesizer,
			   struct strings *modules)
{
	/* The processes and the kernel of this boot would give false names to an earlier boot's records. */
	if (follower->options->blackbox == PROFRING_SAVE_PREVIOUS)
		return;
	synthesizer->data = follower->options->data;
	synthesizer->details = !follower->options->no_details;
	synthesizer->cgroups = follower->options->cgroups;
	if (!follower->plan->user_only) {
		if (!synthesize_kernel(synthesizer))
			warnings_add(
				follower->plan->warnings,
				"the kernel hides its addresses, so its functions will have no names: %s",
				kernel_setting("kptr_restrict", 0) > 1 ?
					"run 'sudo sysctl kernel.kptr_restrict=1', and record as root" :
				geteuid() ? "run as root" :
					    "add CAP_SYSLOG");
		synthesize_modules(synthesizer, modules, 0);
		synthesize_bpf_programs(synthesizer);
	}
	if (follower->options->all_cgroups)
		synthesize_cgroups(synthesizer);
	if (follower->sees_outside)
		synthesize_name(synthesizer, 0, 0, "[idle/outside]");
	synthesize_processes(follower, synthesizer);
}

void follower_start(struct follower *follower)
{
	follower->sees_outside = follower->all && in_pid_namespace();
	follower->synthesizer.out = &follower->described;
	synthesize_all(follower, &follower->synthesizer, &follower->modules);
}

void follower_describe(struct follower *follower, struct synthesizer *synthesizer)
{
	struct strings modules = {};

	synthesize_all(follower, synthesizer, &modules);
	strings_free(&modules);
}

u64 follow_modules(struct follower *follower, u64 time, bool exact)
{
	struct buffer count = {};
	u64 uevents, now = monotonic_now();

	/* Loading a module sends a uevent, and their count is cheaper to read than the list. */
	read_text(&count, "/sys/kernel/uevent_seqnum");
	uevents = strtoull(count.items, NULL, 10);
	vec_free(&count);
	follower->synthesizer.time = time = exact ? time : max(time, follower->listed_at);
	if (uevents != follower->uevents && !follower->plan->user_only) {
		synthesize_modules(&follower->synthesizer, &follower->modules, exact ? 0 : now);
		follower->listed_at = now;
	}
	follower->uevents = uevents;
	return time;
}

static void forget_exited(struct follower *follower)
{
	struct pid_set alive = {};

	table_for_each(entry, &follower->processes.pids) {
		if (!kill((pid_t)entry->key, 0) || errno != ESRCH)
			pid_set_add(&alive, (pid_t)entry->key);
	}
	table_free(&follower->processes.pids);
	follower->processes = alive;
	follower->processes_at_pruning = alive.pids.len;
}

static void follow_forks(struct follower *follower, const struct extent *extent)
{
	struct task_record task;

	extent_for_each(record, extent) {
		if (record->type != PERF_RECORD_FORK ||
		    !task_parse(record, record_body_size(record), &task))
			continue;
		pid_set_add(&follower->processes, (pid_t)task.pid);
		probes_follow_fork(follower->probes, &task);
	}
}

/* All processes outside our pid namespace have the id 0, so each would rename and remap the others. */
static void drop_outsiders(struct follower *follower, struct extents *extents)
{
	follower->spare.len = 0;
	vec_for_each(extent, extents) {
		extent_for_each(record, extent) {
			/* Apart from KSYMBOL, these records begin with their pid. */
			if (!tells_of_processes(record) || record->type == PERF_RECORD_KSYMBOL ||
			    *(const unaligned_u32 *)record->body)
				extents_add(&follower->spare, record, record->size);
		}
	}
	extents_swap(extents, &follower->spare);
}

void follow_processes(struct follower *follower, struct extents *extents, u64 lost)
{
	if (follower->sees_outside)
		drop_outsiders(follower, extents);
	pthread_mutex_lock(&follower->lock);
	for (size_t i = 0; !follower->all && i < extents->len; i++)
		follow_forks(follower, &extents->items[i]);
	if (follower->processes.pids.len > 2 * follower->processes_at_pruning + LEAST_TO_PRUNE)
		forget_exited(follower);
	pthread_mutex_unlock(&follower->lock);

	if (lost == follower->lost_records)
		return;
	follower->lost_records = lost;
	warnings_add(
		follower->plan->warnings,
		"records of processes were lost while the reader was held up, so those that have exited since may lack names");
	follower_refresh(follower);
}

void follower_refresh(struct follower *follower)
{
	follower->synthesizer.time = monotonic_now();
	synthesize_processes(follower, &follower->synthesizer);
}

void follower_free(struct follower *follower)
{
	table_free(&follower->processes.pids);
	strings_free(&follower->modules);
	vec_free(&follower->described);
	vec_free(&follower->spare);
}
