// SPDX-License-Identifier: GPL-2.0
/* Targets and CPUs that go, or come back, while a session runs. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "capture/options/system.h"
#include "capture/session/state.h"

#define CPUS "/sys/devices/system/cpu/"
#define CHECK_INTERVAL (100 * NSEC_PER_MSEC)
/* A service that restarts has its cgroup back sooner than this. */
#define CGROUP_PATIENCE NSEC_PER_SEC

static double seconds_in(const struct session *session, u64 time)
{
	return (double)(time - min(time, session->watch.started_at)) / NSEC_PER_SEC;
}

static double milliseconds_since(u64 time)
{
	return (double)(monotonic_now() - time) / NSEC_PER_MSEC;
}

static int reopen_cgroups(struct session *session, bool on __maybe_unused, struct error *err)
{
	int ret = 0;

	vec_for_each(cgroup, &session->plan.cgroups) {
		struct perf_target target = { LANE_SAMPLES, -1, .cgroup_fd = cgroup->fd };

		for (size_t i = 0; cgroup->renewed && !ret && i < session->perf->cpus.len; i++)
			ret = perf_reattach(session->perf, &session->perf->cpus.items[i], &target,
					    session->watch.cgroups_checked_at, err);
	}
	return ret;
}

/* Returns whether @cgroup's path leads to a new cgroup, which its descriptor is then open on. */
static bool check_cgroup(struct session *session, struct planned_cgroup *cgroup, bool last)
{
	u64 now = monotonic_now();
	struct stat ours, there;
	int fd = -1;

	if (!stat(cgroup->path, &there)) {
		if (!fstat(cgroup->fd, &ours) && ours.st_ino == there.st_ino)
			return false;
		fd = open(cgroup->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	}
	if (fd >= 0) {
		dup3(fd, cgroup->fd, O_CLOEXEC);
		close(fd);
		cgroup->gone_at = 0;
		return true;
	}
	cgroup->gone_at = cgroup->gone_at ?: now;
	if (last || now - cgroup->gone_at > CGROUP_PATIENCE)
		warnings_add(session->warnings,
			     "the cgroup %s was removed %.2f s into the recording", cgroup->path,
			     seconds_in(session, cgroup->gone_at));
	return false;
}

/* Each round checks, since the fork and the exec of a service's new process bring on a round. */
static void watch_cgroups(struct session *session, bool last)
{
	u64 now = monotonic_now(),
	    since = max(session->watch.cgroups_checked_at, session->watch.started_at);
	bool renewed = false;
	struct error err;
	int ret;

	session->watch.cgroups_checked_at = since;
	vec_for_each(cgroup, &session->plan.cgroups) {
		cgroup->renewed = check_cgroup(session, cgroup, last);
		renewed |= cgroup->renewed;
	}
	ret = renewed && (session->pause.paused ? reopen_cgroups(session, false, &err) :
						  pause_resume(session, reopen_cgroups, &err));
	vec_for_each(cgroup, &session->plan.cgroups) {
		if (cgroup->renewed && ret)
			warnings_add(session->warnings,
				     "the cgroup %s was made anew, and is no longer recorded: %s",
				     cgroup->path, err.text);
		else if (cgroup->renewed)
			warnings_add(
				session->warnings,
				"the cgroup %s was made anew %.2f s into the recording, which lacks up to %.1f ms of its start",
				cgroup->path, seconds_in(session, now), milliseconds_since(since));
	}
	session->watch.cgroups_checked_at = now;
}

/* 0 while @cpu is offline. */
static u64 cpu_inode(u32 cpu)
{
	struct stat info;
	char path[64];

	snprintf(path, sizeof(path), CPUS "cpu%u/topology", cpu);
	return stat(path, &info) ? 0 : info.st_ino;
}

void watch_open(struct session *session)
{
	struct cpu_mask possible = {};
	struct error ignored;

	system_cpus("possible", &possible, &ignored);
	for (u32 cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (cpu_mask_has(&possible, cpu))
			vec_push(&session->watch.cpus, { cpu, cpu_inode(cpu) });
	}
}

void watch_free(struct watch *watch)
{
	vec_free(&watch->cpus);
	table_free(&watch->gone);
	setuid_free(&watch->setuid);
}

/* The kernel ends a CPU's counters of all threads when it goes offline. A thread's own go on. */
static int attach_lane(struct session *session, struct perf_cpu *cpu, enum lane lane, bool fresh,
		       struct error *err)
{
	bool all = lane == LANE_SAMPLES ? session->watch.all : session->follower.all;
	struct perf_target target = { lane, -1, .machine = true };
	u64 since = max(session->watch.checked_at, session->watch.started_at);
	struct stopped_threads threads = {};
	int ret = perf_reattach(session->perf, cpu, &target, since, err);

	target.machine = false;
	if (all)
		return ret ?: perf_reattach(session->perf, cpu, &target, since, err);
	if (fresh)
		list_counted(session, &threads);
	for (size_t i = 0; !ret && i < threads.len; i++) {
		target.tid = threads.items[i].tid;
		ret = perf_reattach(session->perf, cpu, &target, since, err);
		ret = ret == -ESRCH ? 0 : ret;
	}
	stopped_threads_free(&threads);
	return ret;
}

/* Returns whether @number had lost any counter, or had none. */
static bool attach_cpu(struct session *session, u32 number)
{
	bool chosen = cpu_mask_has(&session->watch.chosen, number) ||
		      !cpu_mask_count(&session->options->cpus);
	struct perf *perf = session->perf;
	struct error err;
	size_t at = 0;
	bool fresh;
	int ret;

	while (at < perf->cpus.len && perf->cpus.items[at].cpu != number)
		at++;
	fresh = at == perf->cpus.len;
	ret = fresh ? perf_add_cpu(perf, number, chosen, &err) : 0;
	for (enum lane lane = 0; !ret && lane < LANES; lane++)
		ret = attach_lane(session, &perf->cpus.items[at], lane, fresh, &err);
	list_polled(session);
	if (ret)
		warnings_add(session->warnings,
			     "CPU %u came online, and is not recorded in full: %s", number,
			     err.text);
	else if (chosen && session->backends.len == 1 && (fresh || session->watch.all))
		warnings_add(
			session->warnings,
			"CPU %u came online, and the recording lacks up to a quarter of a second of it",
			number);
	return fresh || session->follower.all;
}

static void watch_cpus(struct session *session)
{
	struct buffer state = {};
	bool missed = false;

	vec_for_each(cpu, &session->watch.cpus) {
		u64 inode = cpu_inode(cpu->cpu);

		if (!inode && cpu_mask_has(&session->options->cpus, cpu->cpu) && cpu->inode)
			warnings_add(session->warnings, "CPU %u of -C went offline", cpu->cpu);
		/* This read waits until the CPU is all the way up. */
		if (inode && inode != cpu->inode && session->perf &&
		    (read_text(&state, CPUS "cpu%u/online", cpu->cpu) || *state.items == '1'))
			missed |= attach_cpu(session, cpu->cpu);
		cpu->inode = inode;
	}
	if (missed)
		follower_refresh(&session->follower);
	vec_free(&state);
}

/* Returns whether any of @ids is alive. A target that has gone is told of in each file. */
static bool watch_threads(struct session *session, const struct pid_list *ids, bool processes)
{
	bool any = false;

	vec_for_each(id, ids) {
		struct gone_thread *gone = table_find(&session->watch.gone, &(u64){ *id });

		if (!gone && (processes ? process_alive(*id) : thread_alive(*id))) {
			any = true;
			continue;
		}
		gone = table_add(&session->watch.gone, &(u64){ *id });
		gone->time = gone->time ?: monotonic_now();
		warnings_add(session->warnings, "%s %d had exited %.2f s into the recording",
			     processes ? "process" : "thread", *id,
			     seconds_in(session, gone->time));
	}
	return any;
}

/* The processes of -u need not outlive the ones that they start. */
static void watch_user(struct session *session)
{
	struct pid_list pids = {};
	bool any = false;

	follower_list(&session->follower, &pids);
	while (!any && pids.len)
		any = process_alive(pids.items[--pids.len]);
	if (!any)
		warnings_add(
			session->warnings,
			"the processes of -u have all exited, and a later login is not recorded");
	vec_free(&pids);
}

void watch_execs(struct session *session, struct extents *extents)
{
	struct watch *watch = &session->watch;

	if (!session->follower.mappings)
		return;
	setuid_find(&watch->setuid, extents, session->perf->lost_process_records);
	if (session->follower.all)
		setuid_drop_exits(&watch->setuid, extents);
	if (watch->all || !session->plan.counters)
		return;
	vec_for_each(exec, &watch->setuid.found) {
		/* Beside producers' events, the records are of every process. */
		if (session->follower.all &&
		    !table_find(&session->follower.processes.pids, &exec->key))
			continue;
		watch->escaped = true;
		warnings_add(
			session->warnings,
			"the kernel stopped the recording of %s and of what it starts, as it does for a setuid or unreadable program: record as root, with -a or -G",
			exec->name);
	}
}

static void warn_of_survivors(struct session *session)
{
	struct pid_list pids = {};
	struct buffer name = {};

	follower_list(&session->follower, &pids);
	while (pids.len &&
	       (!process_alive(*vec_last(&pids)) || !thread_name(*vec_last(&pids), &name)))
		pids.len--;
	if (pids.len) {
		session->watch.escaped = true;
		warnings_add(
			session->warnings,
			"the recording ended with the command, which left %s (pid %d) running: record that with -p",
			name.items, *vec_last(&pids));
	}
	vec_free(&pids);
	vec_free(&name);
}

void watch_end(struct session *session)
{
	const struct session_options *options = session->options;
	bool named = options_name_threads(options);

	if (session->watch.all || !session->plan.counters || session->rounds.hung ||
	    !(named ? session->watch.all_gone : waiter_ended_by_command(&session->waiter)))
		return;
	if (!session->watch.escaped && perf_never_hit(session->perf, "sched:sched_process_exit"))
		warnings_add(
			session->warnings,
			"sched:sched_process_exit has no records, as this kernel ends a thread's counters before it: use -a, or the module");
	if (!named && !options->no_inherit)
		warn_of_survivors(session);
}

bool session_lost_track(const struct session *session)
{
	return session->watch.escaped;
}

static void detach_tracepoint(void *context, u64 id)
{
	struct session *session = context;
	struct backend *backend = session->backends.items[0];

	vec_for_each(event, &session->plan.events) {
		if (event->desc.source == SOURCE_TRACEPOINT && event->desc.config == id)
			backend->ops->detach(backend, event - session->plan.events.items);
	}
}

void watch_writers(void *context)
{
	struct session *session = context;

	if (!session->rounds.hung)
		probes_leave_written(session->probes, detach_tracepoint, session);
}

void watch_targets(struct session *session, bool last)
{
	const struct session_options *options = session->options;
	struct watch *watch = &session->watch;
	u64 now = monotonic_now();
	bool alive;

	watch_cgroups(session, last);
	watch_writers(session);
	if (!last && now < watch->checked_at + CHECK_INTERVAL)
		return;
	if (!last)
		watch_cpus(session);
	watch->checked_at = now;
	if (options->by_user) {
		watch_user(session);
	} else if (options_name_threads(options)) {
		alive = watch_threads(session, &options->pids, true);
		watch->all_gone = !watch_threads(session, &options->tids, false) && !alive;
	}
}

void watch_libraries(struct session *session, const struct extents *extents)
{
	struct mmap_record mmap;

	if (!probes_have_files(session->probes))
		return;
	vec_for_each(extent, extents) {
		extent_for_each(record, extent) {
			if (record->type == PERF_RECORD_MMAP2 &&
			    mmap_parse(record, record_body_size(record), &mmap))
				probes_see_mapping(session->probes, &mmap);
		}
	}
}
