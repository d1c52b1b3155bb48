// SPDX-License-Identifier: GPL-2.0
#include "output/records/printer.h"

/* What a pipe holds, so that its reader works on one write while the next is put together. */
#define WRITE_SIZE (64 << 10)

static int flush(struct dump *dump, struct error *err)
{
	buffer_flush(&dump->out, dump->file);
	if (fflush(dump->file) || ferror(dump->file))
		return error_set(err, errno, "cannot write the output: %m");
	return 0;
}

static int dump_round(struct dump *dump, struct error *err)
{
	const struct dump_options *options = dump->options;
	const struct item *item;
	int ret;

	dump->generation = stream_generation(dump->stream);
	while (dump->events.len < stream_recording(dump->stream)->events.len)
		vec_push(&dump->events, {});

	while ((ret = stream_next(dump->stream, &item, err)) > 0) {
		if (likely(item_is_sample(item)))
			dump->totals.samples++;
		else if (item_is_loss(item))
			dump->totals.lost += item->lost.count;
		else if (options->samples_only)
			continue;
		dump->item = item;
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

int dump_stream(struct stream *stream, const struct dump_options *options, FILE *out,
		struct dump_totals *totals, struct warnings *warnings, struct error *err)
{
	const struct printer *printer = options->printer;
	struct dump dump = {
		.stream = stream,
		.options = options,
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
		ret = dump_round(&dump, err);
		if (ret)
			break;
	}
	/* What came before a fault is still closed properly. */
	if (printer->end)
		printer->end(&dump);
	if (ret)
		flush(&dump, &late);
	else
		ret = flush(&dump, err);
	*totals = dump.totals;
	dump_free(&dump);
	return ret;
}

int dump_file(const char *path, const struct names_options *names,
	      const struct dump_options *options, FILE *out, struct warnings *warnings,
	      struct error *err)
{
	struct stream *stream = stream_from_file(path, names, warnings, err);
	struct dump_totals totals = {};
	int ret = stream ? dump_stream(stream, options, out, &totals, warnings, err) : -err->code;

	stream_close(stream);
	return ret;
}
