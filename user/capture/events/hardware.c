// SPDX-License-Identifier: GPL-2.0
#include "capture/events/hardware.h"

#include <unistd.h>

#include "capture/options/system.h"

/* The list of CPUs of each kind of core. A machine with one kind may name none. */
static void list_core_kinds(struct words *kinds)
{
	struct buffer text = {};
	struct words found = {};

	find_paths("/sys/bus/event_source/devices/*/cpus", &found);
	for (size_t i = 0; i < found.len; i++) {
		if (!read_text(&text, "%s", found.items[i]) && strcspn(text.items, "\n"))
			vec_push(kinds, xstrndup(text.items, strcspn(text.items, "\n")));
	}
	words_free(&found);
	vec_free(&text);
}

/* Opens the event for this thread, and closes it. Returns 0 or a negative errno. */
static int try_open(struct perf_event_attr attr, int cpu)
{
	int fd;

	attr.disabled = 1;
	fd = open_counter(&attr, 0, cpu, -1);
	return fd < 0 ? fd : close(fd);
}

/* Whether each kind of core accepts @attr or lacks its event. @lacking gets the CPUs that lack it. */
static bool accepted(const struct perf_event_attr *attr, const struct words *kinds,
		     struct buffer *lacking)
{
	bool some = false;

	lacking->len = 0;
	if (kinds->len < 2)
		return !try_open(*attr, -1);
	vec_for_each(cpus, kinds) {
		int ret = try_open(*attr, (int)strtol(*cpus, NULL, 10));

		if (ret == -ENOENT)
			buffer_printf(lacking, "%s%s", lacking->len ? "," : "", *cpus);
		else if (ret)
			return false;
		some |= !ret;
	}
	return some;
}

/* Apple's PMU needs exclude_guest, and AMD's IBS, which serves precise events, refuses it. */
static bool fit_attr(struct perf_event_attr *attr, u32 least_precise, const struct words *kinds,
		     struct buffer *lacking)
{
	for (int precise = attr->precise_ip; precise >= (int)least_precise; precise--) {
		for (int exclude_guest = attr->exclude_guest; exclude_guest >= 0; exclude_guest--) {
			struct perf_event_attr tried = *attr;

			tried.precise_ip = precise;
			tried.exclude_guest = exclude_guest;
			if (accepted(&tried, kinds, lacking)) {
				*attr = tried;
				return true;
			}
		}
	}
	attr->precise_ip = least_precise;
	return false;
}

bool hardware_fit(struct planned *event, struct warnings *warnings)
{
	u32 least_precise = event->precise_max ? 0 : event->attr.precise_ip;
	struct buffer lacking = {};
	struct words kinds = {};
	bool fits;

	list_core_kinds(&kinds);
	fits = fit_attr(&event->attr, least_precise, &kinds, &lacking);
	event->some_cores = fits && lacking.len;
	if (event->some_cores && warnings)
		warnings_add(warnings, "%s is not sampled on CPUs %s: that kind of core lacks it",
			     event->desc.name, buffer_text(&lacking));
	vec_free(&lacking);
	words_free(&kinds);
	return fits;
}

bool hardware_counts(const struct perf_event_attr *attr)
{
	return !try_open((struct perf_event_attr){ .size = PERF_ATTR_SIZE,
						   .type = attr->type,
						   .config = attr->config,
						   .exclude_kernel = attr->exclude_kernel,
						   .exclude_hv = attr->exclude_hv,
						   .exclude_guest = attr->exclude_guest },
			 -1);
}
