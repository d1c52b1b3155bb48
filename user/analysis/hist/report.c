// SPDX-License-Identifier: GPL-2.0
/* The stages of a report, in order: scan, count, merge. */
#include "analysis/hist/count.h"

struct event_slot {
	/* A string of the catalog, and how many events of that name came before it in its input. */
	u64 key[2];
	/* Its histogram, plus one; and the last input that had it, plus one. */
	u32 histogram, input;
};

/* A report, and all that it points into. */
struct whole {
	struct report report;
	struct plan plan;
	struct catalog catalog;
	struct merge merge;
	TABLE(struct event_slot) events;
	/* One for each input. */
	struct scan *scans;
};

static u32 histogram_for(struct whole *whole, const struct event *event)
{
	u64 key[2] = { (uintptr_t)strings_add(&whole->catalog.strings, event->name), 0 };
	struct event_slot *slot = table_add(&whole->events, &key);

	/* A name may stand twice in one input, for events that are still not the same. */
	if (slot->input == whole->catalog.input + 1) {
		key[1] = event->index;
		slot = table_add(&whole->events, &key);
	}
	slot->input = whole->catalog.input + 1;
	if (!slot->histogram) {
		vec_push(&whole->report.histograms, (struct histogram){ .event = event });
		slot->histogram = whole->report.histograms.len;
	}
	return slot->histogram - 1;
}

static int settle(struct whole *whole, const struct scan *scan, struct error *err)
{
	struct report *report = &whole->report;
	const struct plan *plan = &whole->plan;
	int ret = plan_settle(&whole->plan, scan->recording, scan->formats, err);

	report->mode = plan->mode;
	report->has_chains = plan->has_chains;
	for (const struct key *key = plan->keys; key < plan->keys + plan->nr_keys; key++)
		vec_push(&report->columns, (struct column){ .key = key->name,
							    .title = key->title,
							    .numeric = key->flags & KEY_NUMERIC });
	whole->catalog.needs_names = plan->needs & NEEDS_NAME;
	whole->catalog.needs_parents = plan->needs & NEEDS_PARENT;
	return ret;
}

static int count_input(struct whole *whole, struct scan *scan, const char *path, struct error *err)
{
	const struct recording *recording = scan->recording;
	struct report *report = &whole->report;
	struct job job = {
		.plan = &whole->plan,
		.scan = scan,
		.catalog = &whole->catalog,
		.histogram_of = xcalloc(recording->events.len, sizeof(u32)),
		.host = strings_add(&whole->catalog.strings, recording->host.name ?: path),
	};
	int ret;

	vec_for_each(event, &recording->events)
		job.histogram_of[(*event)->index] = histogram_for(whole, *event);
	job.nr_histograms = report->histograms.len;
	losses_settle(&scan->losses, recording->events.len, job.histogram_of,
		      report->histograms.items);
	report->first_time = min(report->first_time, scan->samples.first_time);
	report->last_time = max(report->last_time, scan->samples.last_time);
	ret = count_samples(&job, &whole->merge, err);
	free(job.histogram_of);
	return ret;
}

static int by_time(const void *left, const void *right)
{
	const struct gap *a = left, *b = right;

	int order = compare(a->first_time, b->first_time) ?: compare(a->cpu, b->cpu);

	return order ?: compare(a->count, b->count);
}

static void merge_all(struct whole *whole)
{
	struct report *report = &whole->report;
	unsigned int gather = whole->plan.gather;

	report->first_time = min(report->first_time, report->last_time);
	vec_for_each(histogram, &report->histograms)
		vec_sort(&histogram->gaps, by_time);
	merge_rows(&whole->merge);
	merge_unnamed(&whole->merge);
	if (gather & (GATHER_STACKS | GATHER_ADDRESSES))
		catalog_publish(&whole->catalog, report);
	if (gather & GATHER_ADDRESSES)
		merge_hits(&whole->merge);
	if (gather & GATHER_STACKS)
		merge_trees(&whole->merge);
}

static int by_text(const void *left, const void *right)
{
	return strcmp(*(char *const *)left, *(char *const *)right);
}

struct report *report_build(const struct report_options *options, struct error *err)
{
	struct whole *whole = xcalloc(1, sizeof(*whole));
	struct report *report = &whole->report;
	int ret = plan_init(&whole->plan, options, err);

	report->complete = true;
	report->first_time = U64_MAX;
	whole->catalog.filter = &whole->plan.filter;
	whole->merge = (struct merge){ .report = report,
				       .plan = &whole->plan,
				       .catalog = &whole->catalog };
	whole->scans = xcalloc(options->inputs.len, sizeof(*whole->scans));

	for (size_t i = 0; !ret && i < options->inputs.len; i++) {
		const char *path = options->inputs.items[i];
		struct scan *scan = &whole->scans[i];

		whole->catalog.input = i;
		ret = scan_run(scan, path, options, report, err);
		if (!ret && !i)
			ret = settle(whole, scan, err);
		ret = ret ?: count_input(whole, scan, path, err);
		scan_release(scan);
	}
	if (ret) {
		report_free(report);
		return NULL;
	}
	merge_all(whole);
	/* Workers warn as they come upon things. */
	vec_sort(&report->warnings, by_text);
	return report;
}

void report_free(struct report *report)
{
	struct whole *whole = container_of(report, struct whole, report);

	vec_for_each(histogram, &report->histograms) {
		vec_free(&histogram->rows);
		vec_free(&histogram->nodes);
		vec_free(&histogram->slices);
		vec_free(&histogram->hits);
		vec_free(&histogram->gaps);
	}
	vec_free(&report->histograms);
	vec_free(&report->columns);
	vec_free(&report->sites);
	vec_free(&report->tasks);
	vec_free(&report->unnamed);
	vec_free(&report->recordings);
	vec_for_each(share, &whole->merge.shares) {
		worker_free(share->worker);
		free(share->row_of);
	}
	vec_free(&whole->merge.shares);
	for (size_t i = 0; i < whole->plan.options->inputs.len; i++)
		scan_free(&whole->scans[i]);
	free(whole->scans);
	warnings_free(&report->warnings);
	table_free(&whole->events);
	catalog_free(&whole->catalog);
	plan_free(&whole->plan);
	free(whole);
}
