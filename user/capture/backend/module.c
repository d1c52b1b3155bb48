// SPDX-License-Identifier: GPL-2.0
/* The rings of a session of the module. */
#include "capture/backend/module-state.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "capture/events/device.h"
#include "capture/options/system.h"

/* Expanded records are handed out in rounds of about this size, so that they stay in the cache. */
#define ROUND_SIZE (256 << 10)
/* How long to wait for the writers at the end, in milliseconds. */
#define PATIENCE 5000
/* A snapshot needs no writer to finish, and a hang is what a flight recorder is for. */
#define OVERWRITE_PATIENCE 1000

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
	dense_decoder_free(&module->decoder);
	site_namer_free(&module->namer);
	vec_free(&module->made);
	free(module);
}

static void list_fds(struct backend *backend, struct pollfds *fds)
{
	struct module *module = to_module(backend);

	vec_push(fds, { .fd = module->fd, .events = module->overwrite ? POLLPRI : POLLIN });
}

static int start(struct backend *backend, struct error *err)
{
	if (ioctl(to_module(backend)->fd, PROFRING_IOC_START))
		return error_set(err, errno, "the module cannot start the events: %m");
	return 0;
}

static void stop(struct backend *backend)
{
	struct module *module = to_module(backend);
	u64 patience = module->overwrite ? OVERWRITE_PATIENCE : PATIENCE;

	if (TEMP_FAILURE_RETRY(ioctl(module->fd, PROFRING_IOC_STOP_WITHIN, &patience)))
		backend->hung = errno == ETIMEDOUT;
	if (backend->hung)
		warnings_add(
			module->plan->warnings,
			"a CPU has not answered for %llu ms and may be hung: all whole records were read, but the latest loss may be uncounted",
			patience);
	module->stopped = true;
}

void module_keep_open(struct backend *backend, int fd)
{
	ioctl(to_module(backend)->fd, PROFRING_IOC_KEEP_OPEN, &(u64){ fd });
}

/* Returns how many bytes of @data went into @module->made, or a negative errno. */
static s64 expand(struct module *module, u32 cpu, const void *data, size_t size, size_t limit,
		  struct error *err)
{
	s64 taken = dense_expand(&module->decoder, data, size, cpu, &module->made, limit);

	if (taken < 0)
		return error_set(err, EBADMSG, "the ring of CPU %u has a malformed record", cpu);
	return taken;
}

/* Returns how many bytes the ring had, or a negative errno. @copy is scratch space. */
static s64 snapshot_ring(struct module *module, u32 cpu, struct buffer *copy, struct error *err)
{
	struct profring_snapshot request;
	size_t events;
	int code;

	/* The buffer needs room for the loss of each event, and an event may appear at any time. */
	do {
		events = module->decoder.events.len;
		request = (struct profring_snapshot){
			.cpu = cpu, .size = PROFRING_SNAPSHOT_SIZE(module->ring_size, events)
		};
		vec_reserve(copy, request.size);
		request.buffer = (uintptr_t)copy->items;
		code = TEMP_FAILURE_RETRY(ioctl(module->fd, PROFRING_IOC_SNAPSHOT, &request)) ?
			       errno :
			       0;
		module_find_events(&module->backend);
	} while (code == ENOBUFS && module->decoder.events.len > events);
	if (code)
		return error_set(err, code, "cannot take a snapshot: %m");
	if (module->expands)
		return expand(module, cpu, copy->items, request.size, SIZE_MAX, err);
	buffer_add(&module->made, copy->items, request.size);
	return (s64)request.size;
}

static int snapshot_rings(struct module *module, struct error *err)
{
	bool quiet = module->stopped && !module->backend.hung;
	struct buffer copy = {};
	s64 ret = 0;

	if (!quiet && ioctl(module->fd, PROFRING_IOC_HOLD))
		return error_set(err, errno, "cannot take a snapshot: %m");
	for (size_t i = 0; ret >= 0 && i < module->rings.len; i++) {
		do
			ret = snapshot_ring(module, module->rings.items[i].cpu, &copy, err);
		while (ret > 0 && quiet);
	}
	vec_free(&copy);
	return (int)min(ret, 0);
}

static int mark_rings(struct backend *backend, bool snapshot, struct error *err)
{
	struct module *module = to_module(backend);
	bool pending = module->stopped;

	if (module->overwrite) {
		module_find_events(&module->backend);
		return snapshot ? snapshot_rings(module, err) : 0;
	}
	vec_for_each(ring, &module->rings)
		pending = pending || __atomic_load_n(&ring->head->lost_pending, __ATOMIC_RELAXED);
	pending = pending && ioctl(module->fd, PROFRING_IOC_FLUSH) > 0;
	vec_for_each(ring, &module->rings)
		ring_mark(&ring->ring);
	/* After the marks, so that every marked record is of a known event. */
	module_find_events(&module->backend);
	return pending;
}

static int mark(struct backend *backend, bool snapshot, struct error *err)
{
	const struct module *module = to_module(backend);
	int ret = mark_rings(backend, snapshot, err);
	u64 last_load = module->plan->producers ? module_last_load(module->fd) : 0;

	backend->last_load = last_load > module->opened_at ? last_load : 0;
	return ret;
}

/* Returns 1 if the round is full before @ring has been read to its mark. */
static int collect_ring(struct module *module, struct module_ring *ring, struct extents *extents,
			struct error *err)
{
	struct extent extent;
	s64 taken;

	if (!ring_next(&ring->ring, &extent))
		return 0;
	if (!module->expands) {
		extents_add(extents, extent.data, extent.size);
		return 0;
	}
	taken = expand(module, ring->cpu, extent.data, extent.size, ROUND_SIZE, err);
	if (taken < 0)
		return (int)taken;
	ring->ring.tail -= extent.size - taken;
	return (size_t)taken < extent.size;
}

static void warn_of_unfiltered_loss(struct module *module)
{
	vec_for_each(event, &module->plan->events) {
		if (event->filter.tests.len && !event->placeholder &&
		    module->decoder.events.items[event->id - PROFRING_ID_BASE].lost_unfiltered)
			warnings_add(
				module->plan->warnings,
				"%s lost records before its filter was in place, so that count includes records that the filter would have dropped",
				event->desc.name);
	}
}

static int collect(struct backend *backend, struct extents *extents, struct error *err)
{
	struct module *module = to_module(backend);
	int ret = 0;

	for (size_t i = 0; !ret && i < module->rings.len; i++)
		ret = collect_ring(module, &module->rings.items[i], extents, err);
	if (backend->remapped_at)
		site_namer_remap(&module->namer, backend->remapped_at, &module->made);
	if (backend->last_load)
		site_namer_run(&module->namer, module->fd, backend->last_load, &module->made);
	extents_add(extents, module->made.items, module->made.len);
	if (module->stopped && !ret)
		warn_of_unfiltered_loss(module);
	return ret;
}

static void release(struct backend *backend)
{
	struct module *module = to_module(backend);

	vec_for_each(ring, &module->rings) {
		if (ring->tail)
			ring_release(&ring->ring);
	}
	module->made.len = 0;
	if (module->overwrite)
		vec_free(&module->made);
}

static const struct backend_ops module_ops = {
	.name = "module",
	.attach = module_attach,
	.list_fds = list_fds,
	.start = start,
	.stop = stop,
	.find_events = module_find_events,
	.enable = module_enable,
	.set_filter = module_set_filter,
	.detach = module_detach,
	.mark = mark,
	.collect = collect,
	.release = release,
	.close = close_module,
};

static int set_up(struct module *module, const struct module_request *request, struct error *err)
{
	int ret = 0;

	module->fd = device_open(err);
	if (module->fd < 0)
		return module->fd;
	if (module->plan->needs_perf)
		return error_set(
			err, EOPNOTSUPP, "the module cannot serve %s: %s", module->plan->needs_perf,
			module->plan->producers ?
				"record the producers' events, which need it, in another run" :
				"use --backend perf");
	for (u32 cpu = 0; !ret && cpu < MAX_CPUS; cpu++) {
		if (cpu_mask_has(request->cpus, cpu))
			ret = add_ring(module, cpu, err);
	}
	return ret ?: module_add_events(module, request, err);
}

static void undo_module(void *module)
{
	close_module(&((struct module *)module)->backend);
}

struct backend *module_open(const struct module_request *request, struct error *err)
{
	struct module *module = xcalloc(1, sizeof(*module));
	undo_if_no_memory(undo_module, module);

	module->backend = (struct backend){ .ops = &module_ops, .pages = request->pages };
	module->plan = request->plan;
	module->opened_at = monotonic_now();
	module->nr_cpus = cpu_mask_count(request->cpus);
	module->overwrite = request->overwrite;
	module->page_size = sysconf(_SC_PAGESIZE);
	module->ring_size = request->pages * module->page_size;
	if (!set_up(module, request, err))
		return &module->backend;
	vec_for_each(event, &request->plan->events)
		event->id = 0;
	close_module(&module->backend);
	return NULL;
}
