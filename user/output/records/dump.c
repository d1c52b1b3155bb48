// SPDX-License-Identifier: GPL-2.0
/* Hands each selected record of a stream to a printer, and writes the text out. */
#include "output/records/printer.h"
#include "output/records/workers.h"
#include "output/text/header.h"

/* What a pipe holds, so that its reader works on one write while the next is put together. */
#define WRITE_SIZE (64 << 10)

int dump_write(const struct dump *dump, struct buffer *text, struct error *err)
{
	buffer_flush(text, dump->file);
	if (fflush(dump->file) || ferror(dump->file))
		return error_set(err, errno, "cannot write the output: %m");
	return 0;
}

static int flush(struct dump *dump, struct error *err)
{
	return dump_write(dump, &dump->out, err);
}

static void count_other(struct dump *dump, const struct item *item)
{
	u32 type = item->record->type;

	if (type == PERF_RECORD_THROTTLE && item->sample.event)
		warnings_add(
			dump->warnings,
			"the kernel throttled %s, so its samples are thinned; record at a lower rate, or raise kernel.perf_event_max_sample_rate",
			item->sample.event->name);
	else if (item_is_loss(item))
		loss_sum_add(&dump->lost, &item->lost);
	dump->totals.lost = loss_sum_total(&dump->lost);
}

static void put_spans(struct dump *dump, const struct item *item)
{
	const struct span *span;

	selection_pair(dump->selection, dump->stream, item);
	while ((span = selection_next_span(dump->selection, dump->stream, dump->symbolizer)))
		dump->options->printer->span(dump, span);
}

/* Gives the printer any span that @item ends. Returns whether @item itself is to be printed. */
static __noinline bool select_item(struct dump *dump, const struct item *item)
{
	const struct printer *printer = dump->options->printer;
	struct selection *selection = dump->selection;
	enum verdict verdict = VERDICT_SHOWN;

	if (selection->pairing && item_is_sample(item))
		put_spans(dump, item);
	else if (selection->pairing && item_is_loss(item) && stream_is_live(dump->stream))
		spans_add_loss(&selection->spans, &item->lost);
	if (selection->active)
		verdict = selection_test(selection, dump->stream, item, dump->symbolizer);
	if (verdict == VERDICT_HIDDEN && printer->hidden)
		printer->hidden(dump, item);
	return verdict == VERDICT_SHOWN;
}

static void follow_generation(struct dump *dump)
{
	dump->generation = stream_generation(dump->stream);
	while (dump->events.len < stream_recording(dump->stream)->events.len)
		vec_push(&dump->events, {});
}

static int take_events(struct dump *dump, struct error *err)
{
	const struct recording *recording = stream_recording(dump->stream);

	if (dump->generation == stream_generation(dump->stream))
		return 0;
	if (!dump->generation && dump->options->header)
		put_recording_header(&dump->out, recording);
	follow_generation(dump);
	return selection_bind(dump->selection, dump->stream, err);
}

/* A dump with no file keeps its text. */
static int print_items(struct dump *dump, struct error *err)
{
	const struct dump_options *options = dump->options;
	bool selects = dump->selection->active || dump->selection->pairing;
	const struct item *item;
	int ret;

	while ((ret = stream_next(dump->stream, &item, err)) > 0) {
		dump->item = item;
		if (unlikely(selects) && !select_item(dump, item))
			continue;
		if (likely(item_is_sample(item))) {
			dump->totals.samples++;
			symbolizer_prefetch(dump->symbolizer, &item->thread->view, &item->sample);
		} else {
			count_other(dump, item);
			if (options->samples_only && !item_is_loss(item))
				continue;
		}
		options->printer->item(dump, item);
		if (unlikely(dump->out.len >= WRITE_SIZE) && dump->file && (ret = flush(dump, err)))
			break;
	}
	return ret;
}

void dump_print_slice(struct dump *part, const struct stream_slice *slice)
{
	stream_take_slice(part->stream, slice);
	follow_generation(part);
	print_items(part, &(struct error){});
}

static const char *find_function(void *context, u64 address, u64 *offset)
{
	struct dump *dump = context;
	struct frame frame;

	symbolize_address(dump->symbolizer, &dump->item->thread->view, address, &frame);
	*offset = frame.offset;
	return frame.named ? frame.name : NULL;
}

static unsigned int resolve_flags(const struct dump_options *options)
{
	return (options->no_inlines ? 0 : RESOLVE_INLINES) |
	       (script_fields_have(&options->fields, SCRIPT_SRCLINE) ? RESOLVE_LINES : 0);
}

static struct dump *dump_new(struct stream *stream, struct selection *selection,
			     const struct dump_options *options, struct warnings *warnings)
{
	struct dump *dump = xcalloc(1, sizeof(*dump));

	dump->stream = stream;
	dump->options = options;
	dump->selection = selection;
	dump->warnings = warnings;
	dump->symbolizer = symbolizer_new(stream_recording(stream), resolve_flags(options),
					  options->max_stack);
	dump->names = (struct address_names){ find_function, dump };
	dump->state = xcalloc(1, options->printer->state_size + 1);
	return dump;
}

static void dump_free(struct dump *dump)
{
	for (size_t i = 0; i < THREAD_SLOTS; i++) {
		vec_free(&dump->threads[i].text);
		vec_free(&dump->chains[i].marks);
		free(dump->chains[i].room);
		free(dump->chains[i].words.room);
	}
	vec_for_each(cached, &dump->events)
		vec_free(&cached->text);
	vec_free(&dump->frames);
	vec_free(&dump->frame_texts);
	vec_free(&dump->events);
	vec_free(&dump->scratch);
	vec_free(&dump->out);
	symbolizer_free(dump->symbolizer);
	free(dump->state);
	free(dump);
}

struct dump *dump_new_part(const struct dump *whole)
{
	return dump_new(stream_of_slices(whole->stream), whole->selection, whole->options,
			whole->warnings);
}

void dump_end_part(struct dump *whole, struct dump *part)
{
	whole->totals.samples += part->totals.samples;
	whole->lost.of_rings += part->lost.of_rings;
	whole->lost.of_events += part->lost.of_events;
	whole->totals.lost = loss_sum_total(&whole->lost);
	if (whole->options->printer->end)
		whole->options->printer->end(part);
	free(part->stream);
	dump_free(part);
}

static int dump_round(struct dump *dump, struct dump_workers *workers, struct error *err)
{
	const struct dump_options *options = dump->options;
	int ret;

	if (workers && stream_can_be_sliced(dump->stream))
		return (dump->out.len ? flush(dump, err) : 0) ?: workers_take_round(workers, err);
	/* The event that put an end to slicing changed the recording, so the workers have finished. */
	ret = print_items(dump, err);
	if (!ret && options->printer->pause)
		options->printer->pause(dump);
	if (options->warn)
		options->warn(dump->warnings);
	return ret ?: flush(dump, err);
}

int dump_stream(struct stream *stream, struct selection *selection,
		const struct dump_options *options, FILE *out, struct dump_totals *totals,
		struct warnings *warnings, struct error *err)
{
	const struct printer *printer = options->printer;
	struct dump *dump = dump_new(stream, selection, options, warnings);
	struct dump_workers *workers = NULL;
	struct error late;
	int ret;

	dump->file = out;
	if (printer->begin)
		printer->begin(dump);
	if (printer->is_parallel && !selection->active && !selection->pairing &&
	    !stream_is_live(stream))
		workers = workers_start(dump);
	while ((ret = stream_fill(stream, err)) > 0) {
		ret = take_events(dump, err);
		if (!ret && !options->header_only)
			ret = dump_round(dump, workers, err);
		if (ret || options->header_only)
			break;
	}
	if (workers && workers_stop(workers, ret ? &late : err) && !ret)
		ret = -err->code;
	if (!ret && selection->pairing)
		put_spans(dump, NULL);
	/* What came before a fault is still closed properly. */
	if (printer->end)
		printer->end(dump);
	if (ret)
		flush(dump, &late);
	else
		ret = flush(dump, err);
	*totals = dump->totals;
	dump_free(dump);
	return ret ?: selection_finish(selection, warnings, err);
}
