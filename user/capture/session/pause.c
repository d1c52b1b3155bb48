// SPDX-License-Identifier: GPL-2.0
/* When a session's events run: from its start or after -D, and as --control says. */
#include "capture/options/cgroups.h"
#include "capture/options/system.h"
#include "capture/session/state.h"

static void add_process(struct stopped_threads *threads, pid_t pid)
{
	struct pid_list tids = {};

	list_threads(pid, &tids);
	vec_for_each(tid, &tids)
		vec_push(threads, { .pid = pid, .tid = *tid });
	vec_free(&tids);
}

static void add_cgroup(void *context, const struct cgroup *cgroup)
{
	struct stopped_threads *threads = context;
	struct buffer text = {};
	pid_t tid;

	if (read_text(&text, "%s/cgroup.threads", cgroup->folder))
		read_text(&text, "%s/tasks", cgroup->folder);
	for (char *at = text.items; (tid = (pid_t)strtol(at, &at, 10)) || *at == '\n';) {
		if (tid)
			vec_push(threads, { .pid = thread_process(tid), .tid = tid });
		else
			at++;
	}
	vec_free(&text);
}

void list_counted(struct session *session, struct stopped_threads *threads)
{
	const struct session_options *options = session->options;
	struct pid_list pids = {};

	if (options->cgroups) {
		cgroups_walk(session->plan.events.items[0].cgroup_fd, add_cgroup, threads);
	} else if (options->tids.len || (options->pids.len && options->no_inherit)) {
		vec_for_each(pid, &options->pids)
			vec_push(&pids, thread_process(*pid));
		vec_for_each(tid, &options->tids)
			vec_push(threads, { .pid = thread_process(*tid), .tid = *tid });
	} else if (!session->follower.processes.pids.len) {
		list_processes(&pids);
	} else if (options->pids.len || (session->command.released && !options->no_inherit)) {
		follower_list(&session->follower, &pids);
	}
	vec_for_each(pid, &pids)
		add_process(threads, *pid);
	vec_free(&pids);
}

static int start_backends(struct session *session, bool unused __maybe_unused, struct error *err)
{
	int ret = 0;

	vec_for_each(backend, &session->backends)
		ret = ret ?: (*backend)->ops->start(*backend, err);
	return ret;
}

int pause_resume(struct session *session, int (*enable)(struct session *, bool, struct error *),
		 struct error *err)
{
	struct stopped_threads threads = {};
	u64 time;
	int ret;

	if (!session->offcpu)
		return enable(session, true, err);
	list_counted(session, &threads);
	stopped_threads_unwind(&threads, &session->recording);
	time = monotonic_now();
	ret = enable(session, true, err);
	stopped_threads_confirm(&threads);
	offcpu_resume(session->offcpu, &threads, time);
	stopped_threads_free(&threads);
	return ret;
}

int pause_start(struct session *session, struct error *err)
{
	u64 delay = session->options->delay;

	if (!delay)
		return pause_resume(session, start_backends, err);
	session->pause.paused = true;
	session->pause.resume_at = delay == DELAY_FOR_EVER ? 0 : monotonic_now() + delay;
	session_due(session, session->pause.resume_at ?: U64_MAX);
	return session_enable(session, false, err) ?: start_backends(session, false, err);
}

/* A span may begin or end while its event is off, so readers must know of that time. */
static void note_switch(struct session *session, u32 index, bool on)
{
	const struct planned *event = &session->plan.events.items[index];
	struct pause *pause = &session->pause;
	u64 *since;

	while (pause->off_since.len <= index)
		vec_push(&pause->off_since, 0);
	since = &pause->off_since.items[index];
	if (on && *since && event->desc.format.len)
		put_lost(&pause->gaps, event->id, NO_ID,
			 &(struct loss_gap){ 0, *since, monotonic_now() });
	*since = on ? 0 : *since ?: monotonic_now();
}

static void note_switches(struct session *session, bool on)
{
	for (u32 i = 0; i < session->plan.events.len; i++)
		note_switch(session, i, on);
}

static int set_paused(struct session *session, bool paused, struct error *err)
{
	struct pause *pause = &session->pause;

	pause->resume_at = 0;
	if (pause->paused == paused)
		return 0;
	pause->paused = paused;
	if (!paused) {
		int ret = pause_resume(session, session_enable, err);

		note_switches(session, true);
		return ret;
	}
	note_switches(session, false);
	if (session->offcpu)
		offcpu_cut(session->offcpu, monotonic_now(), true);
	return session_enable(session, false, err);
}

static int enable_named(struct session *session, const char *name, bool on, struct error *err)
{
	struct backend *backend = session->backends.items[0];

	for (u32 i = 0; i < session->plan.events.len; i++) {
		int ret;

		if (strcmp(planned_name(&session->plan.events.items[i]), name) != 0)
			continue;
		if (!on)
			note_switch(session, i, false);
		ret = backend->ops->enable(backend, i, on, err);
		note_switch(session, i, on);
		return ret;
	}
	warnings_add(session->warnings, "--control: no event is called '%s'", name);
	return 0;
}

static int obey(void *context, enum control_verb verb, const char *event, struct error *err)
{
	struct session *session = context;

	if (verb == CONTROL_ENABLE || verb == CONTROL_DISABLE)
		return *event ? enable_named(session, event, verb == CONTROL_ENABLE, err) :
				set_paused(session, verb == CONTROL_DISABLE, err);
	if (verb == CONTROL_SNAPSHOT)
		session_snapshot(session);
	else if (verb == CONTROL_STOP)
		session_stop(session);
	return 0;
}

int pause_open(struct session *session, struct error *err)
{
	session->control =
		(struct control){ .obey = obey, .context = session, .plan = &session->plan };
	return session->options->control ?
		       control_open(&session->control, session->options->control, err) :
		       0;
}

int pause_serve(struct session *session, struct error *err)
{
	struct pause *pause = &session->pause;

	if (control_serve(&session->control, &session->waiter.fds.items[POLL_CONTROL], err))
		return -err->code;
	session_due(session, session->control.due ?: U64_MAX);
	if (pause->resume_at && monotonic_now() >= pause->resume_at)
		return set_paused(session, false, err);
	session_due(session, pause->resume_at ?: U64_MAX);
	return 0;
}

void pause_end(struct session *session)
{
	note_switches(session, true);
}

void pause_free(struct pause *pause)
{
	vec_free(&pause->off_since);
	vec_free(&pause->gaps);
}

void session_cut_waits(struct session *session)
{
	if (session->offcpu)
		offcpu_cut(session->offcpu, monotonic_now(), false);
}
