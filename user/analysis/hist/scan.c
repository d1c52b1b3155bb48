// SPDX-License-Identifier: GPL-2.0
#include "analysis/hist/scan.h"

/* How many records, or runs of samples, go by between reports of progress. */
#define PROGRESS_STEP 64

void scan_progress(const struct report_options *options, size_t input, double done)
{
	if (options->progress)
		options->progress(options->progress_context,
				  ((double)input + done) / (double)options->inputs.len);
}

static void *load_kernel(void *arg)
{
	struct scan *scan = arg;

	object_symbol(scan->kernel.object, scan->kernel.start + scan->kernel.shift);
	__atomic_store_n(&scan->loaded, true, __ATOMIC_RELAXED);
	return NULL;
}

static void start_loader(struct scan *scan, const struct report_options *options)
{
	if (scan->kernel.object || !(scan->samples.cpumodes >> PERF_RECORD_MISC_KERNEL & 1))
		return;

	if (options->jobs != 1 && !(options->gather & GATHER_TOTALS_ONLY) &&
	    spaces_kernel_image(scan->spaces, &scan->kernel))
		scan->loading = !pthread_create(&scan->loader, NULL, load_kernel, scan);
}

/* Also before a record changes the recording, which the loader reads. */
static void join_loader(void *context)
{
	struct scan *scan = context;

	if (scan->loading)
		pthread_join(scan->loader, NULL);
	scan->loading = false;
}

static bool lacks_times(const struct recording *recording)
{
	const struct perf_event_attr *attr =
		recording->events.len ? &recording->events.items[0]->attr : NULL;

	return attr && (!attr->sample_id_all || !(attr->sample_type & PERF_SAMPLE_TIME));
}

/* Returns what is wrong with @record, or NULL. */
static const char *take_record(struct scan *scan, const struct record *record)
{
	struct sample sample;

	if (record->type == PERF_RECORD_SAMPLE) {
		if (sample_parse(scan->recording, record, &sample) == -EBADMSG)
			return "a sample's fields overrun it";
		skimmed_add(&scan->samples, record, sample.time);
	} else if (record->type == PERF_RECORD_LOST || record->type == PERF_RECORD_LOST_SAMPLES) {
		if (!losses_add(&scan->losses, scan->recording, record))
			return "a record of loss is malformed";
	} else if (!spaces_add_at(scan->spaces, record,
				  scan->untimed ? &scan->samples.count : NULL)) {
		return "a record of a process is too short";
	}
	return NULL;
}

static int read_records(struct scan *scan, const struct report_options *options,
			struct report *report, struct error *err)
{
	size_t nr_events = 0, time_offset = 0;
	const struct record *record;
	const char *flaw;
	int ret;

	for (u64 step = 0; (ret = input_next(scan->input, &record, err)) > 0; step++) {
		if (record->type == PERF_RECORD_SAMPLE &&
		    nr_events != scan->recording->events.len) {
			nr_events = scan->recording->events.len;
			time_offset = sample_time_offset(scan->recording);
		}
		scan->untimed = lacks_times(scan->recording);
		if (record->type < RECORD_TYPES && record->type != PERF_RECORD_SAMPLE)
			report->records[record->type]++;
		flaw = take_record(scan, record);
		if (flaw)
			return input_corrupt(scan->input, flaw, err);
		input_skim(scan->input, time_offset, &scan->samples);
		start_loader(scan, options);
		if (!(step % PROGRESS_STEP))
			scan_progress(options, report->recordings.len - 1,
				      SCAN_SHARE * input_progress(scan->input));
	}
	return ret;
}

int scan_run(struct scan *scan, const char *path, const struct report_options *options,
	     struct report *report, struct error *err)
{
	int ret;

	scan->input = input_open(path, true, &report->warnings, err);
	if (!scan->input)
		return -err->code;
	scan->recording = input_recording(scan->input);
	scan->objects = objects_new(scan->recording, &options->names, &report->warnings);
	scan->spaces = spaces_new(scan->recording, scan->objects);
	scan->samples.first_time = U64_MAX;
	input_before_change(scan->input, join_loader, scan);
	vec_push(&report->recordings, scan->recording);

	ret = read_records(scan, options, report, err);
	if (ret)
		return ret;
	spaces_commit(scan->spaces);
	scan->formats = formats_new(scan->recording, &report->warnings);

	report->complete &= input_complete(scan->input);
	report->records[PERF_RECORD_SAMPLE] += scan->samples.count;
	report->sample_bytes += scan->samples.bytes;
	return 0;
}

void scan_release(struct scan *scan)
{
	join_loader(scan);
	spaces_free(scan->spaces);
	scan->spaces = NULL;
	losses_free(&scan->losses);
	if (scan->input)
		input_release(scan->input);
}

void scan_free(struct scan *scan)
{
	scan_release(scan);
	if (scan->formats)
		formats_free(scan->formats);
	if (scan->objects)
		objects_free(scan->objects);
	input_close(scan->input);
}
