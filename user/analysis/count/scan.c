// SPDX-License-Identifier: GPL-2.0
/* Gives each record that is no sample to its owner. */
#include "analysis/count/scan.h"

#include "decode/input/batch.h"
#include "resolve/objects/jit-code.h"

/* The least progress that is worth a report. */
#define PROGRESS_STEP 0.002
/* Of several inputs, the first so many process records are held: some 13 MiB. */
#define HELD_CHANGES 100000

static void *load_kernel(void *arg)
{
	struct kernel_loader *loader = arg;

	object_symbol(loader->map.object, loader->map.start + loader->map.shift);
	return NULL;
}

static void start_loader(struct scan *scan, struct profile *profile)
{
	struct kernel_loader *loader = &profile->kernel;

	if (loader->map.object || !(scan->samples.cpumodes >> PERF_RECORD_MISC_KERNEL & 1))
		return;
	if (profile->options.jobs > 1 && !profile->options.totals_only &&
	    spaces_kernel_image(scan->spaces, &loader->map))
		loader->started = !pthread_create(&loader->thread, NULL, load_kernel, loader);
}

void kernel_loader_join(void *arg)
{
	struct kernel_loader *loader = arg;

	if (loader->started)
		pthread_join(loader->thread, NULL);
	loader->started = false;
}

static bool lacks_times(const struct recording *recording)
{
	const struct perf_event_attr *attr =
		recording->events.len ? &recording->events.items[0]->attr : NULL;

	return attr && (!attr->sample_id_all || !(attr->sample_type & PERF_SAMPLE_TIME));
}

static const char *take_process(struct scan *scan, const struct record *record)
{
	if (!spaces_add_at(scan->spaces, record, scan->untimed ? &scan->samples.count : NULL))
		return "a record of a process is too short";
	processes_add(&scan->processes, scan->recording, record);
	return NULL;
}

/* Returns what is wrong with @record, or NULL. */
static const char *take_record(void *context, const struct record *record)
{
	struct scan *scan = context;

	if (record->type < RECORD_TYPES)
		scan->profile->records[record->type] += record->type != PERF_RECORD_SAMPLE;
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		return sample_summary_add(&scan->samples, scan->recording, record) ?
			       NULL :
			       "a sample's fields overrun it";
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		return losses_add(&scan->losses, scan->recording, record) ?
			       NULL :
			       "a record of loss is malformed";
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		return throttles_add(&scan->throttles, scan->recording, record) ?
			       NULL :
			       "a record of throttling is too short";
	}
	scan->profile->changes += tells_of_processes(record);
	return take_process(scan, record);
}

/* A counter's period is its change since the sample before, which takes the samples in order. */
bool scan_has_counters(const struct scan *scan)
{
	vec_for_each(event, &scan->recording->events) {
		if ((*event)->attr.sample_type & PERF_SAMPLE_READ)
			return true;
	}
	return false;
}

static bool can_pause_at(const struct scan *scan, const struct record *record)
{
	return (record->type == RECORD_COMPRESSED || record->type == RECORD_COMPRESSED2) &&
	       !scan->untimed && input_suits_rounds(scan->input) && !scan_has_counters(scan);
}

static int read_records(struct scan *scan, bool may_pause, struct error *err)
{
	struct profile *profile = scan->profile;
	struct survey survey = { profile->options.jobs, &scan->samples, take_record, scan };
	const struct record *record;
	double shown = 0;
	int ret;

	while ((ret = input_next(scan->input, &record, err)) > 0) {
		const char *flaw;

		scan->untimed = lacks_times(scan->recording);
		flaw = take_record(scan, record);
		if (flaw)
			return input_corrupt(scan->input, flaw, err);
		scan->paused = may_pause && can_pause_at(scan, record);
		if (scan->paused)
			return 0;
		if (record->type != PERF_RECORD_SAMPLE)
			continue;
		start_loader(scan, profile);
		if (input_survey(scan->input, &survey, err))
			return -err->code;
		start_loader(scan, profile);
		if (profile->options.progress &&
		    input_progress(scan->input) > shown + PROGRESS_STEP) {
			shown = input_progress(scan->input);
			profile_progress(profile, SCAN_SHARE * scan_position(scan, shown));
		}
	}
	return ret;
}

bool scan_take_round(struct scan *scan, const struct round *round)
{
	const struct batch others = { .records = round->others };
	const struct record *record;

	for (const char *at = others.records.items; (record = batch_record(&others, at));
	     at += record->size) {
		if (take_record(scan, record))
			return false;
	}
	start_loader(scan, scan->profile);
	return true;
}

void scan_settle(struct scan *scan)
{
	struct profile *profile = scan->profile;

	scan->paused = false;
	spaces_commit(scan->spaces);
	losses_settle(&scan->losses, scan->recording->events.len);
	profile->records[PERF_RECORD_SAMPLE] += scan->samples.count;
	timeline_add(&profile->timeline, scan->samples.first_time, scan->samples.last_time);
	if (scan == profile->scans.items + profile->options.inputs.len - 1)
		timeline_settle(&profile->timeline, profile->records[PERF_RECORD_SAMPLE]);
}

int scan_resume(struct scan *scan, bool may_pause, struct error *err)
{
	int ret = read_records(scan, may_pause, err);

	if (ret)
		return ret;
	if (scan->formats)
		formats_free(scan->formats);
	scan->formats = formats_new(scan->recording, &scan->profile->warnings);
	if (!scan->paused)
		scan_settle(scan);
	return 0;
}

int scan_run(struct scan *scan, bool may_pause, struct error *err)
{
	struct profile *profile = scan->profile;
	const struct scan *first = profile->scans.items;

	scan->input = input_open(scan->path, true, &profile->warnings, err);
	if (!scan->input)
		return -err->code;
	scan->recording = input_recording(scan->input);
	scan->objects = scan == first ? objects_new(scan->recording, &profile->options.names,
						    &profile->warnings) :
					objects_new_sharing(scan->recording, first->objects);
	scan->spaces = spaces_new(scan->recording, scan->objects);
	scan->samples = NO_SAMPLES;
	/* The loader reads the recording. */
	input_before_change(scan->input, kernel_loader_join, &profile->kernel);
	return scan_resume(scan, may_pause, err);
}

void scan_rest(struct scan *scan)
{
	input_suspend(scan->input, scan - scan->profile->scans.items >= MAX_OPEN_INPUTS);
	if (!scan->forgets || scan->forgotten)
		return;
	spaces_trim(scan->spaces);
	processes_free(&scan->processes);
	scan->processes = (struct processes){};
	scan->forgotten = true;
}

bool scan_may_forget(const struct scan *scan)
{
	/* Records that are applied twice would give JIT code a second life. */
	return scan->profile->options.inputs.len > 1 && scan->profile->changes > HELD_CHANGES &&
	       !scan->untimed && !objects_have_jit(scan->objects);
}

int scan_recall(struct scan *scan, bool for_good, struct error *err)
{
	const struct record *record;
	int ret;

	scan->forgets &= !for_good;
	if (!scan->forgotten)
		return 0;
	if (input_rewind(scan->input, err))
		return -err->code;
	spaces_free(scan->spaces);
	scan->spaces = spaces_new(scan->recording, scan->objects);
	while ((ret = input_next(scan->input, &record, err)) > 0) {
		const char *flaw =
			record->type == PERF_RECORD_SAMPLE ? NULL : take_process(scan, record);

		if (flaw)
			return input_corrupt(scan->input, flaw, err);
	}
	spaces_commit(scan->spaces);
	scan->forgotten = ret;
	return ret;
}

static bool is_next_piece(const struct scan *scan, const struct scan *next)
{
	u64 last = scan->samples.last_time, first = next->samples.first_time;

	return recording_continues(
		scan->recording, next->recording,
		first > scan->samples.first_time ? max(last, first) - min(last, first) : U64_MAX);
}

int scans_check_order(const struct profile *profile, struct error *err)
{
	vec_for_each(scan, &profile->scans) {
		for (const struct scan *earlier = profile->scans.items; earlier < scan; earlier++) {
			if (is_next_piece(scan, earlier))
				return error_set(
					err, EUSAGE,
					"%.300s was written before %.300s: give the pieces of a recording in their order",
					scan->path, earlier->path);
		}
	}
	return 0;
}

struct feed_input scan_feed_input(const struct scan *scan)
{
	const struct scan *next = scan < vec_last(&scan->profile->scans) ? scan + 1 : NULL;
	u64 last = scan->samples.last_time, next_time = next ? next->samples.first_time : 0;

	if (next && !is_next_piece(scan, next))
		next = NULL;
	return (struct feed_input){
		.input = scan->input,
		.path = scan->path,
		.recording = scan->recording,
		.formats = scan->formats,
		.spaces = scan->spaces,
		.jobs = scan->profile->options.jobs,
		/* The last piece may have no samples of its own. */
		.last_time = last || scan == scan->profile->scans.items ?
				     last :
				     scan_feed_input(scan - 1).last_time,
		.first = scan == scan->profile->scans.items,
		.has_loss = scan->losses.settled.len || scan->losses.windows.len,
		.next_piece = next ? next->recording : NULL,
		.next_time = next_time,
	};
}

void scan_free(struct scan *scan)
{
	spaces_free(scan->spaces);
	processes_free(&scan->processes);
	losses_free(&scan->losses);
	throttles_free(&scan->throttles);
	if (scan->formats)
		formats_free(scan->formats);
	if (scan->objects)
		objects_free(scan->objects);
	input_close(scan->input);
}
