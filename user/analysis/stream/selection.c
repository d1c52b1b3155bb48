// SPDX-License-Identifier: GPL-2.0
/* Applies the report's filters and spans to a stream's records. */
#include "analysis/stream/selection.h"

#include "decode/input/batch.h"
#include "decode/input/survey.h"
#include "decode/perf/waits.h"

int selection_init(struct selection *selection, const struct filter_options *options,
		   const char *span, struct error *err)
{
	struct filter_options of_spans = *options;

	of_spans.events = NULL;
	selection->active = filter_options_given(options);
	selection->spec = span;
	return filter_init(&selection->records, options, err) ?:
		       filter_init(&selection->spans, &of_spans, err);
}

void selection_free(struct selection *selection)
{
	if (selection->pairer) {
		span_layout_free(&selection->layout);
		pairer_free(selection->pairer);
	}
	filter_free(&selection->records);
	filter_free(&selection->spans);
	vec_free(&selection->payload);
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
	filter_set_extent(&selection->spans, samples.first_time, samples.last_time);
	return ret ?: input_rewind(input, err);
}

static int start_pairing(struct selection *selection, const struct stream *stream,
			 struct input *input, struct error *err)
{
	selection->pairer =
		pairer_new(selection->spec, stream_recording(stream), stream_formats(stream), err);
	if (!selection->pairer)
		return -err->code;
	span_layout_init(&selection->layout, selection->pairer);
	selection->span_event.name = (char *)selection->layout.format.name;
	if (filter_bind_event(&selection->spans, &selection->span_event, &selection->layout.format,
			      err) ||
	    filter_check_events(&selection->spans, err))
		return -err->code;
	return pairer_read_losses(selection->pairer, input, err);
}

struct stream *selection_open(struct selection *selection, const char *path,
			      const struct names_options *names, struct warnings *warnings,
			      struct error *err)
{
	bool twice = filter_needs_extent(&selection->records) || selection->spec;
	struct input *input = input_open(path, twice, warnings, err);
	struct stream *stream;

	if (!input || (twice && find_extent(selection, input, err))) {
		input_close(input);
		return NULL;
	}
	stream = stream_from_input(input, names, warnings);
	if (selection->spec && start_pairing(selection, stream, input, err)) {
		stream_close(stream);
		return NULL;
	}
	return stream;
}

int selection_bind(struct selection *selection, const struct stream *stream, struct error *err)
{
	const struct recording *recording = stream_recording(stream);
	int ret = selection->active ?
			  filter_bind(&selection->records, recording, stream_formats(stream), err) :
			  0;

	/* A pipe or an unfinished file may yet declare the event that was named. */
	if (ret || !selection->active || selection->spec || !recording->modified.tv_sec ||
	    !stream_is_complete(stream))
		return ret;
	return filter_check_events(&selection->records, err);
}

static bool allows_thread(const struct filter *filter, const char *comm,
			  const struct sample *sample)
{
	return filter_task(filter,
			   &(struct task){ .comm = comm, .pid = sample->pid, .tid = sample->tid });
}

static bool allows_site(const struct filter *filter, const struct item *item,
			struct symbolizer *symbolizer)
{
	struct frame frame;

	symbolize_sample(symbolizer, &item->thread->view, &item->sample, &frame);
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
	if (!filter_sample(filter, &item->sample))
		return VERDICT_DROPPED;
	if (!allows_thread(filter, item->thread->view.comm, &item->sample) ||
	    (filter_has_site_tests(filter) && !allows_site(filter, item, symbolizer)))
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

bool selection_pair(struct selection *selection, const struct stream *stream,
		    const struct item *item, struct sample *span)
{
	struct thread_view view;
	struct span_pair pair;

	if (!pairer_takes(selection->pairer, item->sample.event) ||
	    !pairer_add(selection->pairer, item->record, &item->sample, &pair))
		return false;
	span_sample(&selection->layout, stream_recording(stream), &pair, &item->sample,
		    &selection->payload, span);
	span->event = &selection->span_event;
	spaces_view(stream_spaces(stream), span->pid, span->tid, span->time, &view);
	if (!filter_sample(&selection->spans, span) ||
	    !allows_thread(&selection->spans, view.comm ?: "", span))
		return false;
	selection->shown++;
	return true;
}

int selection_finish(const struct selection *selection, struct warnings *warnings,
		     struct error *err)
{
	struct span_counts counts =
		selection->pairer ? pairer_counts(selection->pairer) : (struct span_counts){};

	if (counts.unended || counts.unbegun || counts.across_loss)
		warnings_add(
			warnings,
			"of %llu spans, %llu overlap lost records; %llu begins and %llu ends have no partner",
			counts.spans, counts.across_loss, counts.unended, counts.unbegun);
	if (!selection->active)
		return 0;
	if (!selection->spec && filter_check_events(&selection->records, err))
		return -err->code;
	if (!selection->shown)
		filter_explain(selection->spec ? &selection->spans : &selection->records, warnings);
	return 0;
}
