// SPDX-License-Identifier: GPL-2.0
/* Setting up the perf back end: its rings, and its counters for each CPU and thread. */
#include "capture/backend/perf.h"

#include <sys/ioctl.h>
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
		.size = PERF_ATTR_SIZE_VER7,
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
	attr->mmap = attr->mmap2 = attr->build_id = request->mappings;
	attr->mmap_data = request->options->data;
	attr->cgroup = request->options->all_cgroups;
	attr->ksymbol = !request->plan->user_only;
	/* Before Linux 5.12, a mapping's record has its inode and no build id. */
	attr->build_id = attr->build_id && kernel_takes(*attr);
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
			munmap(ring->page, mapping_size(perf->pages[lane]));
			close(ring->fd);
			ring->page = NULL;
		}
	}
}

static int try_rings(struct perf *perf, const struct perf_request *request, struct error *err)
{
	bool samples = request->samples || request->options->off_cpu;
	int ret = 0;

	for (size_t i = 0; !ret && i < perf->cpus.len; i++) {
		struct perf_cpu *cpu = &perf->cpus.items[i];

		for (enum lane lane = 0; !ret && lane < LANES; lane++) {
			if (lane == LANE_PROCESSES ||
			    (samples && cpu_mask_has(request->chosen, cpu->cpu)))
				ret = map_ring(&cpu->lanes[lane], cpu->cpu, lane, perf->pages[lane],
					       err);
		}
	}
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

struct perf *perf_open(const struct perf_request *request, struct recording *recording,
		       struct error *err)
{
	struct perf *perf = xcalloc(1, sizeof(*perf));

	perf->recording = recording;
	perf->plan = request->plan;
	perf->loss_by_ring = !kernel_counts_loss();
	perf->overwrite = request->options->overwrite;
	perf->pages[LANE_PROCESSES] = PROCESS_RING_SIZE / sysconf(_SC_PAGESIZE);
	perf->pages[LANE_SAMPLES] = request->pages;
	add_kinds(perf, request);
	for (u32 cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (cpu_mask_has(request->online, cpu))
			vec_push(&perf->cpus,
				 { .cpu = cpu,
				   .latest = xcalloc(perf->kinds.len, sizeof(struct trailer)) });
	}
	if (!map_rings(perf, request, err))
		return perf;
	perf_close(perf);
	return NULL;
}

static void close_counters(struct perf_ring *ring, size_t keep)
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
			close_counters(&cpu->lanes[lane], 0);
			vec_free(&cpu->lanes[lane].counters);
			vec_free(&cpu->lanes[lane].ring.wrapped);
		}
		free(cpu->latest);
		backlog_free(&cpu->backlog);
		vec_free(&cpu->made);
		vec_free(&cpu->losses);
	}
	unmap_rings(perf);
	vec_free(&perf->cpus);
	vec_free(&perf->kinds);
	free(perf);
}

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
static int add_counter(struct perf *perf, struct perf_cpu *cpu, u32 index, int leader, pid_t tid,
		       bool at_exec, struct error *err)
{
	const struct perf_kind *kind = &perf->kinds.items[index];
	struct perf_ring *ring = &cpu->lanes[kind->lane];
	struct perf_counter counter = { .kind = index };
	struct perf_event_attr attr = kind->attr;

	attr.read_format = perf->loss_by_ring ? 0 : PERF_FORMAT_LOST;
	attr.disabled = attr.enable_on_exec = at_exec && leader < 0;
	if (kind->cgroup_fd)
		counter.fd = open_cgroup_counter(&attr, kind->cgroup_fd, (int)cpu->cpu, leader);
	else
		counter.fd = open_counter(&attr, tid, (int)cpu->cpu, leader);
	if (counter.fd < 0 && may_skip(perf, index, -counter.fd))
		return 0;
	if (counter.fd < 0)
		return refuse_counter(-counter.fd, kind->name, &attr, tid, err);
	ioctl(counter.fd, PERF_EVENT_IOC_ID, &counter.id);
	vec_push(&ring->counters, counter);
	if (kind->event)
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

static int attach_on_cpu(struct perf *perf, struct perf_cpu *cpu, enum lane lane, pid_t tid,
			 bool at_exec, struct error *err)
{
	struct perf_ring *ring = &cpu->lanes[lane];
	size_t before = ring->counters.len;
	int ret = -EINVAL;

	/*
	 * A thread and its child trade counters at a context switch, which parts a half-built
	 * group and gives EINVAL. A CPU that is offline for a moment gives ENODEV.
	 */
	for (int tries = 0; (ret == -EINVAL || ret == -ENODEV) && tries < 8; tries++) {
		close_counters(ring, before);
		if (ret == -ENODEV && tid < 0 && is_offline(cpu->cpu)) {
			warnings_add(perf->plan->warnings,
				     "CPU %u went offline, so it will have no %s", cpu->cpu,
				     lane == LANE_SAMPLES ? "samples" : "process records");
			return 0;
		}
		ret = 0;
		for (u32 i = 0; !ret && i < perf->kinds.len; i++) {
			const struct perf_kind *kind = &perf->kinds.items[i];

			if (kind->lane == lane)
				ret = add_counter(perf, cpu, i,
						  find_leader(ring, before, kind->leader), tid,
						  at_exec, err);
		}
	}
	return ret;
}

int perf_attach(struct perf *perf, enum lane lane, const struct found_thread *thread, bool at_exec,
		struct error *err)
{
	int ret = 0;

	perf->may_overlap |= thread->late;
	for (size_t i = 0; !ret && i < perf->cpus.len; i++) {
		if (perf->cpus.items[i].lanes[lane].page)
			ret = attach_on_cpu(perf, &perf->cpus.items[i], lane, thread->tid, at_exec,
					    err);
	}
	return ret;
}

int perf_start(struct perf *perf, enum lane lane, struct error *err)
{
	vec_for_each(cpu, &perf->cpus) {
		struct perf_ring *ring = &cpu->lanes[lane];

		ring->last.time = monotonic_now();
		vec_for_each(counter, &ring->counters) {
			if (ioctl(counter->fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd))
				return error_set(err, errno, "cannot give %s its ring: %m",
						 perf->kinds.items[counter->kind].name);
			/* Newer kernels count as lost what had no ring to go to. */
			perf_take_loss(counter);
		}
	}
	return 0;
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
