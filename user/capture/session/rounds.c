// SPDX-License-Identifier: GPL-2.0
/* Running a session: waiting for its rings, and draining them a round at a time. */
#include "capture/session/state.h"

#include "capture/events/patterns.h"
#include "capture/events/uevents.h"
#include "capture/probes/builds.h"

#define DEFAULT_INTERVAL_MS 250
/* The longest that a writer is taken to need between reading the clock and publishing. */
#define WRITER_DELAY (100 * NSEC_PER_MSEC)
/* Process records wake us at once, but no more often than this. */
#define PROCESS_PAUSE (5 * NSEC_PER_MSEC)
/* A new module is dated at the last settled time. Scans this close keep that before its loading. */
#define MODULE_SCAN_INTERVAL WRITER_DELAY

void list_polled(struct session *session)
{
	struct waiter *waiter = &session->waiter;
	int control = waiter->fds.len	  ? waiter->fds.items[POLL_CONTROL].fd :
		      session->control.fd ?:
					    -1;

	waiter->fds.len = 0;
	vec_push(&waiter->fds, { .fd = waiter->wake_fd, .events = POLLIN });
	vec_push(&waiter->fds,
		 { .fd = session->command.pid ? session->command.pidfd : -1, .events = POLLIN });
	vec_push(&waiter->fds, { .fd = control, .events = POLLIN });
	if (probes_fetched(session->probes))
		vec_push(&waiter->fds,
			 { .fd = fetched_fd(probes_fetched(session->probes)), .events = POLLIN });
	vec_push(&waiter->fds, { .fd = session->rounds.uevents, .events = POLLIN });
	vec_for_each(backend, &session->backends)
		(*backend)->ops->list_fds(*backend, &waiter->fds);
	waiter->first_process_ring = waiter->fds.len;
	if (session->perf)
		perf_list_fds(session->perf, LANE_PROCESSES, &waiter->fds);
}

int session_start(struct session *session, struct error *err)
{
	u64 duration = session->options->duration;
	int ret = 0;

	list_polled(session);
	session->rounds.announced = session->plan.events.len;
	/* What changes while /proc is being read is then reported by the kernel. */
	if (session->perf)
		ret = perf_start(session->perf, LANE_PROCESSES, err);
	if (ret)
		return ret;
	if (session->pids)
		pid_map_scan(session->pids);
	follower_start(&session->follower);

	session->rounds.settled = session->watch.started_at = monotonic_now();
	session->rounds.next_module_scan = session->rounds.settled + MODULE_SCAN_INTERVAL;
	ret = pause_start(session, err);
	if (!ret && session->command.pid)
		ret = command_release(&session->command, err);
	session->waiter.deadline = duration ? monotonic_now() + duration : U64_MAX;
	session->rounds.settled -= min(session->rounds.settled, WRITER_DELAY);
	if (!ret && probes_have_files(session->probes) &&
	    (ret = standby_start(&session->standby, watch_writers, session)))
		error_format(err, -ret, "out of memory or of threads: cannot start one (%m)");
	return ret;
}

void session_stop(struct session *session)
{
	waiter_wake(&session->waiter, &session->waiter.stop_asked);
}

void session_wake(struct session *session)
{
	waiter_wake(&session->waiter, NULL);
}

void session_snapshot(struct session *session)
{
	waiter_wake(&session->waiter, &session->waiter.snapshot_asked);
}

bool session_ending(struct session *session)
{
	return waiter_ending(&session->waiter);
}

static bool time_to_stop(struct session *session)
{
	const struct session_options *options = session->options;
	bool ending = session_ending(session);
	u64 now = monotonic_now();

	if (now >= session->waiter.next_tick)
		session->waiter.next_tick =
			now + (options->interval ?: DEFAULT_INTERVAL_MS) * NSEC_PER_MSEC;
	if (!options->blackbox)
		watch_targets(session, ending);
	return ending || (session->watch.all_gone && !options->command);
}

u64 session_until(const struct session *session)
{
	return session->options->blackbox ? session->backends.items[0]->until :
					    session->rounds.stopped_at;
}

static void stop(struct session *session)
{
	session->rounds.stopped_at = monotonic_now();
	for (size_t i = 0; !session->rounds.hung && i < session->backends.len; i++) {
		struct backend *backend = session->backends.items[i];

		backend->ops->stop(backend);
		session->rounds.hung = backend->hung;
	}
	pause_end(session);
	session->rounds.phase = PHASE_DRAINING;
}

/* The records that are older than a driver's load must not get the names of its new build. */
static void collect_modules(struct session *session)
{
	struct backend *backend = session->backends.items[0];
	u64 time = max(session->rounds.settled, backend->last_load);
	size_t before = session->follower.described.len;

	time = follow_modules(&session->follower, time, time == backend->last_load);
	if (session->follower.described.len > before)
		backend->remapped_at = time;
}

static void collect_processes(struct session *session, u64 now)
{
	bool stopped = session->rounds.phase != PHASE_RUNNING;
	struct extents *extents = &session->rounds.extents;

	words_free(&session->rounds.loads);
	if (uevents_take(session->rounds.uevents, &session->rounds.loads))
		session->rounds.next_module_scan = now;
	extents->len = 0;
	if (session->perf) {
		perf_mark(session->perf, LANE_PROCESSES);
		perf_collect(session->perf, LANE_PROCESSES, stopped && !session->rounds.hung,
			     extents);
		if (extents->len)
			session->waiter.processes_muted_until = now + PROCESS_PAUSE;
		watch_execs(session, extents);
		watch_libraries(session, extents);
		if (session->pids)
			pid_map_follow(session->pids, extents);
		follow_processes(&session->follower, extents, session->perf->lost_process_records);
	}
	session->backends.items[0]->remapped_at = 0;
	if (!session->options->blackbox && (stopped || now >= session->rounds.next_module_scan)) {
		collect_modules(session);
		session->rounds.next_module_scan = now + MODULE_SCAN_INTERVAL;
	}
	if (!session->follower.described.len)
		return;
	/* What /proc said goes first, as the kernel's records amend it. */
	vec_reserve(extents, 1);
	memmove(extents->items + 1, extents->items, extents->len++ * sizeof(struct extent));
	extents->items[0] = (struct extent){ session->follower.described.items,
					     session->follower.described.len };
}

static int mark(struct session *session, bool snapshot, struct error *err)
{
	session->rounds.marked_at = monotonic_now();
	session->rounds.loss_pending = false;
	vec_for_each(backend, &session->backends) {
		int ret = (*backend)->ops->mark(*backend, snapshot, err);

		if (ret < 0)
			return ret;
		session->rounds.loss_pending |= ret;
	}
	return 0;
}

/* With @more_held, the rings still hold samples from before the mark. */
static void amend(struct session *session, bool more_held)
{
	struct fetched *fetched = probes_fetched(session->probes);
	u64 marked_at = session->rounds.marked_at;

	if (fetched)
		fetched_drain(fetched);
	session->amender.probes = session->probes;
	amender_run(&session->amender, &session->plan, &session->recording,
		    &session->rounds.extents);
	if (fetched)
		fetched_forget(fetched, more_held ? 0 : marked_at - min(marked_at, WRITER_DELAY));
	if (session->rounds.phase == PHASE_OVER) {
		amender_warn(&session->amender, &session->plan);
		probes_warn_of_misses(session->probes);
	}
}

/*
 * Makes waits, translates pids, and under --overwrite holds perf's samples back. The extents from
 * @perfs on are perf's. Its switches must wait for the module's samples, if the module has those.
 */
static void convert(struct session *session, size_t perfs, bool snapshot)
{
	bool holds = session->options->overwrite && session->perf,
	     early = holds && session->backends.len > 1;
	struct rounds *rounds = &session->rounds;
	bool whole = !rounds->behind && (snapshot || !early);

	if (early)
		backlogs_hold(&session->backlogs, &rounds->extents, perfs, snapshot);
	if (session->offcpu && holds && snapshot && rounds->phase == PHASE_RUNNING)
		offcpu_cut(session->offcpu, rounds->marked_at - 1, false);
	if (session->offcpu)
		offcpu_convert(session->offcpu, &rounds->extents, whole ? rounds->marked_at : 0,
			       rounds->phase == PHASE_OVER);
	/* Filters and fetched values go by the host's pids. */
	amend(session, !whole);
	if (session->pids)
		pid_map_translate(session->pids, &rounds->extents);
	if (holds && !early)
		backlogs_hold(&session->backlogs, &rounds->extents, 0, snapshot);
}

/* The samples have been marked before the process records are, which then cover them all. */
static int collect(struct session *session, bool snapshot, struct error *err)
{
	struct rounds *rounds = &session->rounds;
	u64 now = rounds->marked_at;
	size_t last_start = 0;

	collect_processes(session, now);
	rounds->behind = false;
	vec_for_each(backend, &session->backends) {
		int ret;

		last_start = rounds->extents.len;
		ret = (*backend)->ops->collect(*backend, &rounds->extents, err);
		if (ret < 0)
			return ret;
		rounds->behind |= ret;
	}
	module_builds_check(probes_builds(session->probes), &rounds->loads);
	probes_check_files(session->probes);
	if (rounds->phase != PHASE_RUNNING && !rounds->loss_pending && !rounds->behind) {
		rounds->phase = PHASE_OVER;
		event_plan_warn_unmet(&session->plan);
		watch_end(session);
	}
	convert(session, last_start, snapshot);
	extents_add(&rounds->extents, session->pause.gaps.items, session->pause.gaps.len);
	if ((!session->options->overwrite || snapshot) && !rounds->behind)
		rounds->settled = max(rounds->settled, now - min(now, WRITER_DELAY));
	return 0;
}

void session_release(struct session *session)
{
	standby_exclude(&session->standby);

	if (!session->rounds.holding)
		return;
	session->rounds.holding = false;
	vec_free(&session->follower.described);
	session->pause.gaps.len = 0;
	vec_for_each(backend, &session->backends)
		(*backend)->ops->release(*backend);
}

void session_due(struct session *session, u64 time)
{
	session->waiter.next_tick = min(session->waiter.next_tick, time);
}

/* Waits until the next round is due, and marks it. */
static int begin_round(struct session *session, bool *snapshot, struct error *err)
{
	if (session->rounds.phase == PHASE_RUNNING) {
		waiter_wait(&session->waiter);
		if (time_to_stop(session))
			stop(session);
		else if (pause_serve(session, err))
			return -err->code;
	}
	*snapshot = __atomic_exchange_n(&session->waiter.snapshot_asked, false, __ATOMIC_ACQUIRE) ||
		    (session->options->overwrite && session->rounds.phase != PHASE_RUNNING);
	return mark(session, *snapshot, err);
}

int session_next(struct session *session, struct round *round, struct error *err)
{
	standby_exclude(&session->standby);
	bool snapshot = false;
	int ret;

	session_release(session);
	if (session->rounds.phase == PHASE_OVER)
		return 0;
	ret = session->rounds.behind ? 0 : begin_round(session, &snapshot, err);
	ret = ret ?: collect(session, snapshot, err);
	if (ret)
		return ret;
	session->rounds.holding = true;
	*round = (struct round){
		.extents = session->rounds.extents.items,
		.count = session->rounds.extents.len,
		.settled = session->rounds.phase == PHASE_OVER ? U64_MAX : session->rounds.settled,
		.snapshot = snapshot,
		.new_events = session->rounds.announced < session->plan.events.len,
	};
	session->rounds.announced = session->plan.events.len;
	return 1;
}

size_t session_fds(const struct session *session, const struct pollfd **fds)
{
	*fds = session->waiter.fds.items;
	return session->waiter.fds.len;
}

bool session_behind(const struct session *session)
{
	return session->rounds.behind;
}
