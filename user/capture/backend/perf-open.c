// SPDX-License-Identifier: GPL-2.0
/* Setting up the perf back end: the kinds of counter that it opens, and its rings. */
#include "capture/backend/perf.h"

#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "capture/events/refusal.h"
#include "capture/options/system.h"

#define PROCESS_RING_SIZE (512 << 10)
#define LEAST_RING_SIZE (16 << 10)

struct perf_event_attr perf_dummy_attr(void)
{
	return (struct perf_event_attr){
		.size = PERF_ATTR_SIZE,
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_period = 1,
		.sample_type = PROFRING_SAMPLE_BASE,
		.sample_id_all = 1,
		.inherit = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
}

static bool kernel_takes(struct perf_event_attr attr)
{
	int fd;

	attr.disabled = 1;
	fd = open_counter(&attr, 0, -1, -1);
	return fd >= 0 ? !close(fd) : fd != -EINVAL;
}

/* Linux 6.0 added each counter's own total of lost records. */
static bool kernel_counts_loss(void)
{
	struct perf_event_attr attr = perf_dummy_attr();

	attr.read_format = PERF_FORMAT_LOST;
	return kernel_takes(attr);
}

static struct perf_event_attr *add_dummy(struct perf *perf, const char *name, enum lane lane,
					 const struct event *event)
{
	vec_push(&perf->kinds, { .name = name,
				 .attr = perf_dummy_attr(),
				 .lane = lane,
				 .leader = perf->kinds.len,
				 .event = event });
	return &vec_last(&perf->kinds)->attr;
}

static void add_kinds(struct perf *perf, const struct perf_request *request)
{
	struct perf_event_attr *attr;

	for (size_t i = 0; request->samples && i < request->plan->events.len; i++) {
		const struct planned *event = &request->plan->events.items[i];
		const char *name = event->desc.name;

		vec_push(&perf->kinds,
			 { .name = name,
			   .attr = event->attr,
			   .filter = event->filter.text.items,
			   .planned = true,
			   .cgroup_fd = event->cgroup_fd,
			   .lane = LANE_SAMPLES,
			   .leader = event->leader,
			   .event = perf->recording->events.items[i],
			   .crosses_threads = !strncmp(name, "sched:sched_wak", 15) ||
					      !strncmp(name, "sched:sched_stat", 16) });
	}
	if (request->options->off_cpu) {
		attr = add_dummy(perf, "context switches", LANE_SAMPLES, NULL);
		attr->context_switch = 1;
		attr->inherit = !request->options->no_inherit;
		vec_last(&perf->kinds)->cgroup_fd = request->plan->events.items[0].cgroup_fd;
	}

	/* In the recording these records are the first event's, as they are in perf's. */
	attr = add_dummy(perf, "process records", LANE_PROCESSES, perf->recording->events.items[0]);
	attr->task = attr->comm = attr->comm_exec = 1;
	attr->mmap = attr->mmap2 = attr_build_id(attr) = request->mappings;
	attr->mmap_data = request->options->data;
	attr->cgroup = request->options->all_cgroups;
	attr->ksymbol = !request->plan->user_only;
	/* Before Linux 5.12, a mapping's record has its inode and no build id. */
	attr_build_id(attr) = attr_build_id(attr) && kernel_takes(*attr);
}

static size_t mapping_size(u32 pages)
{
	return (pages + 1UL) * sysconf(_SC_PAGESIZE);
}

static int map_ring(struct perf_ring *ring, u32 cpu, enum lane lane, u32 pages, struct error *err)
{
	size_t size = (size_t)pages * sysconf(_SC_PAGESIZE);
	struct perf_event_attr attr = perf_dummy_attr();
	struct perf_event_mmap_page *page;

	attr.disabled = attr.watermark = 1;
	attr.inherit = 0;
	/* A process must still live when its mappings are seen, so any of its records wakes us. */
	attr.wakeup_watermark = lane == LANE_PROCESSES ? 1 : size / 4;
	ring->fd = open_counter(&attr, 0, (int)cpu, -1);
	if (ring->fd < 0)
		return refuse_counter(-ring->fd, "a ring", &attr, 0, err);
	page = mmap(NULL, mapping_size(pages), PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);
	if (page == MAP_FAILED) {
		int code = errno;

		close(ring->fd);
		return code == EPERM ? -EPERM : -ENOMEM;
	}
	ring->page = page;
	ring->least_room = size;
	ring->ring = (struct ring){
		.shared_head = &page->data_head,
		.shared_tail = &page->data_tail,
		.data = (const u8 *)page + page->data_offset,
		.size = size,
	};
	return 0;
}

static void unmap_rings(struct perf *perf)
{
	vec_for_each(cpu, &perf->cpus) {
		for (enum lane lane = 0; lane < LANES; lane++) {
			struct perf_ring *ring = &cpu->lanes[lane];

			if (!ring->page)
				continue;
			if (!perf->inherited)
				munmap(ring->page, mapping_size(perf->pages[lane]));
			close(ring->fd);
			ring->page = NULL;
		}
	}
}

static int map_cpu(struct perf *perf, struct perf_cpu *cpu, bool chosen, struct error *err)
{
	int ret = 0;

	for (enum lane lane = 0; !ret && lane < LANES; lane++) {
		if (lane == LANE_PROCESSES || (perf->samples && chosen))
			ret = map_ring(&cpu->lanes[lane], cpu->cpu, lane, perf->pages[lane], err);
	}
	return ret;
}

static int try_rings(struct perf *perf, const struct perf_request *request, struct error *err)
{
	int ret = 0;

	vec_for_each(cpu, &perf->cpus)
		ret = ret ?: map_cpu(perf, cpu, cpu_mask_has(request->chosen, cpu->cpu), err);
	if (ret)
		unmap_rings(perf);
	return ret;
}

/* Halves the larger of the rings that the user did not size. False if none can shrink. */
static bool shrink(struct perf *perf, bool samples_fixed)
{
	u32 *pages = &perf->pages[LANE_PROCESSES];

	if (!samples_fixed && perf->pages[LANE_SAMPLES] > *pages)
		pages = &perf->pages[LANE_SAMPLES];
	if (*pages <= max(LEAST_RING_SIZE / sysconf(_SC_PAGESIZE), 1L))
		return false;
	*pages /= 2;
	return true;
}

static int map_rings(struct perf *perf, const struct perf_request *request, struct error *err)
{
	int ret;

	do
		ret = try_rings(perf, request, err);
	while (ret == -EPERM && shrink(perf, request->options->pages));
	if (ret == -EPERM)
		return error_set(
			err, EPERM,
			"rings of %u pages are over the limit on locked memory: lower -m, or raise kernel.perf_event_mlock_kb or 'ulimit -l'",
			perf->pages[LANE_SAMPLES]);
	if (ret == -ENOMEM)
		return error_set(err, ENOMEM, "no memory for rings of %u pages: lower -m",
				 perf->pages[LANE_SAMPLES]);
	return ret;
}

void perf_undo(void *perf)
{
	perf_close(perf);
}

struct perf *perf_open(const struct perf_request *request, struct recording *recording,
		       struct error *err)
{
	struct perf *perf = xcalloc(1, sizeof(*perf));
	undo_if_no_memory(perf_undo, perf);

	perf->recording = recording;
	perf->plan = request->plan;
	perf->loss_by_ring = !kernel_counts_loss();
	perf->samples = request->samples || request->options->off_cpu;
	perf->pages[LANE_PROCESSES] = PROCESS_RING_SIZE / sysconf(_SC_PAGESIZE);
	perf->pages[LANE_SAMPLES] = request->pages;
	add_kinds(perf, request);
	for (u32 cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (cpu_mask_has(request->online, cpu))
			vec_push(&perf->cpus, { .cpu = cpu });
	}
	if (!map_rings(perf, request, err))
		return perf;
	perf_close(perf);
	return NULL;
}

int perf_add_cpu(struct perf *perf, u32 cpu, bool chosen, struct error *err)
{
	int ret;

	vec_push(&perf->cpus, { .cpu = cpu });
	ret = map_cpu(perf, vec_last(&perf->cpus), chosen, err);
	return ret ? error_set(err, -ret, "cannot map its rings: %m") : 0;
}

void perf_close_counters(struct perf_ring *ring, size_t keep)
{
	while (ring->counters.len > keep)
		close(ring->counters.items[--ring->counters.len].fd);
}

void perf_close(struct perf *perf)
{
	if (!perf)
		return;
	vec_for_each(cpu, &perf->cpus) {
		for (enum lane lane = 0; lane < LANES; lane++) {
			perf_close_counters(&cpu->lanes[lane], 0);
			vec_free(&cpu->lanes[lane].counters);
			vec_free(&cpu->lanes[lane].aliased);
			vec_free(&cpu->lanes[lane].ring.wrapped);
		}
		vec_free(&cpu->latest);
		vec_free(&cpu->made);
		vec_free(&cpu->losses);
	}
	unmap_rings(perf);
	vec_free(&perf->cpus);
	vec_free(&perf->kinds);
	free(perf);
}
