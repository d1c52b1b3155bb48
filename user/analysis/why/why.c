// SPDX-License-Identifier: GPL-2.0
/* Reads the recordings once more, finds each span's path as it ends, and picks out the slow spans. */
#include "analysis/why/state.h"

#include "analysis/filter/filter.h"
#include "analysis/span/feed.h"

/* Without --filter, one span in this many is slow. */
#define SPANS_PER_SLOW 100

/* The slow spans' total for each cause, by its index. */
struct amounts {
	u64 *items;
	size_t len, room;
};

struct reading {
	struct why *why;
	struct span_reader reader;
	/* Every filter but --filter chooses the spans to compare. With --filter, it chooses the slow ones. */
	struct filter compared, slow;
	struct amounts slow_amounts;
	const struct scan *scan;
	u64 serial;
	bool gave_up_history, lacks_waits, lacks_samples;
};

static struct explained_worst key_of(const struct sample *span, u32 input)
{
	const char *name = span->event->name;

	return (struct explained_worst){ .key = { span->time, span->period, input, span->tid,
						  hash_bytes(name, strlen(name)) } };
}

static void explain_worst(struct why *why, struct explained_worst *worst)
{
	struct span_sum sum = { why->paths.parts, 1, worst->key.duration };

	sum.parts.items = xmemdup(sum.parts.items, sum.parts.len * sizeof(struct part));
	parts_share_pools(&why->paths, &sum.parts);
	explanation_build(&worst->explanation, &why->paths, &sum, &(struct span_sum){});
	worst->found = true;
	vec_free(&sum.parts);
}

static void add_slow(struct reading *reading, struct compared_spans *spans,
		     const struct candidate *span)
{
	u64 *least = &spans->explanation.least_slow;

	while (reading->slow_amounts.len < reading->why->paths.causes.len)
		vec_push(&reading->slow_amounts, 0);
	for (size_t i = 0; i < span->nr_parts; i++)
		reading->slow_amounts.items[span->parts[i].cause] += span->parts[i].amount;
	*least = spans->slow.count++ ? min(*least, span->duration) : span->duration;
	spans->slow.duration += span->duration;
	spans->explanation.nr_open += span->open;
	spans->explanation.nr_across_loss += span->across_loss;
}

static int longest_first(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return compare(b->duration, a->duration) ?: compare(a->serial, b->serial);
}

static void keep_longest(struct compared_spans *spans, size_t count)
{
	vec_sort(&spans->candidates, longest_first);
	while (spans->candidates.len > count)
		free(spans->candidates.items[--spans->candidates.len].parts);
}

static void raise_bar(struct compared_spans *spans)
{
	if (spans->candidates.len < spans->wanted)
		return;
	keep_longest(spans, spans->wanted);
	spans->bar = vec_last(&spans->candidates)->duration;
	spans->has_bar = true;
}

/* Whether flags say which spans are slow, rather than their lengths. */
static bool is_chosen_by_flags(const struct reading *reading)
{
	return reading->slow.options.fields || reading->reader.spans.options->open;
}

static bool may_be_slow(const struct reading *reading, const struct compared_spans *spans,
			const struct span *span)
{
	if (!is_chosen_by_flags(reading))
		return !spans->has_bar || span->sample.period > spans->bar;
	return (span->layout->open || !reading->reader.spans.options->open) &&
	       filter_sample(&reading->slow, &span->sample);
}

static void add_compared(struct reading *reading, struct compared_spans *spans,
			 const struct span *span)
{
	struct critical_paths *paths = &reading->why->paths;
	struct candidate candidate = { span->sample.period, reading->serial++,	paths->parts.items,
				       paths->parts.len,    span->layout->open, span->across_loss };

	spans->count++;
	spans->duration += candidate.duration;
	vec_for_each(part, &paths->parts)
		paths->causes.items[part->cause].total += part->amount;
	if (!may_be_slow(reading, spans, span))
		return;
	if (is_chosen_by_flags(reading))
		return add_slow(reading, spans, &candidate);
	candidate.parts = xmemdup(candidate.parts, candidate.nr_parts * sizeof(struct part));
	vec_push(&spans->candidates, candidate);
	if (spans->candidates.len >= 2 * spans->wanted)
		raise_bar(spans);
}

/* The age of an open span is only a part of its length, so it counts only if that makes it slow. */
static bool counts_though_open(const struct reading *reading, struct compared_spans *spans,
			       const struct span *span)
{
	if (!spans->only_open_left)
		raise_bar(spans);
	spans->only_open_left = true;
	return (!span->skipped_end || reading->reader.spans.options->open) &&
	       may_be_slow(reading, spans, span);
}

static bool is_compared(const struct reading *reading, const struct span *span)
{
	const struct sample *sample = &span->sample;
	const struct filter *filter = &reading->compared;
	struct compared_spans *spans = &reading->why->compared.items[span->layout->pairer];
	struct thread_view view = { .comm = "" };

	if (!reading->why->all || !spans->histogram ||
	    (span->layout->open && !counts_though_open(reading, spans, span)))
		return false;
	if (filter->options.comms || filter->options.zoom.comm)
		spaces_view(reading->scan->spaces, sample->pid, sample->tid, sample->time, &view);
	return filter_sample(filter, sample) &&
	       filter_task(filter, &(struct task){ .comm = view.comm ?: "",
						   .pid = sample->pid,
						   .tid = sample->tid });
}

static void take_span(struct reading *reading, const struct span *span)
{
	struct why *why = reading->why;
	struct explained_worst sought, *worst = NULL;
	bool compared = is_compared(reading, span);

	if (span->sample.period >= why->least_worst) {
		sought = key_of(&span->sample, why->paths.history.stacks.input);
		worst = table_find(&why->worsts, &sought.key);
	}
	if (!compared && !worst)
		return;
	critical_path_find(&why->paths, &reading->reader.spans.pairers.items[span->layout->pairer],
			   span);
	reading->gave_up_history |= span->sample.time < why->paths.history.whole_since;
	if (worst && !worst->found)
		explain_worst(why, worst);
	if (compared)
		add_compared(reading, &why->compared.items[span->layout->pairer], span);
}

static int bind_layouts(struct reading *reading, struct error *err)
{
	const struct sample_summary *samples = &reading->scan->samples;
	struct why *why = reading->why;

	reading->compared.spaces = reading->slow.spaces = reading->scan->spaces;
	filter_set_extent(&reading->compared, samples->first_time, samples->last_time);
	vec_for_each(each, &reading->reader.spans.layouts) {
		const struct span_layout *layout = *each;
		struct compared_spans *spans = &why->compared.items[layout->pairer];

		spans->only_open_left = false;
		if (filter_bind_event(&reading->compared, &layout->event, &layout->format, err) ||
		    filter_bind_event(&reading->slow, &layout->event, &layout->format, err))
			return -err->code;
		vec_for_each(histogram, &why->report->histograms) {
			if (strcmp(histogram->event->name, layout->event.name) != 0)
				continue;
			spans->histogram = histogram;
			spans->wanted = max((histogram->shown.samples + SPANS_PER_SLOW - 1) /
						    SPANS_PER_SLOW,
					    1);
		}
	}
	return 0;
}

static int read_input(struct reading *reading, u32 input, struct error *err)
{
	struct why_history *history = &reading->why->paths.history;
	struct span_reader *reader = &reading->reader;
	struct feed_input from = scan_feed_input(reading->scan);
	bool continues = reader->from.next_piece;
	const struct span *span;
	int ret = span_reader_open(reader, &from, true, err) ?: bind_layouts(reading, err);

	if (ret)
		return ret;
	history_begin_input(history, input, continues, &reader->spans);
	reading->lacks_waits |= !history->has_waits;
	reading->lacks_samples |= !history->has_samples;
	do {
		ret = span_reader_step(reader, err);
		while (ret >= 0 && (span = spans_next(&reader->spans)))
			take_span(reading, span);
		if (ret > 0 && history->kept.items[reader->sample.event->index].how != KEEP_NOTHING)
			history_add(history, &reader->sample, spans_oldest(&reader->spans));
	} while (ret > 0);
	return ret;
}

static void compare_spans(struct reading *reading, u32 pairer)
{
	struct compared_spans *spans = &reading->why->compared.items[pairer];
	const struct critical_paths *paths = &reading->why->paths;
	struct span_sum other = {};

	keep_longest(spans, spans->wanted);
	vec_for_each(candidate, &spans->candidates)
		add_slow(reading, spans, candidate);
	other.count = spans->count - spans->slow.count;
	other.duration = spans->duration - spans->slow.duration;
	table_for_each(cause, &paths->causes) {
		u32 index = table_index(&paths->causes, cause);
		u64 slow =
			index < reading->slow_amounts.len ? reading->slow_amounts.items[index] : 0;

		if (cause->key.pairer == pairer && slow)
			vec_push(&spans->slow.parts, { index, slow });
		if (cause->key.pairer == pairer && cause->total > slow)
			vec_push(&other.parts, { index, cause->total - slow });
	}
	parts_share_pools(paths, &spans->slow.parts);
	parts_share_pools(paths, &other.parts);
	explanation_build(&spans->explanation, paths, &spans->slow, &other);
	vec_free(&other.parts);
}

static void warn(const struct reading *reading, struct warnings *warnings)
{
	if (reading->gave_up_history)
		warnings_add(
			warnings,
			"what happened early in the longest spans was given up when it took %d MiB, and is unexplained",
			HISTORY_MIB);
	if (reading->why->paths.lost_goroutine)
		warnings_add(
			warnings,
			"a goroutine is followed only while -g shows its function on a thread's stack: the time that it is parked, as in a sleep, is unexplained, and so is a call while another goroutine is in the same function");
	if (!reading->why->all)
		return;
	if (reading->lacks_waits)
		warnings_add(
			warnings,
			"--why needs the threads' waits, which this recording lacks: record again with --off-cpu beside the spans' events");
	else if (reading->lacks_samples)
		warnings_add(
			warnings,
			"--why cannot name what ran, since this recording has no CPU samples: record again with -e cpu-clock as well");
}

static int read_inputs(struct reading *reading, struct error *err)
{
	struct why *why = reading->why;
	struct filter_options compared = why->report->query.filter;
	const struct profile *profile = why->report->profile;
	int ret;

	compared.fields = NULL;
	if (filter_init(&reading->compared, &compared, err) ||
	    filter_init(&reading->slow,
			&(struct filter_options){ .fields = why->report->query.filter.fields },
			err))
		return -err->code;
	if (why->all && filter_has_site_tests(&reading->compared))
		return error_set(
			err, EUSAGE,
			"--why chooses spans by their threads, times and fields, and not by objects or symbols");
	for (u32 i = 0; i < profile->scans.len; i++) {
		reading->scan = &profile->scans.items[i];
		ret = scan_recall(&profile->scans.items[i], true, err) ?:
									 read_input(reading, i, err);
		span_reader_close(&reading->reader);
		scan_rest(&profile->scans.items[i]);
		if (ret)
			return ret;
	}
	for (u32 i = 0; why->all && i < why->compared.len; i++)
		compare_spans(reading, i);
	return 0;
}

static void note_worsts(struct why *why)
{
	why->least_worst = U64_MAX;
	vec_for_each(histogram, &why->report->histograms) {
		vec_for_each(worst, &histogram->worst) {
			struct explained_worst sought = key_of(&worst->sample, worst->input);

			table_add(&why->worsts, &sought.key);
			why->least_worst = min(why->least_worst, worst->sample.period);
		}
	}
}

struct why *why_ask(const struct report *report, bool all, struct warnings *warnings,
		    struct error *err)
{
	struct why *why = xcalloc(1, sizeof(*why));
	struct reading reading = { .why = why };
	int ret;

	why->report = report;
	why->all = all;
	why->paths.history.stacks.profile = report->profile;
	spans_init(&reading.reader.spans, span_feed_options(report->query.feed));
	while (why->compared.len < reading.reader.spans.pairers.len)
		vec_push(&why->compared, {});
	note_worsts(why);
	ret = read_inputs(&reading, err);
	warn(&reading, warnings);
	span_reader_free(&reading.reader);
	filter_free(&reading.compared);
	filter_free(&reading.slow);
	vec_free(&reading.slow_amounts);
	if (!ret)
		return why;
	why_free(why);
	return NULL;
}

void why_free(struct why *why)
{
	if (!why)
		return;
	vec_for_each(spans, &why->compared) {
		keep_longest(spans, 0);
		vec_free(&spans->candidates);
		vec_free(&spans->slow.parts);
		explanation_free(&spans->explanation);
	}
	table_for_each(worst, &why->worsts)
		explanation_free(&worst->explanation);
	vec_free(&why->compared);
	table_free(&why->worsts);
	critical_paths_free(&why->paths);
	free(why);
}

const struct explanation *why_of_event(const struct why *why, const struct histogram *histogram)
{
	for (size_t i = 0; why && why->all && i < why->compared.len; i++) {
		const struct compared_spans *spans = &why->compared.items[i];

		if (spans->histogram &&
		    !strcmp(spans->histogram->event->name, histogram->event->name))
			return &spans->explanation;
	}
	return NULL;
}

const struct explanation *why_of_worst(const struct why *why, const struct worst *worst)
{
	struct explained_worst sought = key_of(&worst->sample, worst->input);
	const struct explained_worst *known = why ? table_find(&why->worsts, &sought.key) : NULL;

	return known && known->found ? &known->explanation : NULL;
}
