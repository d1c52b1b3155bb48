// SPDX-License-Identifier: GPL-2.0
#include "capture/backend/module.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "capture/events/refusal.h"

struct module_ring {
	u32 cpu;
	/* Neither is mapped under overwrite. */
	const struct profring_head_page *head;
	struct profring_tail_page *tail;
	struct ring ring;
};

struct module {
	const struct event_plan *plan;
	int fd;
	size_t page_size, ring_size;
	bool stopped;
	VEC(struct module_ring) rings;
	VEC(u64) ids;
	struct buffer snapshot;
};

static int refuse_ring(const struct module *module, int code, struct error *err)
{
	size_t pages = module->ring_size / module->page_size;

	if (module->ring_size > PROFRING_MAX_RING_SIZE)
		return error_set(err, E2BIG,
				 "a ring of %zu pages is over the limit of %u MiB: lower -m", pages,
				 PROFRING_MAX_RING_SIZE >> 20);
	if (code == EPERM)
		return error_set(
			err, code,
			"rings of %zu pages are over the limit on locked memory: lower -m, or raise 'ulimit -l'",
			pages);
	if (code == ENOMEM)
		return error_set(
			err, code,
			"no memory for rings of %zu pages: lower -m, or raise the module's max_memory_mb",
			pages);
	return error_set(err, code, "cannot make a ring of %zu pages: %m", pages);
}

static void *map(const struct module *module, size_t size, int rights, u64 offset)
{
	void *at = mmap(NULL, size, rights, MAP_SHARED, module->fd, (off_t)offset);

	return at == MAP_FAILED ? NULL : at;
}

static int add_ring(struct module *module, u32 cpu, bool overwrite, struct error *err)
{
	struct profring_add_ring request = {
		.cpu = cpu,
		.flags = overwrite ? PROFRING_RING_OVERWRITE : 0,
		.size = module->ring_size,
	};
	struct module_ring *ring;

	if (ioctl(module->fd, PROFRING_IOC_ADD_RING, &request))
		return refuse_ring(module, errno, err);
	vec_push(&module->rings, { .cpu = cpu });
	if (overwrite)
		return 0;

	ring = vec_last(&module->rings);
	ring->head =
		map(module, module->page_size + 2 * request.size, PROT_READ, request.head_offset);
	ring->tail = map(module, module->page_size, PROT_READ | PROT_WRITE, request.tail_offset);
	if (!ring->head || !ring->tail)
		return refuse_ring(module, errno, err);
	ring->ring = (struct ring){
		.shared_head = &ring->head->head,
		.shared_tail = &ring->tail->tail,
		.data = (const u8 *)ring->head + module->page_size,
		.size = request.size,
		.mirrored = true,
	};
	return 0;
}

static int refuse_event(const struct planned *event, int code, struct error *err)
{
	const char *name = event->offer.name;

	if (code == EBUSY)
		return error_set(
			err, code,
			"%s is being read already, and a producer's event has one reader at a time: stop the other",
			name);
	if (code == ENOENT && event->offer.producer)
		return error_set(err, code, "%s has gone: load its module again", name);
	if (code == EOPNOTSUPP)
		return error_set(err, code, "the module cannot sample %s: use --backend perf",
				 name);
	if (code == EACCES)
		return error_set(
			err, code,
			"no permission for %s: the module's counters and call chains need CAP_PERFMON; run as root",
			name);
	return error_set(err, code, "the module refuses %s: %m", name);
}

static int add_event(struct module *module, const struct planned *event, bool at_exec,
		     struct error *err)
{
	struct perf_event_attr attr = event->attr;
	struct profring_add_event request = {
		.attr = (uintptr_t)&attr,
		.filter = (uintptr_t)event->filter.tests.items,
		.nr_tests = event->filter.tests.len,
		.producer = event->offer.producer,
	};

	attr.enable_on_exec = at_exec && !event->offer.producer;
	if (ioctl(module->fd, PROFRING_IOC_ADD_EVENT, &request))
		return refuse_event(event, errno, err);
	vec_push(&module->ids, request.id);
	return 0;
}

struct module *module_open(const struct event_plan *plan, const struct cpu_mask *cpus, u32 pages,
			   bool overwrite, bool at_exec, struct error *err)
{
	struct module *module = xcalloc(1, sizeof(*module));
	int ret;

	module->plan = plan;
	module->page_size = sysconf(_SC_PAGESIZE);
	module->ring_size = pages * module->page_size;
	module->fd = device_open(err);
	ret = min(module->fd, 0);
	if (!ret && plan->groups)
		ret = error_set(
			err, EOPNOTSUPP,
			"the module cannot count event groups: drop the braces, or use --backend perf");
	for (u32 cpu = 0; !ret && cpu < MAX_CPUS; cpu++) {
		if (cpu_mask_has(cpus, cpu))
			ret = add_ring(module, cpu, overwrite, err);
	}
	for (size_t i = 0; !ret && i < plan->events.len; i++)
		ret = add_event(module, &plan->events.items[i], at_exec, err);
	if (!ret)
		return module;
	module_close(module);
	return NULL;
}

void module_close(struct module *module)
{
	if (!module)
		return;
	vec_for_each(ring, &module->rings) {
		if (ring->head)
			munmap((void *)ring->head, module->page_size + 2 * module->ring_size);
		if (ring->tail)
			munmap(ring->tail, module->page_size);
	}
	if (module->fd >= 0)
		close(module->fd);
	vec_free(&module->rings);
	vec_free(&module->ids);
	vec_free(&module->snapshot);
	free(module);
}

int module_fd(const struct module *module)
{
	return module->fd;
}

u64 module_id(const struct module *module, size_t index)
{
	return module->ids.items[index];
}

int module_attach(struct module *module, pid_t tid, struct error *err)
{
	for (size_t i = 0; i < module->ids.len; i++) {
		struct profring_attach request = { .id = module->ids.items[i], .tid = tid };
		const struct planned *event = &module->plan->events.items[i];

		if (!event->offer.producer && ioctl(module->fd, PROFRING_IOC_ATTACH, &request) &&
		    errno != EEXIST)
			return refuse_counter(errno, event->offer.name, &event->attr, tid, err);
	}
	return 0;
}

int module_start(struct module *module, struct error *err)
{
	if (ioctl(module->fd, PROFRING_IOC_START))
		return error_set(err, errno, "the module cannot start the events: %m");
	return 0;
}

void module_stop(struct module *module)
{
	ioctl(module->fd, PROFRING_IOC_STOP);
	module->stopped = true;
}

bool module_mark(struct module *module)
{
	bool pending = module->stopped;

	vec_for_each(ring, &module->rings)
		pending = pending || __atomic_load_n(&ring->head->lost_pending, __ATOMIC_RELAXED);
	pending = pending && ioctl(module->fd, PROFRING_IOC_FLUSH) > 0;
	vec_for_each(ring, &module->rings)
		ring_mark(&ring->ring);
	return !pending;
}

void module_collect(struct module *module, struct spans *spans)
{
	struct span span;

	vec_for_each(ring, &module->rings) {
		while (ring_next(&ring->ring, &span))
			spans_add(spans, span.data, span.size);
	}
	spans_add(spans, module->snapshot.items, module->snapshot.len);
}

void module_release(struct module *module)
{
	vec_for_each(ring, &module->rings) {
		if (ring->tail)
			ring_release(&ring->ring);
	}
	vec_free(&module->snapshot);
}

/* Returns how many bytes it took, or a negative errno. */
static s64 snapshot_ring(struct module *module, u32 cpu)
{
	struct profring_snapshot request = {
		.cpu = cpu,
		.size = PROFRING_SNAPSHOT_SIZE(module->ring_size, module->ids.len),
	};

	vec_reserve(&module->snapshot, request.size);
	request.buffer = (uintptr_t)(module->snapshot.items + module->snapshot.len);
	if (TEMP_FAILURE_RETRY(ioctl(module->fd, PROFRING_IOC_SNAPSHOT, &request)))
		return -errno;
	module->snapshot.len += request.size;
	return (s64)request.size;
}

int module_snapshot(struct module *module, struct error *err)
{
	s64 ret = !module->stopped && ioctl(module->fd, PROFRING_IOC_HOLD) ? -errno : 0;

	for (size_t i = 0; ret >= 0 && i < module->rings.len; i++) {
		do
			ret = snapshot_ring(module, module->rings.items[i].cpu);
		while (ret > 0 && module->stopped);
	}
	return ret < 0 ? error_set(err, (int)-ret, "cannot take a snapshot: %m") : 0;
}
