// SPDX-License-Identifier: GPL-2.0
/* Giving each event its histogram, by its name. */
#include "analysis/count/histograms.h"

#include "decode/perf/event-names.h"

/*
 * The name that an event on one kind of core shares with its twins, or NULL for any other event.
 * perf calls them "cpu_core/cycles/u" and "cpu_atom/cycles/u", which makes "cycles:u".
 */
static const char *name_on_any_core(const struct event *event, struct strings *pool)
{
	const char *name = event->name, *first = strchr(name, '/'), *last = strrchr(name, '/');
	bool generic =
		event->attr.type == PERF_TYPE_HARDWARE || event->attr.type == PERF_TYPE_HW_CACHE;
	/* The upper half of a generic event's config names the PMU. */
	bool on_one_pmu = generic && event->attr.config >> 32;

	if (first == last)
		return on_one_pmu ? strings_add(pool, name) : NULL;
	if (!on_one_pmu && strncmp(name, "cpu_", 4) && strncmp(name, "armv", 4) &&
	    strncmp(name, "apple_", 6))
		return NULL;
	return strings_addf(pool, "%.*s%s%s", (int)(last - first - 1), first + 1,
			    last[1] ? ":" : "", last + 1);
}

static void rename_histogram(struct histogram *histogram, const char *name, struct arena *arena)
{
	struct event *event = arena_alloc(arena, sizeof(*event));

	*event = *histogram->event;
	event->name = (char *)name;
	histogram->event = event;
}

u32 histogram_for(struct histogram_map *map, struct report *report, struct dictionary *dictionary,
		  const struct keyed_event *keyed)
{
	const struct event *event = keyed->event;
	const char *shared =
		report->query.merge_cores ? name_on_any_core(event, &dictionary->strings) : NULL;
	u64 key[2] = { (uintptr_t)(shared ?: strings_add(&dictionary->strings, event->name)), 0 };
	struct histogram_slot *slot = table_add(&map->slots, &key);
	struct histogram *histogram;

	if (slot->input == dictionary->input + 1 && !shared &&
	    !event_is_reloaded(slot->first, &event->attr)) {
		key[1] = event->index;
		slot = table_add(&map->slots, &key);
	}
	if (slot->input != dictionary->input + 1)
		slot->first = &event->attr;
	slot->input = dictionary->input + 1;
	if (!slot->histogram) {
		vec_push(&report->histograms, (struct histogram){ .event = event });
		slot->histogram = report->histograms.len;
	}
	histogram = &report->histograms.items[slot->histogram - 1];
	if (keyed->format)
		vec_push(&histogram->formats, keyed->format);
	if (shared && strcmp(histogram->event->name, event->name))
		rename_histogram(histogram, shared, &dictionary->arena);
	return slot->histogram - 1;
}
