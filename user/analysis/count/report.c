// SPDX-License-Identifier: GPL-2.0
/* The answer to one question: plan, count each input, merge. */
#include "analysis/count/merge.h"
#include "analysis/model/feed.h"
#include "analysis/count/histograms.h"
#include "analysis/count/values.h"
#include "analysis/count/weight.h"
#include "base/search.h"

/* A wait is cut at every step of the time key, so the steps bound the work. */
#define MAX_WAIT_STEPS 1000000

/* A report, and all that it points into. */
struct report_ctx {
	struct report report;
	struct plan plan;
	struct dictionary dictionary;
	struct histogram_map histograms;
	struct job job;
	struct merge merge;
};

static void describe_inputs(struct report *report, const struct profile *profile)
{
	report->recordings.len = report->inputs.len = report->sample_bytes = 0;
	report->complete = true;
	report->first_time = U64_MAX;
	vec_for_each(scan, &profile->scans) {
		const struct sample_summary *samples = &scan->samples;

		vec_push(&report->recordings, scan->recording);
		vec_push(&report->inputs, { scan->path, samples->first_time, samples->last_time });
		report->complete &= input_complete(scan->input);
		report->sample_bytes += samples->bytes;
		report->first_time = min(report->first_time, samples->first_time);
		report->last_time = max(report->last_time, samples->last_time);
	}
	report->first_time = min(report->first_time, report->last_time);
	report->timeline = &profile->timeline;
	memcpy(report->records, profile->records, sizeof(report->records));
}

static struct column column_of(const struct key *key, bool spans)
{
	return (struct column){
		.key = key->name,
		.title = key->title,
		.numeric = key->flags & KEY_NUMERIC,
		.ranges = key->flags & KEY_RANGES,
		.is_signed = key->flags & KEY_SIGNED,
		.nanoseconds = key->flags & KEY_NANOSECONDS ||
			       (spans && !strcmp(key->field ?: "", "duration")),
	};
}

static int settle(struct report_ctx *ctx, const struct keyed_events *events, bool all_branch,
		  struct error *err)
{
	struct report *report = &ctx->report;
	const struct plan *plan = &ctx->plan;
	int ret = plan_settle(&ctx->plan, events, all_branch, err);

	report->mode = plan->mode;
	report->has_chains = plan->has_chains;
	for (size_t i = 0; i < plan->nr_keys; i++)
		vec_push(&report->columns, column_of(&plan->keys[i], report->query.feed));
	ctx->dictionary.needs_names = plan->needs & NEEDS_NAME;
	ctx->dictionary.needs_program = plan->needs & NEEDS_PROGRAM;
	ctx->dictionary.parent = plan->needs & NEEDS_PARENT ? plan->parent : NULL;
	return ret;
}

/* Settles the plan from the events of all inputs that the filter keeps. */
static int settle_from_inputs(struct report_ctx *ctx, struct error *err)
{
	struct filter *filter = &ctx->plan.filter;
	bool any_branch = false, any_plain = false;
	struct keyed_events events = {};
	int ret = 0;

	vec_for_each(scan, &ctx->report.profile->scans) {
		bool branches = false;

		ret = ret ?: filter_bind(filter, scan->recording, scan->formats, err);
		for (size_t i = 0; !ret && i < scan->recording->events.len; i++) {
			const struct event *event = scan->recording->events.items[i];

			if (filter->by_event.items[i].dropped)
				continue;
			vec_push(&events, { event, formats_find(scan->formats, event) });
			branches |= event_has_branches(event);
		}
		any_branch |= branches;
		any_plain |= !branches && scan->samples.count;
	}
	ret = ret ?: filter_check_events(filter, err);
	ret = ret ?: settle(ctx, &events, any_branch && !any_plain, err);
	vec_free(&events);
	return ret;
}

static void begin_input(struct report_ctx *ctx, const struct scan *scan)
{
	ctx->dictionary.input = scan - ctx->report.profile->scans.items;
	ctx->job.scan = scan;
	ctx->plan.filter.spaces = scan->spaces;
	ctx->job.host =
		strings_add(&ctx->dictionary.strings, scan->recording->host.name ?: scan->path);
	ctx->job.events.len = 0;
	filter_set_extent(&ctx->plan.filter, scan->samples.first_time, scan->samples.last_time);
}

/* Returns the event's histogram, or NULL if the filter drops it. */
static struct histogram *add_job_event(struct report_ctx *ctx, const struct keyed_event *keyed)
{
	const struct plan *plan = &ctx->plan;
	const struct event_filter *filter = &plan->filter.by_event.items[ctx->job.events.len];
	struct job_event event = { .histogram = NO_INDEX,
				   .wait = filter->wait,
				   .format = keyed->format };

	if (!filter->dropped)
		event.histogram =
			histogram_for(&ctx->histograms, &ctx->report, &ctx->dictionary, keyed);
	if (!filter->dropped && keyed->format) {
		event.fields =
			arena_alloc(&ctx->dictionary.arena, (plan->nr_keys + 1) * sizeof(void *));
		for (size_t i = 0; i < plan->nr_keys; i++)
			event.fields[i] = key_field(&plan->keys[i], keyed->format);
		event.fields[plan->nr_keys] = key_field(&plan->value, keyed->format);
	}
	event.weighs_value = weighs_value(plan, key_field(&plan->value, keyed->format));
	if (!filter->dropped)
		ctx->report.histograms.items[event.histogram].weighs_value |= event.weighs_value;
	vec_push(&ctx->job.events, event);
	ctx->job.nr_histograms = ctx->report.histograms.len;
	return filter->dropped ? NULL : &ctx->report.histograms.items[event.histogram];
}

/* The first of a feed's events suffers from the loss and the throttling of all the input's events. */
static struct histogram *histogram_of(struct report_ctx *ctx, u32 event)
{
	u32 index = ctx->report.query.feed ? NO_INDEX : ctx->job.events.items[event].histogram;

	for (size_t i = 0; ctx->report.query.feed && index == NO_INDEX && i < ctx->job.events.len;
	     i++)
		index = ctx->job.events.items[i].histogram;
	return index == NO_INDEX ? NULL : &ctx->report.histograms.items[index];
}

static void add_losses(struct report_ctx *ctx, const struct scan *scan)
{
	vec_for_each(gap, &scan->losses.settled) {
		struct histogram *histogram = histogram_of(ctx, gap->event);

		if (histogram) {
			histogram->lost += gap->count;
			vec_push(&histogram->gaps, *gap);
		}
	}
	vec_for_each(event, &scan->recording->events) {
		struct histogram *histogram = histogram_of(ctx, (*event)->index);
		struct throttling sum = {};

		throttles_sum(&scan->throttles, *event, &sum);
		if (histogram) {
			histogram->throttles += sum.times;
			histogram->throttled_time += sum.nanoseconds;
		}
	}
}

static int count_recorded(struct report_ctx *ctx, const struct scan *scan, struct error *err)
{
	const struct sample_summary *samples = &scan->samples;
	u64 length = max(samples->last_time - samples->first_time, samples->longest_wait);
	u64 step = ctx->plan.quantum;
	int ret = filter_bind(&ctx->plan.filter, scan->recording, scan->formats, err);

	if (ret)
		return ret;
	if (step && length / step > MAX_WAIT_STEPS && recording_has_waits(scan->recording))
		return error_set(
			err, EUSAGE,
			"--time-quantum would cut the waits of %s into over %d steps; give at least %lluns",
			scan->path, MAX_WAIT_STEPS, length / MAX_WAIT_STEPS + 1);
	vec_for_each(event, &scan->recording->events)
		add_job_event(ctx,
			      &(struct keyed_event){ *event, formats_find(scan->formats, *event) });
	ret = count_input(&ctx->job, &ctx->merge, err);
	if (!ret)
		add_losses(ctx, scan);
	return ret;
}

/* The first input settles the plan. */
static int bind_fed(struct report_ctx *ctx, const struct fed_events *fed, struct error *err)
{
	struct filter *filter = &ctx->plan.filter;
	struct keyed_events counted = {};
	int ret = 0;

	vec_for_each(each, fed) {
		ret = ret   ?:
			      filter_bind_event(filter, each->event,
						each->use == FED_UNUSED ? NULL : each->format, err);
		if (!ret && each->use == FED_COUNTED)
			vec_push(&counted, { each->event, each->format });
	}
	if (!ret && !ctx->merge.results.len && fed->len && filter_check_names(filter, err))
		ret = error_set(
			err, ENOENT,
			"-e %s: with --span, -e chooses among the spans, such as '%s'; --filter chooses by their fields",
			filter->options.events, fed->items->event->name);
	if (!ret && !ctx->merge.results.len)
		ret = filter_check_events(filter, err) ?: settle(ctx, &counted, false, err);
	for (size_t i = 0; !ret && i < fed->len; i++) {
		const struct fed_event *each = &fed->items[i];

		filter->by_event.items[i].dropped |= each->use == FED_UNUSED;
		add_job_event(ctx, &(struct keyed_event){ each->event, each->format });
		vec_last(&ctx->job.events)->ranked_only = each->use == FED_RANKED;
	}
	vec_free(&counted);
	return ret;
}

/* The layouts of one --span follow one another, and share a histogram. */
static void add_span_counts(struct report_ctx *ctx, const struct sample_feed *feed)
{
	u32 last = NO_INDEX;

	vec_for_each(event, &ctx->job.events) {
		if (event->histogram == NO_INDEX || event->histogram == last)
			continue;
		last = event->histogram;
		feed->add_span_counts(feed, event - ctx->job.events.items,
				      &ctx->report.histograms.items[last].spans);
	}
}

static int count_fed(struct report_ctx *ctx, const struct scan *scan, struct error *err)
{
	struct sample_feed *feed = ctx->report.query.feed;
	struct feed_input from = scan_feed_input(scan);
	struct fed_events events = {};
	int ret = from.first ? scans_check_order(scan->profile, err) : 0;

	ret = ret ?: feed->open(feed, &from, &events, err);
	if (ret)
		return ret;
	ret = bind_fed(ctx, &events, err);
	if (!ret) {
		add_losses(ctx, scan);
		ret = count_feed(&ctx->job, &ctx->merge, err);
	}
	if (feed->close)
		feed->close(feed);
	if (!ret && feed->add_span_counts)
		add_span_counts(ctx, feed);
	vec_free(&events);
	return ret;
}

static int count_all(struct report_ctx *ctx, struct error *err)
{
	struct profile *profile = ctx->report.profile;
	bool fed = ctx->report.query.feed;
	int ret = fed ? 0 : settle_from_inputs(ctx, err);

	if (!ret && profile->scans.items->paused && !suits_one_pass(&ctx->plan))
		return error_set(err, EINPROGRESS, "the recording has to be read first");
	filter_set_extent(&ctx->plan.filter, ctx->report.first_time, ctx->report.last_time);
	for (size_t i = 0; !ret && i < profile->scans.len; i++) {
		struct scan *scan = &profile->scans.items[i];

		ret = scan_recall(scan, false, err);
		if (ret)
			break;
		begin_input(ctx, scan);
		ret = fed ? count_fed(ctx, scan, err) : count_recorded(ctx, scan, err);
		/* The rows of a thread's id are labelled with its last name. */
		scan->forgets &= !(ctx->plan.needs & KEY_TASK_ID);
		scan_rest(scan);
	}
	kernel_loader_join(&profile->kernel);
	describe_inputs(&ctx->report, profile);
	profile->progress = 0;
	return ret;
}

static void merge_all(struct report_ctx *ctx)
{
	struct merge *merge = &ctx->merge;
	unsigned int gather = ctx->plan.gather;

	vec_for_each(result, &merge->results)
		worker_finish(result->worker);
	vec_for_each(histogram, &ctx->report.histograms)
		vec_sort(&histogram->gaps, gaps_by_time);
	merge_totals(merge);
	merge_rows(merge);
	merge_unnamed(merge);
	if (gather & (GATHER_STACKS | GATHER_ADDRESSES))
		dictionary_publish(&ctx->dictionary, &ctx->report);
	if (gather & GATHER_ADDRESSES)
		merge_hits(merge);
	if (gather & GATHER_STACKS)
		merge_trees(merge);
}

static void free_workers(struct merge *merge)
{
	vec_for_each(result, &merge->results) {
		worker_free(result->worker);
		free(result->row_of);
	}
	vec_free(&merge->results);
}

static bool shows_nothing(const struct report_ctx *ctx)
{
	bool totals_only = ctx->plan.gather & GATHER_TOTALS_ONLY;

	vec_for_each(histogram, &ctx->report.histograms) {
		if (histogram->rows.len ||
		    (totals_only ? histogram->total : histogram->shown).samples)
			return false;
	}
	return true;
}

static void explain_nothing(struct report_ctx *ctx)
{
	const struct query *query = &ctx->report.query;
	struct warnings *warnings = &ctx->report.warnings;
	size_t before = warnings->len;

	filter_explain(&ctx->plan.filter, warnings);
	if (warnings->len > before || !ctx->report.records[PERF_RECORD_SAMPLE])
		return;
	if (query->exclude_other)
		warnings_add(warnings, "-x leaves nothing: no sample has a caller that matches -p");
	else if (query->hide_unresolved)
		warnings_add(warnings, "-U leaves nothing: no sample's address has a symbol");
}

static void add_warnings(struct report_ctx *ctx)
{
	struct warnings *loaded = &ctx->report.profile->warnings, *warnings = &ctx->report.warnings;

	pthread_mutex_lock(&loaded->lock);
	vec_for_each(text, loaded)
		warnings_add(warnings, "%s", *text);
	pthread_mutex_unlock(&loaded->lock);
	vec_for_each(histogram, &ctx->report.histograms)
		weights_check(&ctx->report, histogram);
	if (shows_nothing(ctx))
		explain_nothing(ctx);
	/* Workers warn in the order that they come upon things. */
	vec_sort(warnings, compare_strings);
}

int query_check(const struct query *query, struct error *err)
{
	struct plan plan = {};
	int ret = plan_init(&plan, query, err);

	plan_free(&plan);
	return ret;
}

static struct report *ask(struct profile *profile, const struct query *query, struct error *err)
{
	struct report_ctx *ctx = xcalloc(1, sizeof(*ctx));
	struct report *report = &ctx->report;

	report->profile = profile;
	report->jobs = profile->options.jobs;
	report->query = *query;
	describe_inputs(report, profile);
	ctx->dictionary.filter = &ctx->plan.filter;
	ctx->dictionary.fold_unnamed = query->fold_unnamed;
	ctx->job = (struct job){ .plan = &ctx->plan,
				 .dictionary = &ctx->dictionary,
				 .profile = profile };
	ctx->merge = (struct merge){ .report = report,
				     .plan = &ctx->plan,
				     .dictionary = &ctx->dictionary };
	if (plan_init(&ctx->plan, &report->query, err) || count_all(ctx, err)) {
		report_free(report);
		return NULL;
	}
	merge_all(ctx);
	free_workers(&ctx->merge);
	add_warnings(ctx);
	return report;
}

struct report *profile_ask(struct profile *profile, const struct query *query, struct error *err)
{
	struct scan *scan = profile->scans.items;
	struct error first = {};
	struct report *report;

	if (!scan->paused)
		return ask(profile, query, err);
	report = ask(profile, query, &first);
	if (report)
		return report;
	if (first.code == EAGAIN ? profile_reload(profile, err) : scan_resume(scan, false, err))
		return NULL;
	return ask(profile, query, err);
}

static void histogram_free(struct histogram *histogram)
{
	for (size_t i = 0; histogram->value && i < histogram->rows.len; i++)
		value_free(histogram->rows.items[i].value);
	value_free(histogram->value);
	sample_list_free(&histogram->worst);
	sample_list_free(&histogram->first);
	vec_free(&histogram->formats);
	vec_free(&histogram->rows);
	vec_free(&histogram->nodes);
	vec_free(&histogram->slices);
	vec_free(&histogram->hits);
	vec_free(&histogram->gaps);
}

void report_free(struct report *report)
{
	struct report_ctx *ctx;

	if (!report)
		return;
	ctx = container_of(report, struct report_ctx, report);
	vec_for_each(histogram, &report->histograms)
		histogram_free(histogram);
	vec_free(&report->histograms);
	vec_free(&report->columns);
	vec_free(&report->sites);
	vec_free(&report->tasks);
	vec_free(&report->unnamed);
	vec_free(&report->recordings);
	vec_free(&report->inputs);
	warnings_free(&report->warnings);
	free_workers(&ctx->merge);
	vec_free(&ctx->job.events);
	table_free(&ctx->histograms.slots);
	dictionary_free(&ctx->dictionary);
	plan_free(&ctx->plan);
	free(ctx);
}
