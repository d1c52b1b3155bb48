// SPDX-License-Identifier: GPL-2.0
#include "capture/backend/module.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "capture/backend/ring.h"
#include "capture/events/refusal.h"
#include "capture/system.h"

struct module_ring {
	u32 cpu;
	/* Neither is mapped under overwrite. */
	const struct profring_head_page *head;
	struct profring_tail_page *tail;
	struct ring ring;
};

struct module {
	struct backend backend;
	struct event_plan *plan;
	int fd;
	u32 nr_cpus;
	size_t page_size, ring_size;
	bool overwrite, stopped;
	VEC(struct module_ring) rings;
	VEC(u64) ids;
	struct buffer snapshot;
};

static struct module *to_module(struct backend *backend)
{
	return container_of(backend, struct module, backend);
}

/* Whether a ring for each CPU would pass the module's parameter max_memory_mb. */
static bool over_module_limit(const struct module *module)
{
	struct buffer text = {};
	u64 limit;

	read_text(&text, "/sys/module/profring/parameters/max_memory_mb");
	limit = strtoull(text.items, NULL, 10) << 20;
	vec_free(&text);
	limit = limit ?: (u64)sysconf(_SC_PHYS_PAGES) * module->page_size / 2;
	return (u64)module->nr_cpus * module->ring_size * (module->overwrite ? 2 : 1) >= limit;
}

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
	if (code == ENOMEM && !over_module_limit(module))
		return error_set(err, code,
				 "not enough free memory for rings of %zu pages: lower -m", pages);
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

static int add_ring(struct module *module, u32 cpu, struct error *err)
{
	struct profring_add_ring request = {
		.cpu = cpu,
		.flags = module->overwrite ? PROFRING_RING_OVERWRITE : 0,
		.size = module->ring_size,
	};
	struct module_ring *ring;

	if (ioctl(module->fd, PROFRING_IOC_ADD_RING, &request))
		return refuse_ring(module, errno, err);
	vec_push(&module->rings, { .cpu = cpu });
	if (module->overwrite)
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
	const char *name = event->desc.name;

	if (code == EBUSY)
		return error_set(
			err, code,
			"%s is being read already, and a producer's event has one reader at a time: stop the other",
			name);
	if (code == ENOENT && event->desc.producer)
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
		.producer = event->desc.producer,
	};

	attr.enable_on_exec = at_exec && !event->desc.producer;
	if (ioctl(module->fd, PROFRING_IOC_ADD_EVENT, &request))
		return refuse_event(event, errno, err);
	vec_push(&module->ids, request.id);
	return 0;
}

static void close_module(struct backend *backend)
{
	struct module *module = to_module(backend);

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

static void list_fds(struct backend *backend, struct pollfds *fds)
{
	struct module *module = to_module(backend);

	vec_push(fds, { .fd = module->fd, .events = module->overwrite ? POLLPRI : POLLIN });
}

static int attach(struct backend *backend, const struct found_thread *thread, bool at_exec,
		  struct error *err)
{
	struct module *module = to_module(backend);

	/* The module took this from each event's attr. */
	(void)at_exec;
	for (size_t i = 0; i < module->ids.len; i++) {
		struct profring_attach request = { .id = module->ids.items[i], .tid = thread->tid };
		const struct planned *event = &module->plan->events.items[i];

		if (!event->desc.producer && ioctl(module->fd, PROFRING_IOC_ATTACH, &request) &&
		    errno != EEXIST)
			return refuse_counter(errno, event->desc.name, &event->attr, thread->tid,
					      err);
	}
	return 0;
}

static int start(struct backend *backend, struct error *err)
{
	if (ioctl(to_module(backend)->fd, PROFRING_IOC_START))
		return error_set(err, errno, "the module cannot start the events: %m");
	return 0;
}

static void stop(struct backend *backend)
{
	ioctl(to_module(backend)->fd, PROFRING_IOC_STOP);
	to_module(backend)->stopped = true;
}

static int enable(struct backend *backend, u32 event, bool on, struct error *err)
{
	(void)backend, (void)event, (void)on;
	return error_set(err, EOPNOTSUPP, "the module cannot pause events: use --backend perf");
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

static int snapshot_rings(struct module *module, struct error *err)
{
	s64 ret = !module->stopped && ioctl(module->fd, PROFRING_IOC_HOLD) ? -errno : 0;

	for (size_t i = 0; ret >= 0 && i < module->rings.len; i++) {
		do
			ret = snapshot_ring(module, module->rings.items[i].cpu);
		while (ret > 0 && module->stopped);
	}
	return ret < 0 ? error_set(err, (int)-ret, "cannot take a snapshot: %m") : 0;
}

static int mark(struct backend *backend, bool snapshot, struct error *err)
{
	struct module *module = to_module(backend);
	bool pending = module->stopped;

	if (module->overwrite)
		return snapshot ? snapshot_rings(module, err) : 0;
	vec_for_each(ring, &module->rings)
		pending = pending || __atomic_load_n(&ring->head->lost_pending, __ATOMIC_RELAXED);
	pending = pending && ioctl(module->fd, PROFRING_IOC_FLUSH) > 0;
	vec_for_each(ring, &module->rings)
		ring_mark(&ring->ring);
	return pending;
}

static void collect(struct backend *backend, struct extents *extents)
{
	struct module *module = to_module(backend);
	struct extent extent;

	vec_for_each(ring, &module->rings) {
		while (ring_next(&ring->ring, &extent))
			extents_add(extents, extent.data, extent.size);
	}
	extents_add(extents, module->snapshot.items, module->snapshot.len);
}

static void release(struct backend *backend)
{
	struct module *module = to_module(backend);

	vec_for_each(ring, &module->rings) {
		if (ring->tail)
			ring_release(&ring->ring);
	}
	vec_free(&module->snapshot);
}

static const struct backend_ops module_ops = {
	.name = "module",
	.attach = attach,
	.list_fds = list_fds,
	.start = start,
	.stop = stop,
	.enable = enable,
	.mark = mark,
	.collect = collect,
	.release = release,
	.close = close_module,
};

static int set_up(struct module *module, const struct module_request *request, struct error *err)
{
	const struct event_plan *plan = module->plan;
	int ret = 0;

	module->fd = device_open(err);
	if (module->fd < 0)
		return module->fd;
	if (plan->needs_perf)
		return error_set(err, EOPNOTSUPP, "the module cannot serve %s: use --backend perf",
				 plan->needs_perf);
	for (u32 cpu = 0; !ret && cpu < MAX_CPUS; cpu++) {
		if (cpu_mask_has(request->cpus, cpu))
			ret = add_ring(module, cpu, err);
	}
	for (size_t i = 0; !ret && i < plan->events.len; i++)
		ret = add_event(module, &plan->events.items[i], request->at_exec, err);
	return ret;
}

struct backend *module_open(const struct module_request *request, struct recording *recording,
			    struct error *err)
{
	struct module *module = xcalloc(1, sizeof(*module));

	module->backend = (struct backend){ &module_ops, request->pages };
	module->plan = request->plan;
	module->nr_cpus = cpu_mask_count(request->cpus);
	module->overwrite = request->overwrite;
	module->page_size = sysconf(_SC_PAGESIZE);
	module->ring_size = request->pages * module->page_size;
	if (set_up(module, request, err)) {
		close_module(&module->backend);
		return NULL;
	}
	for (size_t i = 0; i < module->ids.len; i++)
		recording_add_id(recording, recording->events.items[i], module->ids.items[i]);
	return &module->backend;
}
