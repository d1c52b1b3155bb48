// SPDX-License-Identifier: GPL-2.0
#include "analysis/hist/scan.h"

#include "analysis/hist/filter.h"
#include "decode/waits.h"

/* How many records, or runs of samples, go by between reports of progress. */
#define PROGRESS_STEP 64

static void *load_kernel(void *arg)
{
	struct kernel_loader *loader = arg;

	object_symbol(loader->map.object, loader->map.start + loader->map.shift);
	__atomic_store_n(&loader->done, true, __ATOMIC_RELAXED);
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

static bool has_waits(const struct recording *recording)
{
	vec_for_each(event, &recording->events) {
		if (wait_kind(*event) != WAIT_NONE)
			return true;
	}
	return false;
}

static const char *take_sample(struct scan *scan, const struct record *record)
{
	struct sample sample;
	int ret = sample_parse(scan->recording, record, &sample);

	if (ret == -EBADMSG)
		return "a sample's fields overrun it";
	skimmed_add(&scan->samples, record, sample.time);
	if (!ret && scan->has_waits && wait_kind(sample.event) != WAIT_NONE)
		scan->samples.first_time =
			min(scan->samples.first_time, sample_start(&sample, true));
	return NULL;
}

/* Returns what is wrong with @record, or NULL. */
static const char *take_record(struct scan *scan, const struct record *record)
{
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		return take_sample(scan, record);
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
	if (!spaces_add_at(scan->spaces, record, scan->untimed ? &scan->samples.count : NULL))
		return "a record of a process is too short";
	processes_add(&scan->processes, scan->recording, record);
	return NULL;
}

static int read_records(struct scan *scan, struct profile *profile, struct error *err)
{
	size_t nr_events = 0, time_offset = 0;
	const struct record *record;
	const char *flaw;
	int ret;

	for (u64 step = 0; (ret = input_next(scan->input, &record, err)) > 0; step++) {
		if (record->type == PERF_RECORD_SAMPLE &&
		    nr_events != scan->recording->events.len) {
			nr_events = scan->recording->events.len;
			/* The start of a wait takes its period, which skimming does not read. */
			scan->has_waits = has_waits(scan->recording);
			time_offset = scan->has_waits ? 0 : sample_time_offset(scan->recording);
		}
		scan->untimed = lacks_times(scan->recording);
		if (record->type < RECORD_TYPES && record->type != PERF_RECORD_SAMPLE)
			profile->records[record->type]++;
		flaw = take_record(scan, record);
		if (flaw)
			return input_corrupt(scan->input, flaw, err);
		input_skim(scan->input, time_offset, &scan->samples);
		start_loader(scan, profile);
		if (!(step % PROGRESS_STEP))
			profile_progress(profile,
					 SCAN_SHARE * scan_position(profile, scan,
								    input_progress(scan->input)));
	}
	return ret;
}

int scan_run(struct scan *scan, struct profile *profile, struct error *err)
{
	const struct scan *first = profile->scans.items;
	int ret;

	scan->input = input_open(scan->path, true, &profile->warnings, err);
	if (!scan->input)
		return -err->code;
	scan->recording = input_recording(scan->input);
	scan->objects = scan == first ? objects_new(scan->recording, &profile->options.names,
						    &profile->warnings) :
					objects_new_sharing(scan->recording, first->objects);
	scan->spaces = spaces_new(scan->recording, scan->objects);
	scan->samples.first_time = U64_MAX;
	/* The loader reads the recording. */
	input_before_change(scan->input, kernel_loader_join, &profile->kernel);

	ret = read_records(scan, profile, err);
	if (ret)
		return ret;
	spaces_commit(scan->spaces);
	processes_finish(&scan->processes);
	losses_settle(&scan->losses, scan->recording->events.len);
	scan->formats = formats_new(scan->recording, &profile->warnings);
	profile->records[PERF_RECORD_SAMPLE] += scan->samples.count;
	return 0;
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
