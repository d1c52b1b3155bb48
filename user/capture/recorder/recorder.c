// SPDX-License-Identifier: GPL-2.0
#include "capture/recorder/recorder.h"

#include "capture/archive/dso-hits.h"
#include "capture/recorder/writer.h"
#include "capture/features.h"
#include "capture/extents.h"

/* With the session's interval, this bounds what a crash can take with it. */
#define FLUSH_INTERVAL (200 * NSEC_PER_MSEC)

/* Of the file being written. */
struct tally {
	u64 samples, first_time, last_time;
	u64 *lost;
};

struct recorder {
	struct session *session;
	const struct recorder_options *options;
	const struct recording *recording;
	bool overwrite;
	struct usage *usage;
	struct place place;
	struct writer *writer;
	struct tally tally;
	struct buffer unwound;
	/* Mappings of JIT code still to be written, and whether this round has looked for them. */
	struct buffer reused;
	bool looked;
	/* The writer has had records since the last FINISHED_ROUND. */
	bool unmarked;
	u64 marked_at, flushed_at, switch_at;
};

bool recorder_switches(const struct switch_options *switching)
{
	return switching->on_snapshot || switching->bytes || switching->nanoseconds;
}

static int begin_file(struct recorder *recorder, struct error *err)
{
	const struct recorder_options *options = recorder->options;
	u64 period = options->switching.nanoseconds;

	free(recorder->tally.lost);
	recorder->tally = (struct tally){
		.first_time = U64_MAX,
		.lost = xcalloc(recorder->recording->events.len, sizeof(u64)),
	};
	recorder->switch_at = period ? monotonic_now() + period : U64_MAX;
	if (place_open(&recorder->place, err))
		return -err->code;
	writer_free(recorder->writer);
	recorder->writer = writer_new(&recorder->place, recorder->recording, options->unwind,
				      options->compression, err);
	return recorder->writer ? 0 : -err->code;
}

static int end_file(struct recorder *recorder, struct error *err)
{
	const struct recorder_options *options = recorder->options;
	struct layout *layout = &recorder->writer->layout;
	const struct tally *tally = &recorder->tally;
	struct place *place = &recorder->place;

	if (writer_flush(recorder->writer, err))
		return -err->code;
	if (tally->samples) {
		put_u64(&layout->features[FEATURE_SAMPLE_TIME], tally->first_time);
		put_u64(&layout->features[FEATURE_SAMPLE_TIME], tally->last_time);
	}
	usage_keep(recorder->usage, &options->keep, layout);
	if (writer_finish(recorder->writer, err) || place_close(place, err) ||
	    (recorder_switches(&options->switching) &&
	     place_retire(place, options->switching.max_files, err)))
		return -err->code;
	options->finished(&(struct file_summary){
		.name = place->retired.len ? *vec_last(&place->retired) : place->name,
		.recording = recorder->recording,
		.bytes = recorder->writer->size,
		.samples = tally->samples,
		.lost = tally->lost,
	});
	return 0;
}

static int check_stream(const struct recorder_options *options, struct error *err)
{
	if (recorder_switches(&options->switching) || options->keep.embed)
		return error_set(err, EUSAGE,
				 "%s needs a file, not a pipe or a device: name one with -o",
				 options->keep.embed ? "--embed-symbols" : "--switch-output");
	return 0;
}

struct recorder *recorder_new(struct session *session, const struct session_options *live,
			      const struct recorder_options *options, struct warnings *warnings,
			      struct error *err)
{
	struct recorder *recorder = xcalloc(1, sizeof(*recorder));

	recorder->session = session;
	recorder->options = options;
	recorder->recording = session_recording(session);
	recorder->overwrite = live->overwrite;
	recorder->usage = usage_new(recorder->recording, warnings);
	session_identify_with(session, usage_identify, recorder->usage);
	if (place_init(&recorder->place, options->path, err) ||
	    (recorder->place.stream && check_stream(options, err)) || begin_file(recorder, err)) {
		recorder_free(recorder);
		return NULL;
	}
	return recorder;
}

void recorder_free(struct recorder *recorder)
{
	if (!recorder)
		return;
	session_identify_with(recorder->session, NULL, NULL);
	writer_free(recorder->writer);
	place_free(&recorder->place);
	usage_free(recorder->usage);
	free(recorder->tally.lost);
	vec_free(&recorder->unwound);
	vec_free(&recorder->reused);
	free(recorder);
}

/* Once a round, between its process records and its samples. */
static void watch_jit(struct recorder *recorder)
{
	if (!recorder->looked && usage_watch_jit(recorder->usage, &recorder->reused))
		session_due(recorder->session, monotonic_now() + JIT_WATCH_MSEC * NSEC_PER_MSEC);
	recorder->looked = true;
}

static int write_reused(struct recorder *recorder, struct error *err)
{
	size_t size = recorder->reused.len;

	recorder->reused.len = 0;
	return size ? writer_add(recorder->writer, recorder->reused.items, size, err) : 0;
}

static void take_record(struct recorder *recorder, const struct record *record)
{
	struct tally *tally = &recorder->tally;
	bool unwind = recorder->options->unwind;

	if (record->type == PERF_RECORD_SAMPLE) {
		u64 time = record_origin(record).time;

		watch_jit(recorder);
		tally->samples++;
		tally->first_time = min(tally->first_time, time);
		tally->last_time = max(tally->last_time, time);
		if (unwind)
			usage_unwind(recorder->usage, record, &recorder->unwound);
		else
			usage_note(recorder->usage, record);
		return;
	}
	if (record->type == PERF_RECORD_LOST) {
		const struct profring_lost *lost = record_aligned(record);

		tally->lost[recording_find_id(recorder->recording, lost->id)->index] += lost->lost;
	} else {
		usage_follow(recorder->usage, record);
	}
	if (unwind)
		buffer_add(&recorder->unwound, record, record->size);
}

static int take_extent(struct recorder *recorder, const struct extent *extent, struct error *err)
{
	struct buffer *unwound = &recorder->unwound;

	unwound->len = 0;
	extent_for_each(record, extent) take_record(recorder, record);
	recorder->unmarked = true;
	if (write_reused(recorder, err))
		return -err->code;
	if (recorder->options->unwind)
		return writer_add(recorder->writer, buffer_text(unwound), unwound->len, err);
	return writer_add(recorder->writer, extent->data, extent->size, err);
}

static int take_round(struct recorder *recorder, const struct round *round, struct error *err)
{
	u64 now;

	recorder->looked = false;
	for (size_t i = 0; i < round->count; i++) {
		if (take_extent(recorder, &round->extents[i], err))
			return -err->code;
	}
	session_release(recorder->session);
	watch_jit(recorder);
	if (write_reused(recorder, err))
		return -err->code;
	if (!recorder->overwrite || round->snapshot)
		usage_settle(recorder->usage);

	/*
	 * A FINISHED_ROUND promises that nothing later is older than all before the previous one.
	 */
	now = monotonic_now();
	if (recorder->unmarked && round->settled >= recorder->marked_at) {
		writer_end_round(recorder->writer);
		recorder->unmarked = false;
		recorder->marked_at = now;
	}
	if (now - recorder->flushed_at < FLUSH_INTERVAL && !round->snapshot)
		return 0;
	recorder->flushed_at = now;
	return writer_flush(recorder->writer, err);
}

static bool time_to_switch(struct recorder *recorder, const struct round *round)
{
	const struct switch_options *switching = &recorder->options->switching;
	const struct writer *writer = recorder->writer;
	bool late = monotonic_now() >= recorder->switch_at;

	if (round->settled == U64_MAX)
		return false;
	if (!late)
		session_due(recorder->session, recorder->switch_at);
	if (recorder->overwrite && !round->snapshot) {
		if (late)
			session_snapshot(recorder->session);
		return false;
	}
	/* A file of process records alone is never full, however small the size. */
	return late || (switching->on_snapshot && round->snapshot) ||
	       (switching->bytes && recorder->tally.samples &&
		writer->size + writer->pending.len >= switching->bytes);
}

static int switch_file(struct recorder *recorder, struct error *err)
{
	/* First, so that few processes can exit between the last file's records and this. */
	session_describe(recorder->session);
	if (end_file(recorder, err) || begin_file(recorder, err))
		return -err->code;
	return place_claim(&recorder->place, err);
}

int recorder_run(struct recorder *recorder, struct error *err)
{
	int ret = place_claim(&recorder->place, err);
	struct round round;

	while (!ret && (ret = session_next(recorder->session, &round, err)) > 0) {
		ret = take_round(recorder, &round, err);
		if (!ret && time_to_switch(recorder, &round))
			ret = switch_file(recorder, err);
	}
	return ret ?: end_file(recorder, err);
}
