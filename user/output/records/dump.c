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

static int dump_round(struct dump *dump, struct dump_totals *totals, struct error *err)
{
	const struct dump_options *options = dump->options;
	const struct item *item;
	int ret;

	dump->edition = stream_edition(dump->stream);
	while (dump->events.len < stream_recording(dump->stream)->events.len)
		vec_push(&dump->events, {});

	while ((ret = stream_next(dump->stream, &item, err)) > 0) {
		if (likely(item_is_sample(item)))
			totals->samples++;
		else if (item_is_loss(item))
			totals->lost += item->lost.count;
		else if (options->samples_only)
			continue;
		options->printer->item(dump, item);
		if (unlikely(dump->out.len >= WRITE_SIZE) && (ret = flush(dump, err)))
			break;
	}
	if (!ret && options->printer->pause)
		options->printer->pause(dump);
	return ret ?: flush(dump, err);
}

static void dump_free(struct dump *dump)
{
	for (size_t i = 0; i < ACTOR_SLOTS; i++)
		vec_free(&dump->actors[i].text);
	for (size_t i = 0; i < FRAME_SLOTS; i++)
		free(dump->frames[i].text.items);
	free(dump->frames);
	vec_for_each(kept, &dump->events)
		vec_free(&kept->text);
	vec_free(&dump->events);
	vec_free(&dump->scratch);
	vec_free(&dump->out);
	namer_free(dump->namer);
	free(dump->state);
}

int dump_stream(struct stream *stream, const struct dump_options *options, FILE *out,
		struct dump_totals *totals, struct error *err)
{
	const struct printer *printer = options->printer;
	struct dump dump = {
		.stream = stream,
		.options = options,
		.namer = namer_new(stream_recording(stream)),
		.file = out,
		.frames = xcalloc(FRAME_SLOTS, sizeof(*dump.frames)),
		.state = xcalloc(1, printer->state_size + 1),
	};
	struct error late;
	int ret;

	if (printer->begin)
		printer->begin(&dump);
	while ((ret = stream_fill(stream, err)) > 0) {
		ret = dump_round(&dump, totals, err);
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
	dump_free(&dump);
	return ret;
}

int dump_file(const char *path, const struct names_options *names,
	      const struct dump_options *options, FILE *out, struct warnings *warnings,
	      struct error *err)
{
	struct stream *stream = stream_from_file(path, names, warnings, err);
	struct dump_totals totals = {};
	int ret = stream ? dump_stream(stream, options, out, &totals, err) : -err->code;

	stream_close(stream);
	return ret;
}
