// SPDX-License-Identifier: GPL-2.0
#include "capture/backend/perf-ops.h"

#include <sys/ioctl.h>
#include <unistd.h>

/* Longer than a fork takes to copy its counters. */
#define FORK_TIME_US 200
/* Each repeat may meet another fork. */
#define ENABLE_REPEATS 5

struct perf_backend {
	struct backend backend;
	struct perf *perf;
	bool stopped;
};

static struct perf_backend *to_perf(struct backend *backend)
{
	return container_of(backend, struct perf_backend, backend);
}

static int attach(struct backend *backend, const struct found_thread *thread, bool at_exec,
		  struct error *err)
{
	return perf_attach(to_perf(backend)->perf, LANE_SAMPLES, thread, at_exec, err);
}

void perf_list_fds(const struct perf *perf, enum lane lane, struct pollfds *fds)
{
	vec_for_each(cpu, &perf->cpus) {
		if (cpu->lanes[lane].page)
			vec_push(fds, { .fd = cpu->lanes[lane].fd, .events = POLLIN });
	}
}

static void list_fds(struct backend *backend, struct pollfds *fds)
{
	perf_list_fds(to_perf(backend)->perf, LANE_SAMPLES, fds);
}

static int start(struct backend *backend, struct error *err)
{
	return perf_start(to_perf(backend)->perf, LANE_SAMPLES, err);
}

static void stop(struct backend *backend)
{
	perf_stop(to_perf(backend)->perf);
	to_perf(backend)->stopped = true;
}

static int enable_counters(const struct perf *perf, u32 event, bool on, struct error *err)
{
	vec_for_each(cpu, &perf->cpus) {
		vec_for_each(counter, &cpu->lanes[LANE_SAMPLES].counters) {
			const struct event *own = perf->kinds.items[counter->kind].event;

			if (counter->redundant || counter->replaced ||
			    (event != ALL_EVENTS && (!own || own->index != event)))
				continue;
			if (ioctl(counter->fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
				  0))
				return error_set(err, errno, "cannot turn a counter %s: %m",
						 on ? "on" : "off");
		}
	}
	return 0;
}

/*
 * A thread that is forking gives its child the old state, and may then trade counters with it. So
 * inherited counters are set again, when the child's are on the kernel's list.
 */
static int enable(struct backend *backend, u32 event, bool on, struct error *err)
{
	struct perf *perf = to_perf(backend)->perf;
	bool inherited = false;
	int ret;

	vec_for_each(kind, &perf->kinds) {
		if (kind->lane != LANE_SAMPLES ||
		    (event != ALL_EVENTS && (!kind->event || kind->event->index != event)))
			continue;
		kind->off = !on;
		inherited |= kind->attr.inherit;
	}
	ret = enable_counters(perf, event, on, err);
	for (int i = 0; !ret && inherited && i < ENABLE_REPEATS; i++) {
		usleep(FORK_TIME_US);
		ret = enable_counters(perf, event, on, err);
	}
	return ret;
}

/* The kernel gives a tracepoint's counter one filter for life. */
static int set_filter(struct backend *backend, u32 event, struct error *err)
{
	return error_set(err, EOPNOTSUPP,
			 "the perf back end cannot replace the filter of %s: load profring.ko",
			 to_perf(backend)->perf->recording->events.items[event]->name);
}

static void detach(struct backend *backend, u32 event)
{
	perf_detach(to_perf(backend)->perf, event);
}

static int mark(struct backend *backend, bool snapshot __maybe_unused,
		struct error *err __maybe_unused)
{
	struct perf_backend *self = to_perf(backend);
	bool pending =
		self->stopped && self->perf->loss_by_ring && perf_flush_ring_loss(self->perf);

	perf_mark(self->perf, LANE_SAMPLES);
	return pending;
}

static int collect(struct backend *backend, struct extents *extents,
		   struct error *err __maybe_unused)
{
	struct perf_backend *self = to_perf(backend);

	perf_collect(self->perf, LANE_SAMPLES, self->stopped, extents);
	return 0;
}

static void release(struct backend *backend)
{
	perf_release(to_perf(backend)->perf);
}

static void close_backend(struct backend *backend)
{
	to_perf(backend)->perf->inherited = backend->inherited;
	perf_close(to_perf(backend)->perf);
	free(to_perf(backend));
}

static const struct backend_ops perf_ops = {
	.name = "perf",
	.attach = attach,
	.list_fds = list_fds,
	.start = start,
	.stop = stop,
	.enable = enable,
	.set_filter = set_filter,
	.detach = detach,
	.mark = mark,
	.collect = collect,
	.release = release,
	.close = close_backend,
};

struct backend *perf_backend_new(struct perf *perf)
{
	struct perf_backend *self = xcalloc(1, sizeof(*self));

	self->backend = (struct backend){ .ops = &perf_ops, .pages = perf->pages[LANE_SAMPLES] };
	self->perf = perf;
	return &self->backend;
}
