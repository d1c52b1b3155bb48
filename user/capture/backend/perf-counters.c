// SPDX-License-Identifier: GPL-2.0
/* The perf back end's counters, which are opened for each CPU and thread. */
#include "capture/backend/perf.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "capture/events/refusal.h"
#include "capture/options/system.h"

/* Whether the recording goes on without the @index-th kind on a CPU that refused it with @code. */
static bool may_skip(const struct perf *perf, u32 index, int code)
{
	const struct planned *event;

	if (!perf->kinds.items[index].planned)
		return false;
	event = &perf->plan->events.items[index];
	return (event->some_cores && code == ENOENT) || event_plan_skips(perf->plan, event, code);
}

/* The descriptor of the @leader-th kind among the counters from @first on, or -1. */
static int find_leader(const struct perf_ring *ring, size_t first, u32 leader)
{
	for (size_t i = ring->counters.len; i > first && ring->counters.items[i - 1].kind >= leader;
	     i--) {
		if (ring->counters.items[i - 1].kind == leader)
			return ring->counters.items[i - 1].fd;
	}
	return -1;
}

/*
 * A counter runs from the moment it is opened, but writes nowhere until perf_start(). Enabling it
 * later would miss a thread that was inheriting it just then; all copies share one output.
 */
static int add_counter(struct perf *perf, struct perf_cpu *cpu, u32 index, int leader,
		       const struct perf_target *target, struct error *err)
{
	const struct perf_kind *kind = &perf->kinds.items[index];
	struct perf_ring *ring = &cpu->lanes[kind->lane];
	struct perf_counter counter = { .kind = index, .alias = kind->machine_id };
	struct perf_event_attr attr = kind->attr;

	attr.read_format = perf->loss_by_ring ? 0 : PERF_FORMAT_LOST;
	attr.enable_on_exec = target->at_exec && leader < 0;
	attr.disabled = attr.enable_on_exec || kind->off;
	vec_reserve(&ring->counters, 1);
	if (kind->cgroup_fd)
		counter.fd = open_cgroup_counter(&attr, kind->cgroup_fd, (int)cpu->cpu, leader);
	else
		counter.fd = open_counter(&attr, target->tid, (int)cpu->cpu, leader);
	if (counter.fd < 0 && may_skip(perf, index, -counter.fd))
		return 0;
	if (counter.fd < 0)
		return refuse_counter(-counter.fd, kind->name, &attr, target->tid, err);
	ioctl(counter.fd, PERF_EVENT_IOC_ID, &counter.id);
	if (kind->event && kind->event->ids.len && perf->started[kind->lane])
		counter.alias = kind->event->ids.items[0];
	perf->aliases |= !!counter.alias;
	vec_push(&ring->counters, counter);
	if (kind->event && !perf->started[kind->lane])
		recording_add_id(perf->recording, kind->event, counter.id);
	if (kind->filter && ioctl(counter.fd, PERF_EVENT_IOC_SET_FILTER, kind->filter))
		return error_set(err, errno, "--filter: the kernel refuses '%s' for %s: %m",
				 kind->filter, kind->name);
	return 0;
}

static bool is_offline(u32 cpu)
{
	struct perf_event_attr attr = perf_dummy_attr();
	int fd = open_counter(&attr, -1, (int)cpu, -1);

	if (fd >= 0)
		close(fd);
	return fd == -ENODEV;
}

static bool is_selected(const struct perf_kind *kind, const struct perf_target *target)
{
	return !kind->detached && kind->lane == target->lane &&
	       !!kind->machine_id == target->machine &&
	       (!target->cgroup_fd || kind->cgroup_fd == target->cgroup_fd);
}

static int attach_on_cpu(struct perf *perf, struct perf_cpu *cpu, const struct perf_target *target,
			 struct error *err)
{
	struct perf_ring *ring = &cpu->lanes[target->lane];
	size_t before = ring->counters.len;
	int ret = -EINVAL;

	if (!ring->page)
		return 0;
	while (cpu->latest.len < perf->kinds.len)
		vec_push(&cpu->latest, {});
	/*
	 * A thread and its child trade counters at a context switch, which parts a half-built
	 * group and gives EINVAL. A CPU that is offline for a moment gives ENODEV.
	 */
	for (int tries = 0; (ret == -EINVAL || ret == -ENODEV) && tries < 8; tries++) {
		perf_close_counters(ring, before);
		if (ret == -ENODEV && target->tid < 0 && is_offline(cpu->cpu))
			return 0;
		ret = 0;
		for (u32 i = 0; !ret && i < perf->kinds.len; i++) {
			const struct perf_kind *kind = &perf->kinds.items[i];

			if (is_selected(kind, target))
				ret = add_counter(perf, cpu, i,
						  find_leader(ring, before, kind->leader), target,
						  err);
		}
	}
	return ret;
}

int perf_attach(struct perf *perf, enum lane lane, const struct found_thread *thread, bool at_exec,
		struct error *err)
{
	struct perf_target target = { .lane = lane, .tid = thread->tid, .at_exec = at_exec };
	int ret = 0;

	perf->may_overlap |= thread->late;
	vec_for_each(cpu, &perf->cpus)
		ret = ret ?: attach_on_cpu(perf, cpu, &target, err);
	return ret;
}

int perf_watch_machine(struct perf *perf, const struct perf_kind *kind, struct error *err)
{
	struct perf_target target = { .lane = kind->lane, .tid = -1, .machine = true };
	int ret = 0;

	vec_push(&perf->kinds, *kind);
	vec_last(&perf->kinds)->leader = perf->kinds.len - 1;
	vec_last(&perf->kinds)->crosses_threads = true;
	vec_for_each(cpu, &perf->cpus)
		ret = ret ?: attach_on_cpu(perf, cpu, &target, err);
	return ret;
}

/* Lets the counters from the @first-th on write to @ring. */
static int start_counters(const struct perf *perf, struct perf_ring *ring, size_t first,
			  struct error *err)
{
	for (size_t i = first; i < ring->counters.len; i++) {
		struct perf_counter *counter = &ring->counters.items[i];

		if (ioctl(counter->fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd))
			return error_set(err, errno, "cannot give %s its ring: %m",
					 perf->kinds.items[counter->kind].name);
		/* Newer kernels count as lost what had no ring to go to. */
		perf_take_loss(counter);
	}
	return 0;
}

int perf_start(struct perf *perf, enum lane lane, struct error *err)
{
	int ret = 0;

	perf->started[lane] = true;
	vec_for_each(cpu, &perf->cpus) {
		cpu->lanes[lane].last.time = monotonic_now();
		ret = ret ?: start_counters(perf, &cpu->lanes[lane], 0, err);
	}
	return ret;
}

/* A counter that is replaced stays until the next time, as the ring may still have its records. */
static void replace_counters(const struct perf *perf, struct perf_ring *ring,
			     const struct perf_target *target)
{
	size_t kept = 0;

	vec_for_each(counter, &ring->counters) {
		bool selected = is_selected(&perf->kinds.items[counter->kind], target);

		if (selected && counter->replaced) {
			close(counter->fd);
			continue;
		}
		if (selected)
			ioctl(counter->fd, PERF_EVENT_IOC_DISABLE, 0);
		counter->replaced |= selected;
		ring->counters.items[kept++] = *counter;
	}
	ring->counters.len = kept;
}

int perf_reattach(struct perf *perf, struct perf_cpu *cpu, const struct perf_target *target,
		  u64 since, struct error *err)
{
	struct perf_ring *ring = &cpu->lanes[target->lane];
	size_t first;
	int ret;

	if (target->tid < 0)
		replace_counters(perf, ring, target);
	perf->may_overlap |= target->tid > 0;
	first = ring->counters.len;
	ret = attach_on_cpu(perf, cpu, target, err) ?: start_counters(perf, ring, first, err);
	for (size_t i = first; target->tid < 0 && i < ring->counters.len; i++) {
		const struct perf_counter *counter = &ring->counters.items[i];
		const struct perf_kind *kind = &perf->kinds.items[counter->kind];

		if (kind->planned && !kind->off)
			put_lost(&cpu->losses, counter->alias, cpu->cpu,
				 &(struct loss_gap){ 0, since, monotonic_now() });
	}
	return ret;
}

void perf_detach(struct perf *perf, u32 kind)
{
	perf->kinds.items[kind].detached = true;
	vec_for_each(cpu, &perf->cpus) {
		struct perf_ring *ring = &cpu->lanes[LANE_SAMPLES];

		vec_for_each(counter, &ring->counters) {
			u64 told = counter->lost;

			if (counter->kind != kind || counter->fd < 0)
				continue;
			ioctl(counter->fd, PERF_EVENT_IOC_DISABLE, 0);
			counter->lost_in_all = told + perf_take_loss(counter);
			counter->lost = told;
			close(counter->fd);
			counter->fd = -1;
			counter->replaced = true;
		}
	}
}

bool perf_never_hit(const struct perf *perf, const char *name)
{
	bool counted = false;

	vec_for_each(cpu, &perf->cpus) {
		vec_for_each(counter, &cpu->lanes[LANE_SAMPLES].counters) {
			const struct perf_kind *kind = &perf->kinds.items[counter->kind];
			u64 totals[2];

			if (kind->off || kind->filter || strcmp(kind->name, name) != 0)
				continue;
			if (read(counter->fd, totals, sizeof(totals)) <= 0 || totals[0])
				return false;
			counted = true;
		}
	}
	return counted;
}

void perf_stop(struct perf *perf)
{
	/* Samples first, so that each still has its process's records. */
	for (int lane = LANES - 1; lane >= 0; lane--) {
		vec_for_each(cpu, &perf->cpus) {
			vec_for_each(counter, &cpu->lanes[lane].counters)
				ioctl(counter->fd, PERF_EVENT_IOC_DISABLE, 0);
		}
	}
}
