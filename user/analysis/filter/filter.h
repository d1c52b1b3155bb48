/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which samples and rows to keep, for a profile or for a stream of records. The tests may be made
 * from many threads at once.
 */
#ifndef PROFRING_ANALYSIS_FILTER_FILTER_H
#define PROFRING_ANALYSIS_FILTER_FILTER_H

#include "analysis/model/report.h"
#include "analysis/filter/time-filter.h"
#include "decode/trace/filter.h"

struct id_list {
	u32 *items;
	size_t len, room;
};

struct event_filter {
	/* -e leaves the event out, or --filter names a field that it lacks. */
	bool dropped, lacks_fields;
	/* It has the returns of calls, so filter_sample() leaves --filter to whoever knows their entries. */
	bool follows_entries;
	bool wait;
	struct field_filter fields;
};

/* An empty list lets everything through. */
struct filter {
	struct filter_options options;
	struct cpu_mask *cpus;
	struct words events, comms, dsos, symbols;
	struct id_list pids, tids;
	struct time_filter time;
	/* By event index, for the recording that was last bound. */
	VEC(struct event_filter) by_event;
	/* Of that recording, for the names of kernel functions in --filter. The caller sets it. */
	const struct spaces *spaces;
	/* What the tests have met, for filter_explain(). */
	struct filter_history *history;
};

/* Whether any filter was typed. */
bool filter_options_given(const struct filter_options *options);

/* @filter is zeroed; free it after a failure too. The strings of @options outlive it. */
int filter_init(struct filter *filter, const struct filter_options *options, struct error *err);
void filter_free(struct filter *filter);

/* Gets ready for the samples of @recording's present events. */
int filter_bind(struct filter *filter, const struct recording *recording,
		const struct formats *formats, struct error *err);

/* The same for made-up events, one by one in the order of their indexes. @format may be NULL. */
int filter_bind_event(struct filter *filter, const struct event *event,
		      const struct event_format *format, struct error *err);

/* Fails if a name after -e, or a field of --filter, was in no recording that has been bound. */
int filter_check_events(const struct filter *filter, struct error *err);
/* The same for -e alone. */
int filter_check_names(const struct filter *filter, struct error *err);

/* Whether --time is relative, so that filter_set_extent() must come before any sample. */
static inline bool filter_needs_extent(const struct filter *filter)
{
	return filter->time.relative;
}

/* The times are those of the recording's struct sample_summary. */
static inline void filter_set_extent(struct filter *filter, u64 first, u64 last)
{
	time_filter_set_extent(&filter->time, first, last);
}

/* Whether filter_sample() and filter_site() can ever be false. */
bool filter_has_sample_tests(const struct filter *filter);
bool filter_has_site_tests(const struct filter *filter);

/* -e, -C, --time and --filter. A wait passes --time if any part of it does. */
bool filter_sample(const struct filter *filter, const struct sample *sample);
/* --filter alone. */
bool filter_fields(const struct filter *filter, const struct sample *sample);
bool filter_task(const struct filter *filter, const struct task *task);
bool filter_site(const struct filter *filter, const struct site *site);

/* For when nothing passed: says which filter is to blame, and what would have passed it. */
void filter_explain(const struct filter *filter, struct warnings *warnings);

struct kernel_at {
	const struct spaces *spaces;
	u64 time;
	/* The last name that was found, or NULL. The caller frees it. */
	char *name;
};

/* An address_names.find, whose @context is a struct kernel_at. Filters and labels share its names. */
const char *kernel_name_at(void *context, u64 address, u64 *offset);

#endif
