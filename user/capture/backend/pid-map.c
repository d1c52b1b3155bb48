// SPDX-License-Identifier: GPL-2.0
/*
 * The host's id of each thread in our pid namespace. A new thread gives a FORK record with our id
 * for it, and straight after that its parent hits task_newtask with the host's.
 */
#include "capture/backend/pid-map.h"

#include "capture/events/host-pids.h"

#define FAILED "the pids in tracepoints' fields are the host's, not this pid namespace's: %s"

struct known_pid {
	/* The host's id. */
	u64 key;
	/* Ours, or 0. */
	u32 tid;
};

/* One of the two records of a thread's birth. */
struct birth {
	u64 parent, time;
	u32 id;
	bool host;
};

/* Where an event's payload has ids. The first is that of the thread that wrote it. */
struct pid_fields {
	VEC(u32) offsets;
};

struct pid_map {
	const struct perf *perf;
	TABLE(struct known_pid) known;
	VEC(struct birth) births;
	u32 child_offset;
	/* By event. */
	VEC(struct pid_fields) events;
	struct extents spare;
	struct buffer copies;
};

static void find_fields(const struct event_desc *desc, struct pid_fields *fields)
{
	struct event_format *format = event_desc_format(desc);

	for (size_t i = 0; format && i < format->fields.len; i++) {
		if (is_host_pid(format, &format->fields.items[i]))
			vec_push(&fields->offsets, format->fields.items[i].offset);
	}
	format_free(format);
}

static int watch_births(struct pid_map *map, struct perf *perf, struct error *err)
{
	struct perf_kind kind = { .name = "task:task_newtask",
				  .attr = perf_dummy_attr(),
				  .lane = LANE_PROCESSES,
				  .machine_id = NEW_TASKS_ID };
	struct event_desc desc;
	int ret = lookup_tracepoint(&desc, kind.name, err);

	if (!ret)
		map->child_offset = event_desc_offset(&desc, "pid");
	kind.attr.type = PERF_TYPE_TRACEPOINT;
	kind.attr.config = desc.config;
	kind.attr.sample_type |= PERF_SAMPLE_RAW;
	kind.attr.task = 1;
	kind.attr.exclude_kernel = kind.attr.inherit = 0;
	event_desc_free(&desc);
	return ret ?: perf_watch_machine(perf, &kind, err);
}

struct pid_map *pid_map_new(struct perf *perf)
{
	bool tracepoints = false;
	struct pid_map *map;
	struct error err;

	vec_for_each(event, &perf->plan->events)
		tracepoints |= event->desc.source == SOURCE_TRACEPOINT;
	if (!tracepoints || !in_pid_namespace())
		return NULL;
	map = xcalloc(1, sizeof(*map));
	map->perf = perf;
	vec_for_each(event, &perf->plan->events) {
		vec_push(&map->events, {});
		if (event->desc.source == SOURCE_TRACEPOINT)
			find_fields(&event->desc, vec_last(&map->events));
	}
	if (watch_births(map, perf, &err))
		warnings_add(perf->plan->warnings, FAILED, err.text);
	return map;
}

void pid_map_free(struct pid_map *map)
{
	if (!map)
		return;
	vec_for_each(fields, &map->events)
		vec_free(&fields->offsets);
	vec_free(&map->events);
	table_free(&map->known);
	vec_free(&map->births);
	vec_free(&map->spare);
	vec_free(&map->copies);
	free(map);
}

/* A @tid of 0 says that the host has given @host to a thread outside the namespace. */
static void learn(struct pid_map *map, u64 host, u32 tid)
{
	if (host && (tid || table_find(&map->known, &host)))
		table_add(&map->known, &host)->tid = tid;
}

void pid_map_scan(struct pid_map *map)
{
	struct pid_list pids = {}, threads = {}, tids = {};
	struct error err;
	pid_t *hosts;

	list_processes(&pids);
	vec_for_each(pid, &pids) {
		list_threads(*pid, &threads);
		vec_for_each(tid, &threads)
			vec_push(&tids, *tid);
	}
	hosts = xmemdup(tids.items, tids.len * sizeof(pid_t));
	if (find_host_pids(hosts, tids.len, &err)) {
		warnings_add(map->perf->plan->warnings, FAILED, err.text);
		tids.len = 0;
	}
	for (size_t i = 0; i < tids.len; i++)
		learn(map, hosts[i], tids.items[i]);
	free(hosts);
	vec_free(&tids);
	vec_free(&threads);
	vec_free(&pids);
}

static void add_birth(struct pid_map *map, const struct record *record)
{
	struct trailer origin = record_origin(record);
	/* Every parent outside the namespace has the id 0. */
	struct birth birth = { origin.tid ?: 1ULL << 32 | origin.cpu, origin.time, 0, false };
	const u8 *raw = (const u8 *)record + sizeof(struct profring_sample) + sizeof(u32);
	struct task_record task;

	birth.host = record->type == PERF_RECORD_SAMPLE;
	if (birth.host)
		birth.id = *(const unaligned_u32 *)(raw + map->child_offset);
	else if (record->type == PERF_RECORD_FORK &&
		 task_parse(record, record_body_size(record), &task))
		birth.id = task.tid;
	else
		return;
	vec_push(&map->births, birth);
}

static int compare_births(const void *left, const void *right)
{
	const struct birth *a = left, *b = right;

	return compare(a->parent, b->parent)	 ?:
		       compare(a->time, b->time) ?:
						   compare(a->host, b->host);
}

/* A record whose partner is still in a ring waits for a later round. */
static void pair_births(struct pid_map *map)
{
	struct birth *births = map->births.items;
	u64 now = monotonic_now();
	size_t kept = 0;

	vec_sort(&map->births, compare_births);
	for (size_t i = 0; i < map->births.len; i++) {
		if (i + 1 < map->births.len && !births[i].host && births[i + 1].host &&
		    births[i].parent == births[i + 1].parent) {
			learn(map, births[i + 1].id, births[i].id);
			i++;
		} else if (births[i].time + NSEC_PER_SEC > now) {
			births[kept++] = births[i];
		}
	}
	map->births.len = kept;
}

void pid_map_follow(struct pid_map *map, struct extents *extents)
{
	map->spare.len = 0;
	vec_for_each(extent, extents) {
		extent_for_each(record, extent) {
			if (record_origin(record).id == NEW_TASKS_ID)
				add_birth(map, record);
			else
				extents_add(&map->spare, record, record->size);
		}
	}
	extents_swap(extents, &map->spare);
	pair_births(map);
}

u32 pid_map_find(const struct pid_map *map, u32 host)
{
	const struct known_pid *known = map ? table_find(&map->known, &(u64){ host }) : NULL;

	if (!map || (s32)host <= 0)
		return host;
	return known && known->tid ? known->tid : host + FOREIGN_PIDS;
}

/* @record, or its translation in @map->copies. */
static const struct record *translate(struct pid_map *map, const struct record *record)
{
	const struct event *event =
		recording_find_id(map->perf->recording, record_origin(record).id);
	char *copy = map->copies.items + map->copies.len;
	struct profring_sample *head = (void *)copy;
	const struct pid_fields *fields;
	struct sample sample;

	/* The samples of --off-cpu are no longer their tracepoint's. */
	if (!event || event->index >= map->events.len ||
	    event->attr.config != map->perf->plan->events.items[event->index].attr.config)
		return record;
	fields = &map->events.items[event->index];
	if (!fields->offsets.len || sample_parse(map->perf->recording, record, &sample))
		return record;
	buffer_add(&map->copies, record, record->size);
	vec_for_each(offset, &fields->offsets) {
		unaligned_u32 *id =
			(unaligned_u32 *)(copy + (sample.raw - (const u8 *)record) + *offset);

		if (*offset + sizeof(*id) > sample.raw_size)
			continue;
		if (offset == fields->offsets.items && (s32)sample.tid > 0)
			learn(map, *id, sample.tid);
		*id = pid_map_find(map, *id);
		/* Threads outside the namespace all have the id 0, and spans would join them. */
		if (offset == fields->offsets.items && !sample.tid)
			head->pid = head->tid = *id;
	}
	return (const struct record *)copy;
}

void pid_map_translate(struct pid_map *map, struct extents *extents)
{
	size_t size = 0;

	vec_for_each(extent, extents)
		size += extent->size;
	map->spare.len = map->copies.len = 0;
	vec_reserve(&map->copies, size);
	vec_for_each(extent, extents) {
		extent_for_each(record, extent)
			extents_add(&map->spare,
				    record->type == PERF_RECORD_SAMPLE ? translate(map, record) :
									 record,
				    record->size);
	}
	extents_swap(extents, &map->spare);
}
