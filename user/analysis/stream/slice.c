// SPDX-License-Identifier: GPL-2.0
/* Cuts the records of a stream's round into slices, for several threads to decode. */
#include "analysis/stream/stream-state.h"

/* Enough that a thread seldom waits for another, and little enough to stay in a core's cache. */
#define SLICE_SIZE (96 << 10)

bool stream_can_be_sliced(const struct stream *stream)
{
	/* A counter's period, and the time of an untimed sample, depend on the samples before. */
	vec_for_each(event, &stream->recording->events) {
		if (((*event)->attr.sample_type & (PERF_SAMPLE_TIME | PERF_SAMPLE_READ)) !=
		    PERF_SAMPLE_TIME)
			return false;
	}
	return !stream->session && order_is_in_memory(stream->order);
}

struct stream *slice_new(void)
{
	return xcalloc(1, sizeof(struct stream));
}

void slice_free(struct stream *slice)
{
	vec_free(&slice->sliced);
	free(slice);
}

bool stream_cut_slice(struct stream *stream, struct stream *slice)
{
	struct sliced_record next;
	struct error never;
	size_t size = 0;

	slice->recording = stream->recording;
	slice->warnings = stream->warnings;
	slice->formats = stream->formats;
	slice->spaces = stream->spaces;
	slice->generation = stream->generation;
	slice->stale_serial = slice->serial;
	slice->formatted = NULL;
	slice->item.format = NULL;
	slice->item.time = stream->item.time;
	slice->sliced.len = slice->next_sliced = 0;
	while (size < SLICE_SIZE &&
	       order_next(stream->order, &next.record, &next.time, &never) > 0) {
		vec_push(&slice->sliced, next);
		size += next.record->size;
	}
	if (size)
		stream->item.time = vec_last(&slice->sliced)->time;
	return size >= SLICE_SIZE;
}
