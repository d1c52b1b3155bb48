// SPDX-License-Identifier: GPL-2.0
/*
 * The thread that writes: it unwinds, saves symbols, and ends one file and begins the next.
 *
 * Each file must describe the processes that its samples are of. So a switch first reads /proc,
 * and then asks for a boundary round, which is drained after that. The rounds up to the boundary
 * still go to the old file, and the new one begins with /proc's records and their process records.
 */
#include <malloc.h>

#include "capture/backend/extents.h"
#include "capture/recorder/state.h"
#include "resolve/unwind/unwind.h"

/* With the session's interval, this bounds what a crash can take with it. */
#define FLUSH_INTERVAL (200 * NSEC_PER_MSEC)
#define EXEC_RETRY_INTERVAL (2 * NSEC_PER_MSEC)

int piece_begin(struct recorder *recorder, struct error *err)
{
	const struct recorder_options *options = recorder->options;
	u64 period = options->switching.nanoseconds;

	vec_free(&recorder->tally.events);
	recorder->tally = (struct tally){ .first_time = U64_MAX };
	recorder->switch_at = period ? monotonic_now() + period : U64_MAX;
	if (output_file_open(&recorder->output, err))
		return -err->code;
	writer_free(recorder->writer);
	recorder->writer = writer_new(&recorder->output, recorder->recording, options->unwind,
				      options->compression, err);
	return recorder->writer ? 0 : -err->code;
}

static struct event_tally *tally_of(struct recorder *recorder, size_t event)
{
	while (recorder->tally.events.len < recorder->recording->events.len)
		vec_push(&recorder->tally.events, {});
	return &recorder->tally.events.items[event];
}

/* Puts the warnings that are new into the file. */
static int store_warnings(struct recorder *recorder, struct error *err)
{
	struct warnings fresh = {};
	int ret = 0;

	warnings_take(recorder->warnings, &fresh);
	vec_for_each(text, &fresh) {
		if (warnings_add(&recorder->stored, "%s", *text))
			ret = ret ?: writer_add_warning(recorder->writer, *text, err);
	}
	warnings_free(&fresh);
	return ret;
}

/* Gives the file its name, and its first records. */
static int piece_claim(struct recorder *recorder, struct error *err)
{
	int ret = output_file_claim(&recorder->output, err);

	vec_for_each(text, &recorder->standing)
		ret = ret ?: writer_add_warning(recorder->writer, *text, err);
	return ret;
}

/* The file's own copy of the recording's "key=value" strings, to add to. */
static struct buffer *own_info(const struct recorder *recorder, struct layout *layout)
{
	const struct buffer *info = &recorder->recording->features[FEATURE_PROFRING_INFO];
	struct buffer *own = &layout->features[FEATURE_PROFRING_INFO];

	if (!own->len)
		buffer_add(own, info->items, info->len);
	return own;
}

/* A file gives the reason in its section of facts, which a pipe lacks. */
static void note_no_samples(struct recorder *recorder, struct layout *layout)
{
	const char *why = explain_no_samples(recorder, monotonic_now() - recorder->started_at);

	warnings_add(recorder->output.stream ? recorder->warnings : &recorder->stored,
		     "there are no samples: %s", why);
	buffer_printf(own_info(recorder, layout), "no_samples=%s%c", why, 0);
}

/* Does nothing for a @value of 0. */
static int note_number(struct recorder *recorder, const char *key, u64 value, struct error *err)
{
	char pair[64];

	if (!value)
		return 0;
	snprintf(pair, sizeof(pair), "%s=%llu", key, value);
	if (recorder->output.stream)
		return writer_add_info(recorder->writer, pair, err);
	buffer_add(own_info(recorder, &recorder->writer->layout), pair, strlen(pair) + 1);
	return 0;
}

static int piece_end(struct recorder *recorder, bool last, struct error *err)
{
	const struct recorder_options *options = recorder->options;
	struct layout *layout = &recorder->writer->layout;
	struct output_file *output = &recorder->output;
	const struct tally *tally = &recorder->tally;

	if (writer_flush(recorder->writer, err))
		return -err->code;
	if (tally->samples) {
		buffer_u64(&layout->features[FEATURE_SAMPLE_TIME], tally->first_time);
		buffer_u64(&layout->features[FEATURE_SAMPLE_TIME], tally->last_time);
	} else if (last && !recorder->earlier_samples && !recorder->full) {
		note_no_samples(recorder, layout);
	}
	if (note_number(recorder, "failed",
			__atomic_load_n(&recorder->command_failure, __ATOMIC_RELAXED), err) ||
	    (last && !recorder->full &&
	     note_number(recorder, "until", session_until(recorder->session), err)))
		return -err->code;
	/* See recording_continues(). */
	if (recorder_switches(&options->switching))
		buffer_printf(own_info(recorder, layout), "piece=%llu.%u%c", recorder->started_at,
			      recorder->nr_pieces++, 0);
	layout_add_archived(layout, dso_hits_archive(recorder->hits));
	if (output_file_find(output, recorder->warnings, err) || store_warnings(recorder, err) ||
	    writer_finish(recorder->writer, err) || output_file_close(output, err) ||
	    (recorder_switches(&options->switching) && !output->elsewhere &&
	     output_file_retire(output, options->switching.max_files, err)))
		return -err->code;
	recorder->earlier_samples += tally->samples;
	recorder->earlier_bytes += recorder->writer->size;
	options->finished(&(struct file_summary){
		.name = output_file_last_name(output),
		.recording = recorder->recording,
		.bytes = recorder->writer->size,
		.samples = tally->samples,
		.events = tally_of(recorder, 0),
		.warnings = &recorder->stored,
	});
	warnings_free(&recorder->stored);
	return output_file_check_folder(output, err);
}

/* Whether @record, a sample, is written with a chain in place of its copy of the stack. */
static bool loses_stack(const struct recorder *recorder, const struct record *record)
{
	const struct event *event;

	if (recorder->options->unwind)
		return true;
	event = sample_find_event(recorder->recording, record);
	return event && attr_copies_top(&event->attr);
}

static void take_sample(struct recorder *recorder, const struct record *record)
{
	struct tally *tally = &recorder->tally;
	u64 time = record_origin(record).time;

	tally->samples++;
	tally->first_time = min(tally->first_time, time);
	tally->last_time = max(tally->last_time, time);
	if (recorder->rewrites && loses_stack(recorder, record)) {
		dso_hits_unwind(recorder->hits, record, &recorder->unwound);
		return;
	}
	dso_hits_note_stored(recorder->hits, record);
	if (recorder->rewrites)
		buffer_add(&recorder->unwound, record, record->size);
}

static void take_other(struct recorder *recorder, const struct record *record)
{
	struct trailer origin = record_origin(record);
	const struct event *event = recording_find_id(recorder->recording, origin.id);

	if (record->type == PERF_RECORD_LOST && event)
		tally_of(recorder, event->index)->lost +=
			((const struct profring_lost *)record_aligned(record))->lost;
	else if (record->type == PERF_RECORD_THROTTLE && event)
		tally_of(recorder, event->index)->throttled++;
	if (recorder->rewrites)
		buffer_add(&recorder->unwound, record, record->size);
	if (!tells_of_processes(record) && record->type != PERF_RECORD_CGROUP)
		return;
	dso_hits_follow(recorder->hits, record);
	/* A new module's record is dated before its loading. */
	if (recorder->described_at &&
	    (origin.time >= recorder->described_at || origin.pid == HOST_PID))
		buffer_add(&recorder->prologue, record, record->size);
}

static u64 piece_size(const struct recorder *recorder)
{
	return recorder->writer->size + recorder->writer->pending.len;
}

/* How much may be taken before the size is looked at again. */
static u64 room_left(struct recorder *recorder)
{
	u64 limit = recorder->options->max_size,
	    size = recorder->earlier_bytes + piece_size(recorder);

	if (!limit || size < limit)
		return limit ? limit - size : U64_MAX;
	if (!recorder->full)
		warnings_add(recorder->warnings,
			     "--max-size has been reached, so the recording ends here");
	recorder->full = true;
	session_stop(recorder->session);
	return 0;
}

static int take_records(struct recorder *recorder, const void *data, size_t size, struct error *err)
{
	struct extent rest = { data, size };
	struct buffer *unwound = &recorder->unwound;
	int ret = 0;

	for (u64 room; !ret && rest.size && (room = room_left(recorder));) {
		size_t taken = 0;

		unwound->len = 0;
		extent_for_each(record, &rest) {
			if (record->type == PERF_RECORD_SAMPLE)
				take_sample(recorder, record);
			else
				take_other(recorder, record);
			taken += record->size;
			if (taken >= room)
				break;
		}
		recorder->unmarked = true;
		if (recorder->rewrites)
			ret = writer_add(recorder->writer, buffer_text(unwound), unwound->len, err);
		else
			ret = writer_add(recorder->writer, rest.data, taken, err);
		rest = (struct extent){ (const u8 *)rest.data + taken, rest.size - taken };
	}
	return ret;
}

/* Records what no ring gives: command lines, and code that JIT compilers have replaced. */
static int look_at_processes(struct recorder *recorder, struct error *err)
{
	struct buffer *made = &recorder->made;
	bool execs_left;
	u64 pause;

	made->len = 0;
	execs_left = execs_synthesize(&recorder->execs, recorder->live->cgroups, made);
	pause = dso_hits_watch_jit(recorder->hits, made);
	if (execs_left)
		pause = min(pause ?: U64_MAX, EXEC_RETRY_INTERVAL);
	recorder->look_at = pause ? monotonic_now() + pause : U64_MAX;
	return take_records(recorder, made->items, made->len, err);
}

static bool any_loses_stack(const struct recorder *recorder)
{
	vec_for_each(event, &recorder->recording->events) {
		if (attr_copies_top(&(*event)->attr))
			return true;
	}
	return recorder->options->unwind;
}

/* A round's process records come before its samples. */
static int take_round(struct recorder *recorder, const struct queued_round *round,
		      struct error *err)
{
	const struct extent all = { round + 1, round->size };
	size_t head = 0;
	u64 now;

	recorder->rewrites = any_loses_stack(recorder);
	extent_for_each(record, &all) {
		if (record->type == PERF_RECORD_SAMPLE)
			break;
		if (!recorder->live->no_details)
			execs_add(&recorder->execs, record);
		head += record->size;
	}
	if (writer_add_events(recorder->writer, err) || store_warnings(recorder, err) ||
	    take_records(recorder, all.data, head, err) || look_at_processes(recorder, err) ||
	    take_records(recorder, (const u8 *)all.data + head, all.size - head, err))
		return -err->code;
	dso_hits_settle(recorder->hits);

	/* A FINISHED_ROUND promises that nothing later is older than all before the previous one. */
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

static bool time_to_switch(struct recorder *recorder, bool snapshot)
{
	const struct switch_options *switching = &recorder->options->switching;
	bool late = monotonic_now() >= recorder->switch_at;

	if (recorder->live->overwrite && !snapshot) {
		if (late && !recorder->snapshot_asked)
			session_snapshot(recorder->session);
		recorder->snapshot_asked = late;
		return false;
	}
	recorder->snapshot_asked = false;
	/* A file of process records alone is never full, however small the size. */
	return late || (switching->on_snapshot && snapshot) ||
	       (switching->bytes && recorder->tally.samples &&
		piece_size(recorder) >= switching->bytes);
}

static void prepare_switch(struct recorder *recorder)
{
	recorder->described_at = monotonic_now();
	session_synthesize(recorder->session, &(struct synthesizer){ .out = &recorder->prologue,
								     .identify = dso_hits_identify,
								     .context = recorder->hits });
	__atomic_store_n(&recorder->boundary_wanted, true, __ATOMIC_RELEASE);
	session_wake(recorder->session);
}

static int switch_file(struct recorder *recorder, struct error *err)
{
	struct buffer *prologue = &recorder->prologue;
	int ret;

	recorder->described_at = 0;
	if (piece_end(recorder, false, err) || piece_begin(recorder, err) ||
	    piece_claim(recorder, err))
		return -err->code;
	dso_hits_restart(recorder->hits);
	/* Without this, the heap would stay as large as the busiest file has made it. */
	malloc_trim(0);
	ret = take_records(recorder, prologue->items, prologue->len, err);
	vec_free(prologue);
	return ret ?: writer_flush(recorder->writer, err);
}

static int step(struct recorder *recorder, const struct queued_round *round, struct error *err)
{
	bool last = round && round->settled == U64_MAX, snapshot = round && round->snapshot;

	/* The next snapshot has come before the boundary. */
	if (recorder->described_at && snapshot && switch_file(recorder, err))
		return -err->code;
	if (round ? take_round(recorder, round, err) : look_at_processes(recorder, err))
		return -err->code;
	/* The last round serves as the boundary, though only a signal is owed a further file. */
	if (last && recorder->described_at && recorder->options->switching.on_snapshot)
		return switch_file(recorder, err);
	if (last || recorder->full)
		return 0;
	if (recorder->described_at)
		return round && round->boundary ? switch_file(recorder, err) : 0;
	if (time_to_switch(recorder, snapshot))
		prepare_switch(recorder);
	return 0;
}

static u64 next_due(const struct recorder *recorder)
{
	if (recorder->described_at || recorder->snapshot_asked || recorder->full)
		return recorder->look_at;
	return min(recorder->look_at, recorder->switch_at);
}

int pieces_write(struct recorder *recorder, struct error *err)
{
	int ret = piece_claim(recorder, err);
	struct buffer round = {};

	recorder->started_at = monotonic_now();
	recorder->look_at = U64_MAX;
	while (!ret && queue_get(&recorder->queue, next_due(recorder), &round))
		ret = step(recorder, (const void *)round.items, err);
	vec_free(&round);
	return ret ?: piece_end(recorder, true, err);
}
