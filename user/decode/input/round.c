// SPDX-License-Identifier: GPL-2.0
/* Copies the records of a round out of the inflater's window, samples apart from the others. */
#include "decode/input/round.h"

#include "decode/input/input-state.h"

/* Short rounds are joined, since each costs the workers a wait. Overlong ones are cut. */
#define MIN_ROUND_SIZE (1 << 20)
#define MAX_ROUND_SIZE (32 << 20)

bool input_suits_rounds(const struct input *input)
{
	const struct recording *recording = &input->recording;

	/* A pipe's format may describe the recording last, and a directory's files overlap in time. */
	return input->source.named && input->source.bounds.data_start != PIPE_HEADER_SIZE &&
	       !input->source.bounds.has_parts && !input->samples && !recording->swapped &&
	       !recording->rewritten && sample_time_offset(recording) &&
	       !recording_has_waits(recording);
}

/* Takes the samples that come next in the inflater's window, without decoding them. */
static void take_run(struct input *input, struct round *round, struct sample_summary *summary,
		     size_t time_offset)
{
	struct window *window = &input->inflater.window;
	const u8 *first = window->data + window->next, *end = window->data + window->end;
	struct sample_summary seen = *summary;
	const u8 *at = first;

	seen.earliest = U64_MAX;
	while ((size_t)(end - at) >= sizeof(struct record)) {
		const struct record *record = (const struct record *)at;
		u64 time;

		if (record->type != PERF_RECORD_SAMPLE || record->size > end - at ||
		    record->size < time_offset + sizeof(u64))
			break;
		time = *(const unaligned_u64 *)(at + time_offset);
		sample_summary_note(&seen, record, time, time);
		at += record->size;
	}
	buffer_add(&round->samples, first, at - first);
	window->next += at - first;
	input->inflated_size += at - first;
	input_mark_time(input, seen.earliest);
	input->samples += seen.count - summary->count;
	*summary = seen;
}

static void add_samples(struct input *input, struct round *round, struct sample_summary *summary,
			const struct record *first, size_t time_offset)
{
	size_t start = round->cuts.len > 1 ? vec_last(&round->cuts)[-1].end : 0;

	if (!round->cuts.len || round->samples.len - start >= WINDOW_SIZE / 2)
		vec_push(&round->cuts, { .first_sample = input->samples - 1 });
	buffer_add(&round->samples, first, first->size);
	take_run(input, round, summary, time_offset);
	vec_last(&round->cuts)->end = round->samples.len;
}

int input_read_round(struct input *input, struct round *round, struct sample_summary *summary,
		     struct error *err)
{
	size_t time_offset = sample_time_offset(&input->recording), size = 0;
	const struct record *record;
	int ret = 0;

	round->samples.len = round->others.len = round->cuts.len = 0;
	/* Room that is not used costs nothing, and growing would copy. */
	vec_reserve(&round->samples, MAX_ROUND_SIZE + 2 * WINDOW_SIZE);
	input->frozen = true;
	while (size < MAX_ROUND_SIZE && (ret = input_next(input, &record, err)) > 0) {
		if (record->type == RECORD_COMPRESSED || record->type == RECORD_COMPRESSED2)
			buffer_add(&round->others,
				   &(struct record){ record->type, 0, sizeof(*record) },
				   sizeof(*record));
		else if (record->type != PERF_RECORD_SAMPLE)
			buffer_add(&round->others, record, record->size);
		else if (sample_summary_add(summary, &input->recording, record))
			add_samples(input, round, summary, record, time_offset);
		else
			return input_corrupt(input, "a sample's fields overrun it", err);
		size = round->samples.len + round->others.len;
		if (record->type == RECORD_FINISHED_ROUND && size >= MIN_ROUND_SIZE)
			break;
	}
	round->last_time = summary->last_time;
	round->progress = input_progress(input);
	round->is_last = ret <= 0;
	return min(ret, 0);
}

struct batch round_batch(const struct round *round, size_t index)
{
	const struct round_cut *cut = &round->cuts.items[index];
	size_t start = index ? cut[-1].end : 0;

	return (struct batch){
		.records = { .items = round->samples.items + start, .len = cut->end - start },
		.first_sample = cut->first_sample,
	};
}

void round_free(struct round *round)
{
	vec_free(&round->samples);
	vec_free(&round->others);
	vec_free(&round->cuts);
}
