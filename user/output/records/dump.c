// SPDX-License-Identifier: GPL-2.0
/* Hands each selected record of a stream to a printer, and writes the text out. */
#include "output/records/printer.h"
#include "output/text/header.h"

/* What a pipe holds, so that its reader works on one write while the next is put together. */
#define WRITE_SIZE (64 << 10)

static int flush(struct dump *dump, struct error *err)
{
	buffer_flush(&dump->out, dump->file);
	if (fflush(dump->file) || ferror(dump->file))
		return error_set(err, errno, "cannot write the output: %m");
	return 0;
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

	selection_pair(dump->selection, item);
	while ((span = selection_next_span(dump->selection, dump->stream)))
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
	if (selection->active)
		verdict = selection_test(selection, dump->stream, item, dump->symbolizer);
	if (verdict == VERDICT_HIDDEN && printer->hidden)
		printer->hidden(dump, item);
	return verdict == VERDICT_SHOWN;
}

static int take_events(struct dump *dump, struct error *err)
{
	const struct recording *recording = stream_recording(dump->stream);

	if (dump->generation == stream_generation(dump->stream))
		return 0;
	if (!dump->generation && dump->options->header)
		put_recording_header(&dump->out, recording);
	dump->generation = stream_generation(dump->stream);
	while (dump->events.len < recording->events.len)
		vec_push(&dump->events, {});
	return selection_bind(dump->selection, dump->stream, err);
}

static int dump_round(struct dump *dump, struct error *err)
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
		} else {
			count_other(dump, item);
			if (options->samples_only && !item_is_loss(item))
				continue;
		}
		options->printer->item(dump, item);
		if (unlikely(dump->out.len >= WRITE_SIZE) && (ret = flush(dump, err)))
			break;
	}
	if (!ret && options->printer->pause)
		options->printer->pause(dump);
	if (options->warn)
		options->warn(dump->warnings);
	return ret ?: flush(dump, err);
}

static void dump_free(struct dump *dump)
{
	for (size_t i = 0; i < THREAD_SLOTS; i++)
		vec_free(&dump->threads[i].text);
	for (size_t i = 0; i < FRAME_SLOTS; i++)
		free(dump->frames[i].text.items);
	free(dump->frames);
	vec_for_each(cached, &dump->events)
		vec_free(&cached->text);
	vec_free(&dump->events);
	vec_free(&dump->scratch);
	vec_free(&dump->out);
	symbolizer_free(dump->symbolizer);
	free(dump->state);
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

int dump_stream(struct stream *stream, struct selection *selection,
		const struct dump_options *options, FILE *out, struct dump_totals *totals,
		struct warnings *warnings, struct error *err)
{
	const struct printer *printer = options->printer;
	struct dump dump = {
		.stream = stream,
		.options = options,
		.selection = selection,
		.symbolizer = symbolizer_new(stream_recording(stream), resolve_flags(options),
					     options->max_stack),
		.names = { find_function, &dump },
		.warnings = warnings,
		.file = out,
		.frames = xcalloc(FRAME_SLOTS, sizeof(*dump.frames)),
		.state = xcalloc(1, printer->state_size + 1),
	};
	struct error late;
	int ret;

	if (printer->begin)
		printer->begin(&dump);
	while ((ret = stream_fill(stream, err)) > 0) {
		ret = take_events(&dump, err);
		if (!ret && !options->header_only)
			ret = dump_round(&dump, err);
		if (ret || options->header_only)
			break;
	}
	if (!ret && selection->pairing)
		put_spans(&dump, NULL);
	/* What came before a fault is still closed properly. */
	if (printer->end)
		printer->end(&dump);
	if (ret)
		flush(&dump, &late);
	else
		ret = flush(&dump, err);
	*totals = dump.totals;
	dump_free(&dump);
	return ret ?: selection_finish(selection, warnings, err);
}
