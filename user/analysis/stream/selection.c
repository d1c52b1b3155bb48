// SPDX-License-Identifier: GPL-2.0
/* Applies the report's filters and spans to a stream's records. */
#include "analysis/stream/selection.h"

#include "analysis/span/kind-calls.h"
#include "decode/input/batch.h"
#include "decode/input/survey.h"
#include "decode/perf/waits.h"

int selection_init(struct selection *selection, const struct filter_options *options,
		   const struct span_options *pairing, struct error *err)
{
	struct filter_options of_spans = *options;

	of_spans.events = NULL;
	selection->active = filter_options_given(options);
	selection->pairing = pairing->specs.len ? pairing : NULL;
	spans_init(&selection->spans, pairing);
	return filter_init(&selection->records, options, err) ?:
		       filter_init(&selection->of_spans, &of_spans, err);
}

void selection_free(struct selection *selection)
{
	spans_free(&selection->spans);
	vec_free(&selection->calls);
	call_filter_free(&selection->call_filter);
	filter_free(&selection->records);
	filter_free(&selection->of_spans);
}

static int find_extent(struct selection *selection, struct input *input, struct error *err)
{
	struct sample_summary samples = NO_SAMPLES;
	const struct record *record;
	int ret;

	while ((ret = input_next(input, &record, err)) > 0) {
		if (record->type == PERF_RECORD_SAMPLE)
			sample_summary_add(&samples, input_recording(input), record);
	}
	samples.first_time = min(samples.first_time, samples.last_time);
	filter_set_extent(&selection->records, samples.first_time, samples.last_time);
	filter_set_extent(&selection->of_spans, samples.first_time, samples.last_time);
	selection->last_time = samples.last_time;
	return ret ?: input_rewind(input, err);
}

/* @input is NULL for a live stream, whose spans go on when new events have appeared. */
static int start_pairing(struct selection *selection, const struct stream *stream,
			 struct input *input, struct error *err)
{
	struct spans *spans = &selection->spans;
	int ret = spans_bind(spans, stream_recording(stream), stream_formats(stream), !input, err);

	vec_for_each(layout, &spans->layouts)
		ret = ret   ?:
			      filter_bind_event(&selection->of_spans, &(*layout)->event,
						&(*layout)->format, err);
	ret = ret ?: filter_check_events(&selection->of_spans, err);
	return ret || !input ? ret : spans_read_losses(spans, input, err);
}

struct stream *selection_open(struct selection *selection, const char *path,
			      const struct names_options *names, struct warnings *warnings,
			      struct error *err)
{
	bool twice = filter_needs_extent(&selection->records) || selection->pairing;
	struct input *input = input_open(path, twice, warnings, err);
	struct stream *stream;

	if (!input || (twice && find_extent(selection, input, err))) {
		input_close(input);
		return NULL;
	}
	stream = stream_from_input(input, names, warnings);
	selection->records.spaces = selection->of_spans.spaces = stream_spaces(stream);
	if (selection->pairing && start_pairing(selection, stream, input, err)) {
		stream_close(stream);
		return NULL;
	}
	return stream;
}

/* As when it is recorded, a call's return goes the way of its entry. */
static void bind_calls(struct selection *selection, const struct stream *stream)
{
	const struct recording *recording = stream_recording(stream);
	const struct formats *formats = stream_formats(stream);

	selection->calls.len = 0;
	for (u32 i = 0; i < selection->records.by_event.len; i++) {
		struct event_filter *bound = &selection->records.by_event.items[i];
		const struct event *event = recording->events.items[i];
		struct filtered_calls *calls;

		vec_push(&selection->calls,
			 { .fields =
				   call_fields_of(formats ? formats_find(formats, event) : NULL) });
		calls = vec_last(&selection->calls);
		if (!i || !selection->records.options.fields ||
		    (bound->dropped && !bound->lacks_fields) || bound[-1].dropped ||
		    !calls->fields.frame.frame || !calls[-1].fields.frame.frame ||
		    !strstr(event->name, PROBE_RETURN_SUFFIX))
			continue;
		calls[-1].entries = calls->returns = bound->follows_entries = true;
		bound->dropped = false;
	}
}

/* Whether -e keeps the entries or the returns of the calls that begin with the event @index. */
static bool is_named(const struct selection *selection, const struct pairer *pairer, u32 index)
{
	const struct event_filter *all = selection->records.by_event.items;
	const struct event_filter *entries = &all[index],
				  *returns = &all[pairer->events.items[index]->group];

	return !entries->dropped || entries->lacks_fields || !returns->dropped ||
	       returns->lacks_fields;
}

/* If -e names some calls of @pairer, only those are paired, as if no others had been recorded. */
static void choose_calls(struct selection *selection, const struct pairer *pairer)
{
	VEC(u32) others = {};
	bool any = false;

	for (u32 i = 0; i < min(pairer->events.len, selection->calls.len); i++) {
		const struct paired_event *event = pairer->events.items[i];

		if (event && event->is[SPAN_BEGIN] && is_named(selection, pairer, i))
			any = true;
		else if (event && event->is[SPAN_BEGIN])
			vec_push(&others, i);
	}
	vec_for_each(index, &others) {
		selection->calls.items[*index].unpaired = any;
		selection->calls.items[pairer->events.items[*index]->group].unpaired = any;
	}
	vec_free(&others);
}

static bool allows_sample(struct selection *selection, const struct sample *sample)
{
	const struct filtered_calls *calls = &selection->calls.items[sample->event->index];
	bool passes = filter_sample(&selection->records, sample);

	if (calls->entries)
		call_filter_passes(&selection->call_filter,
				   call_entry_of(&calls->fields, sample, passes));
	return (!calls->returns ||
		call_filter_passes(&selection->call_filter,
				   call_return_of(&calls->fields, sample,
						  filter_fields(&selection->records, sample)))) &&
	       passes;
}

/* --filter may name fields that only the spans have. */
static int check_events(const struct selection *selection, struct error *err)
{
	return (selection->pairing ? filter_check_names : filter_check_events)(&selection->records,
									       err);
}

int selection_bind(struct selection *selection, const struct stream *stream, struct error *err)
{
	const struct recording *recording = stream_recording(stream);
	int ret = selection->active ?
			  filter_bind(&selection->records, recording, stream_formats(stream), err) :
			  0;

	bind_calls(selection, stream);
	vec_for_each(pairer, &selection->spans.pairers) {
		if (!ret && pairs_call_trees(pairer))
			choose_calls(selection, pairer);
	}
	if (selection->pairing && stream_is_live(stream))
		return ret ?: start_pairing(selection, stream, NULL, err);
	/* A pipe or an unfinished file may yet declare the event that was named. */
	if (ret || !selection->active || !recording->modified.tv_sec || !stream_is_complete(stream))
		return ret;
	return check_events(selection, err);
}

static bool allows_thread(const struct filter *filter, const char *comm,
			  const struct sample *sample)
{
	return filter_task(filter,
			   &(struct task){ .comm = comm, .pid = sample->pid, .tid = sample->tid });
}

static bool allows_site(const struct filter *filter, const struct thread_view *view,
			const struct sample *sample, struct symbolizer *symbolizer)
{
	struct frame frame;

	if (!filter_has_site_tests(filter))
		return true;
	symbolize_sample(symbolizer, view, sample, &frame);
	return filter_site(
		filter,
		&(struct site){
			.dso = frame_dso(&frame),
			.sym = frame.name,
			.object = frame.object,
			.symbol = frame.named ? object_symbol(frame.object, frame.addr) : NULL,
		});
}

/* Loss is shown unless it cannot have touched what is shown. Only our own names the right event. */
static bool allows_loss(const struct filter *filter, const struct stream *stream,
			const struct item *item)
{
	const struct lost_record *lost = &item->lost;
	u64 from = lost->first_time, until = lost->last_time + 1;

	if (!recording_info(stream_recording(stream), "backend"))
		return true;
	return !filter->by_event.items[lost->event->index].dropped &&
	       (!filter->time.active || !from || time_filter_clip(&filter->time, &from, &until));
}

static bool allows_other(const struct filter *filter, const struct stream *stream,
			 const struct item *item)
{
	const struct sample *sample = &item->sample;

	if (filter->cpus && sample->cpu != NO_ID && !cpu_mask_has(filter->cpus, sample->cpu))
		return false;
	if (item_is_loss(item))
		return allows_loss(filter, stream, item);
	return (!filter->time.active || time_filter_has(&filter->time, item->time)) &&
	       (!item_has_thread(item) || allows_thread(filter, item->thread->view.comm, sample));
}

enum verdict selection_test(struct selection *selection, const struct stream *stream,
			    const struct item *item, struct symbolizer *symbolizer)
{
	const struct filter *filter = &selection->records;

	if (!item_is_sample(item))
		return allows_other(filter, stream, item) ? VERDICT_SHOWN : VERDICT_DROPPED;
	if (!allows_sample(selection, &item->sample))
		return VERDICT_DROPPED;
	if (!allows_thread(filter, item->thread->view.comm, &item->sample) ||
	    !allows_site(filter, &item->thread->view, &item->sample, symbolizer))
		return VERDICT_HIDDEN;
	selection->shown++;
	return VERDICT_SHOWN;
}

u64 selection_period(const struct selection *selection, const struct sample *sample)
{
	const struct filter *filter = &selection->records;
	u64 period = 0, until = sample->time;

	if (!filter->time.active || !filter->by_event.items[sample->event->index].wait)
		return sample->period;
	for (u64 from = wait_start(sample);
	     from < until && time_filter_clip(&filter->time, &from, &until); until = sample->time) {
		period += until - from;
		from = until;
	}
	return period;
}

void selection_pair(struct selection *selection, const struct stream *stream,
		    const struct item *item)
{
	if (item) {
		selection->last_time = max(selection->last_time, item->time);
		if (!selection->active ||
		    !selection->calls.items[item->sample.event->index].unpaired)
			spans_add(&selection->spans, item->record, &item->sample);
	} else {
		spans_note_exits(&selection->spans, stream_spaces(stream));
		spans_finish(&selection->spans,
			     recording_end(stream_recording(stream), selection->last_time));
	}
}

const struct span *selection_next_span(struct selection *selection, const struct stream *stream,
				       struct symbolizer *symbolizer)
{
	const struct span *span;

	while ((span = spans_next(&selection->spans))) {
		const struct sample *sample = &span->sample;
		struct thread_view view;

		spaces_view(stream_spaces(stream), sample->pid, sample->tid, sample->time, &view);
		if ((span->layout->open || !selection->pairing->open) &&
		    filter_sample(&selection->of_spans, sample) &&
		    allows_thread(&selection->of_spans, view.comm ?: "", sample) &&
		    allows_site(&selection->of_spans, &view, sample, symbolizer))
			break;
	}
	selection->shown += !!span;
	return span;
}

int selection_finish(const struct selection *selection, struct warnings *warnings,
		     struct error *err)
{
	vec_for_each(pairer, &selection->spans.pairers) {
		struct span_counts counts = spans_counts(&selection->spans, pairer->index);

		if (counts.thinned)
			warnings_add(warnings, "--span %s: " THINNED_SPANS, pairer->spec);
		if (counts.unended || counts.unbegun || counts.across_loss)
			warnings_add(
				warnings,
				"--span %s: of %llu spans, %llu overlap lost records; %llu begins and %llu ends have no partner",
				pairer->spec, counts.spans, counts.across_loss, counts.unended,
				counts.unbegun);
	}
	if (!selection->active)
		return 0;
	if (check_events(selection, err))
		return -err->code;
	if (!selection->shown)
		filter_explain(selection->pairing ? &selection->of_spans : &selection->records,
			       warnings);
	return 0;
}
