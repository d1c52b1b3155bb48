// SPDX-License-Identifier: GPL-2.0
/*
 * Loss before Linux 6.0, where counters have no totals of their own. The kernel counts for each
 * ring, and writes a LOST record only in front of the ring's next record.
 */
#include "capture/backend/perf.h"

#include <sched.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "capture/options/system.h"

#define MAX_RECORD_SIZE (64 << 10)
#define REMEDY "Linux 6.0 counts by event, as --backend module does"

static bool ring_is_empty(const struct perf_ring *ring)
{
	return __atomic_load_n(ring->ring.shared_head, __ATOMIC_ACQUIRE) == *ring->ring.shared_tail;
}

void perf_take_ring_loss(struct perf *perf, struct perf_cpu *cpu, struct perf_ring *ring,
			 const struct record *lost, struct trailer before)
{
	struct loss_gap gap = { .count = ((const u64 *)lost)[2],
				.first_time = before.time,
				.last_time = record_origin(lost).time };

	if (ring == &cpu->lanes[LANE_PROCESSES]) {
		perf->lost_process_records += gap.count;
		return;
	}
	put_lost(&cpu->losses, before.id ?: record_origin(lost).id, cpu->cpu, &gap);
	warnings_add(
		perf->plan->warnings,
		"this kernel counts loss by ring, so each gap is charged to the event before it: " REMEDY);
}

/* Has the kernel write to @cpu's ring, by recording a context switch of this thread there. */
static bool provoke_record(struct perf_cpu *cpu)
{
	struct perf_event_attr attr = perf_dummy_attr();
	struct perf_ring *ring = &cpu->lanes[LANE_SAMPLES];
	struct cpu_mask usual = {}, there = {};
	bool written;
	int fd;

	attr.context_switch = 1;
	attr.inherit = 0;
	there.bits[cpu->cpu / 64] = 1ULL << cpu->cpu % 64;
	fd = open_counter(&attr, 0, (int)cpu->cpu, -1);
	if (fd < 0)
		return false;
	written = !ioctl(fd, PERF_EVENT_IOC_ID, &ring->flush_id) &&
		  !ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) &&
		  !sched_getaffinity(0, sizeof(usual), (cpu_set_t *)&usual) &&
		  !sched_setaffinity(0, sizeof(there), (cpu_set_t *)&there);
	if (written) {
		/* A short sleep can be over before the thread has left the CPU. */
		for (int i = 0; i < 1000 && ring_is_empty(ring); i++)
			usleep(1000);
		sched_setaffinity(0, sizeof(usual), (cpu_set_t *)&usual);
	}
	close(fd);
	return written;
}

bool perf_flush_ring_loss(struct perf *perf)
{
	bool pending = false;

	vec_for_each(cpu, &perf->cpus) {
		struct perf_ring *ring = &cpu->lanes[LANE_SAMPLES];

		if (!ring->page || ring->flushed)
			continue;
		if (!ring_is_empty(ring)) {
			pending = true;
			continue;
		}
		ring->flushed = true;
		if (ring->least_room < MAX_RECORD_SIZE && !provoke_record(cpu))
			warnings_add(
				perf->plan->warnings,
				"records that CPU %u lost at the very end are not counted, since this kernel counts loss by ring: " REMEDY,
				cpu->cpu);
	}
	return pending;
}
