// SPDX-License-Identifier: GPL-2.0
/* Running a session: waiting for its rings, and draining them a round at a time. */
#include "capture/session/state.h"

#include <sys/eventfd.h>

#include "capture/events/patterns.h"

#define DEFAULT_INTERVAL_MS 250
/* The longest that a writer is taken to need between reading the clock and publishing. */
#define WRITER_DELAY (100 * NSEC_PER_MSEC)
/* Process records wake us at once, but no more often than this. */
#define PROCESS_PAUSE (5 * NSEC_PER_MSEC)
/* A new module is dated at the last settled time. Scans this close keep that before its loading. */
#define MODULE_SCAN_INTERVAL WRITER_DELAY

enum {
	POLL_WAKE,
	POLL_COMMAND,
	POLL_CONTROL,
};

static void list_polled(struct session *session)
{
	vec_push(&session->polled, { .fd = session->wake_fd, .events = POLLIN });
	vec_push(&session->polled,
		 { .fd = session->command.pid ? session->command.pidfd : -1, .events = POLLIN });
	vec_push(&session->polled, { .fd = session->pause.control ?: -1, .events = POLLIN });
	vec_for_each(backend, &session->backends)
		(*backend)->ops->list_fds(*backend, &session->polled);
	session->first_process_ring = session->polled.len;
	if (session->perf)
		perf_list_fds(session->perf, LANE_PROCESSES, &session->polled);
}

int session_start(struct session *session, struct error *err)
{
	u64 duration = session->options->duration;
	int ret = 0;

	list_polled(session);
	session->announced = session->plan.events.len;
	/* What changes while /proc is being read is then reported by the kernel. */
	if (session->perf)
		ret = perf_start(session->perf, LANE_PROCESSES, err);
	if (ret)
		return ret;
	synthesize_running(session, 0);

	session->settled = monotonic_now();
	session->next_module_scan = session->settled + MODULE_SCAN_INTERVAL;
	ret = pause_start(session, err);
	if (!ret && session->command.pid)
		ret = command_release(&session->command, err);
	session->deadline = duration ? monotonic_now() + duration : U64_MAX;
	session->settled -= min(session->settled, WRITER_DELAY);
	return ret;
}

static void request(struct session *session, bool *flag)
{
	int saved = errno;

	__atomic_store_n(flag, true, __ATOMIC_RELEASE);
	eventfd_write(session->wake_fd, 1);
	errno = saved;
}

void session_stop(struct session *session)
{
	request(session, &session->stop_asked);
}

void session_wake(struct session *session)
{
	eventfd_write(session->wake_fd, 1);
}

void session_snapshot(struct session *session)
{
	request(session, &session->snapshot_asked);
}

static void wait_for_records(struct session *session)
{
	u64 until = min(session->next_tick, session->deadline);
	eventfd_t count;
	int ready;

	do {
		u64 now = monotonic_now();
		bool muted = now < session->processes_muted_until;
		u64 end = muted ? min(until, session->processes_muted_until) : until;
		u64 left = end - min(end, now);
		struct timespec timeout = { (time_t)(left / NSEC_PER_SEC),
					    (long)(left % NSEC_PER_SEC) };

		ready = ppoll(session->polled.items,
			      muted ? session->first_process_ring : session->polled.len, &timeout,
			      NULL);
	} while (ready <= 0 && monotonic_now() < until);

	if (session->polled.items[POLL_WAKE].revents)
		eventfd_read(session->wake_fd, &count);
	for (size_t i = 0; i < session->first_process_ring; i++) {
		if (session->polled.items[i].revents & POLLPRI)
			__atomic_store_n(&session->snapshot_asked, true, __ATOMIC_RELAXED);
	}
}

static bool must_stop(struct session *session, u64 now)
{
	return __atomic_load_n(&session->stop_asked, __ATOMIC_ACQUIRE) || now >= session->deadline;
}

bool session_ending(struct session *session)
{
	struct pollfd command = session->polled.items[POLL_COMMAND];

	return must_stop(session, monotonic_now()) || poll(&command, 1, 0) > 0;
}

static bool time_to_stop(struct session *session)
{
	const struct session_options *options = session->options;
	u64 now = monotonic_now();

	if (must_stop(session, now) || session->polled.items[POLL_COMMAND].revents)
		return true;
	if (now < session->next_tick)
		return false;
	session->next_tick = now + (options->interval ?: DEFAULT_INTERVAL_MS) * NSEC_PER_MSEC;
	return !options->command && (options->pids.len || options->tids.len) &&
	       !targets_alive(options);
}

static void stop(struct session *session)
{
	for (size_t i = 0; !session->hung && i < session->backends.len; i++) {
		struct backend *backend = session->backends.items[i];

		backend->ops->stop(backend);
		session->hung = backend->hung;
	}
	session->phase = PHASE_DRAINING;
}

static void collect_processes(struct session *session, u64 now)
{
	bool stopped = session->phase != PHASE_RUNNING;
	struct extents *extents = &session->extents;

	extents->len = 0;
	if (session->perf) {
		perf_mark(session->perf, LANE_PROCESSES);
		perf_collect(session->perf, LANE_PROCESSES, false, stopped && !session->hung,
			     extents);
		follow_processes(session, extents);
	}
	if (extents->len)
		session->processes_muted_until = now + PROCESS_PAUSE;
	if (stopped || now >= session->next_module_scan) {
		follow_modules(session);
		session->next_module_scan = now + MODULE_SCAN_INTERVAL;
	}
	if (!session->described.len)
		return;
	/* What /proc said goes first, as the kernel's records amend it. */
	vec_reserve(extents, 1);
	memmove(extents->items + 1, extents->items, extents->len++ * sizeof(struct extent));
	extents->items[0] = (struct extent){ session->described.items, session->described.len };
}

static int mark(struct session *session, bool snapshot, struct error *err)
{
	session->marked_at = monotonic_now();
	session->loss_pending = false;
	vec_for_each(backend, &session->backends) {
		int ret = (*backend)->ops->mark(*backend, snapshot, err);

		if (ret < 0)
			return ret;
		session->loss_pending |= ret;
	}
	return 0;
}

/* The samples have been marked before the process records are, which then cover them all. */
static int collect(struct session *session, bool snapshot, struct error *err)
{
	u64 now = session->marked_at;
	bool current;

	collect_processes(session, now);
	session->behind = false;
	vec_for_each(backend, &session->backends) {
		int ret = (*backend)->ops->collect(*backend, &session->extents, err);

		if (ret < 0)
			return ret;
		session->behind |= ret;
	}
	if (session->phase != PHASE_RUNNING && !session->loss_pending && !session->behind) {
		session->phase = PHASE_OVER;
		event_plan_warn_unmet(&session->plan);
	}
	current = (!session->options->overwrite || snapshot) && !session->behind;
	if (session->offcpu)
		offcpu_convert(session->offcpu, &session->extents, current ? now : 0,
			       session->phase == PHASE_OVER);
	if (current)
		session->settled = max(session->settled, now - min(now, WRITER_DELAY));
	return 0;
}

void session_release(struct session *session)
{
	if (!session->holding)
		return;
	session->holding = false;
	vec_free(&session->described);
	vec_for_each(backend, &session->backends)
		(*backend)->ops->release(*backend);
}

void session_due(struct session *session, u64 time)
{
	session->next_tick = min(session->next_tick, time);
}

/* Waits until the next round is due, and marks it. */
static int begin_round(struct session *session, bool *snapshot, struct error *err)
{
	if (session->phase == PHASE_RUNNING) {
		wait_for_records(session);
		if (time_to_stop(session))
			stop(session);
		else if (pause_serve(session, &session->polled.items[POLL_CONTROL], err))
			return -err->code;
	}
	*snapshot = __atomic_exchange_n(&session->snapshot_asked, false, __ATOMIC_ACQUIRE) ||
		    (session->options->overwrite && session->phase != PHASE_RUNNING);
	return mark(session, *snapshot, err);
}

int session_next(struct session *session, struct round *round, struct error *err)
{
	bool snapshot = false;
	int ret;

	session_release(session);
	if (session->phase == PHASE_OVER)
		return 0;
	ret = session->behind ? 0 : begin_round(session, &snapshot, err);
	ret = ret ?: collect(session, snapshot, err);
	if (ret)
		return ret;
	session->holding = true;
	*round = (struct round){
		.extents = session->extents.items,
		.count = session->extents.len,
		.settled = session->phase == PHASE_OVER ? U64_MAX : session->settled,
		.snapshot = snapshot,
		.new_events = session->announced < session->plan.events.len,
	};
	session->announced = session->plan.events.len;
	return 1;
}

size_t session_fds(const struct session *session, const struct pollfd **fds)
{
	*fds = session->polled.items;
	return session->polled.len;
}

bool session_behind(const struct session *session)
{
	return session->behind;
}
