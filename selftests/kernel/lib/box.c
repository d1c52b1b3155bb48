// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "lib/box.h"

/* One CPU's copy.  @data holds the ring twice, so that each record is in one piece. */
struct copy {
	struct profring_box_read request;
	struct profring_box_loss losses[BOX_EVENTS];
	char *data;
};

void reload_profring(const char *parameters)
{
	unload_module("profring_probe");
	unload_module("profring");
	REQUIRE(!load_module_with("profring", parameters));
}

static void take_item(struct box *box, const struct profring_item *item)
{
	const struct profring_item_site *site = (const void *)item;

	if (item->kind == PROFRING_ITEM_RING) {
		box->size = ((const struct profring_item_ring *)item)->size;
	} else if (item->kind == PROFRING_ITEM_EVENT) {
		REQUIRE(box->nr_events < BOX_EVENTS);
		box->events[box->nr_events++] = (const void *)item;
	} else if (item->kind == PROFRING_ITEM_SITE) {
		REQUIRE(site->site < MAX_SITES && site->event < box->nr_events);
		box->expander.sites[site->site] =
			(struct site){ true,
				       box->events[site->event]->flags & PROFRING_EVENT_TYPED,
				       box->events[site->event]->type,
				       site->size,
				       site->event,
				       site->ip };
	}
}

int box_open(struct box *box)
{
	struct profring_box_catalog request = { (uintptr_t)box->catalog, sizeof(box->catalog) };
	int fd = open(PROFRING_DEVICE, O_RDONLY), err;

	memset(box, 0, offsetof(struct box, catalog));
	box->expander.fd = -1;
	err = call(fd, PROFRING_IOC_BOX_CATALOG, &request);
	close(fd);
	REQUIRE(request.size <= sizeof(box->catalog));
	for (size_t at = 0; !err && at < request.size;) {
		const struct profring_item *item = (const void *)(box->catalog + at);

		REQUIRE(item->size && item->size % 8 == 0);
		take_item(box, item);
		at += item->size;
	}
	return err;
}

/* Returns the event's number, or -1. */
int box_find(const struct box *box, const char *name)
{
	for (unsigned int i = 0; i < box->nr_events; i++)
		if (!strcmp(box->events[i]->name, name))
			return i;
	return -1;
}

static void copy_cpu(struct copy *copy, int cpu, size_t size)
{
	int fd = open(PROFRING_DEVICE, O_RDONLY);

	copy->data = malloc(2 * size);
	copy->request = (struct profring_box_read){ .cpu = cpu,
						    .nr_events = BOX_EVENTS,
						    .data = (uintptr_t)copy->data,
						    .size = size,
						    .losses = (uintptr_t)copy->losses };
	REQUIRE(copy->data && !call(fd, PROFRING_IOC_BOX_READ, &copy->request));
	memcpy(copy->data + size, copy->data, size);
	close(fd);
}

/* Returns @at, or the start of the next whole record; or 0 in *@found. */
static __u64 next_whole(const struct profring_box_state *state, __u64 at, bool *found)
{
	__u64 next = at < state->head ? at : ~0ULL;

	for (int i = 0; i < PROFRING_MAX_SPANS && state->oldest <= state->head; i++) {
		__u64 start = state->whole[i].start > at ? state->whole[i].start : at;

		if (start < state->whole[i].end && start < next)
			next = start;
	}
	*found = next != ~0ULL;
	return next;
}

static size_t audit_cpu(struct audit *audit, struct box *box, const int *indexes, int cpu)
{
	size_t others = 0, length;
	struct copy copy;
	bool found;

	copy_cpu(&copy, cpu, box->size);
	for (unsigned int i = 0; i < box->nr_events; i++) {
		__u64 lost = copy.losses[i].overwritten + copy.losses[i].dropped;

		if (indexes[i] < 0)
			continue;
		REQUIRE(!lost == !copy.losses[i].first_time);
		audit->tallies[audit->events[indexes[i]]][cpu] = (struct tally){ .lost = lost };
		audit->lost += lost;
	}
	for (__u64 at = copy.request.state.oldest;
	     at = next_whole(&copy.request.state, at, &found), found; at += length) {
		struct profring_sample *sample =
			(void *)expand(&box->expander, cpu, copy.data + at % box->size, &length);
		const struct profring_box_loss *loss = &copy.losses[sample->id];

		if (at < loss->last[loss->overwritten & 1].end)
			continue;
		REQUIRE(sample->time >= loss->last[loss->overwritten & 1].time);
		others += indexes[sample->id] < 0;
		if (indexes[sample->id] < 0)
			continue;
		sample->id = PROFRING_ID_BASE + indexes[sample->id];
		audit_record(audit, cpu, sample);
	}
	free(copy.data);
	return others;
}

size_t box_audit(struct audit *audit, unsigned int events)
{
	static const char *const names[] = PROBE_NAMES;
	static struct box box;
	int indexes[BOX_EVENTS];
	size_t others = 0;

	audit_init(audit, events | DENSE);
	REQUIRE(!box_open(&box));
	memset(indexes, -1, sizeof(indexes));
	for (int i = 0; i < audit->nr_events; i++) {
		int number = box_find(&box, names[audit->events[i]]);

		REQUIRE(number >= 0);
		indexes[number] = i;
	}
	for (int cpu = 0; cpu < PROBE_CPUS; cpu++)
		others += audit_cpu(audit, &box, indexes, cpu);
	return others;
}
