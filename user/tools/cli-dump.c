// SPDX-License-Identifier: GPL-2.0
/* Opens a recording for the views that show one record after another. */
#include "tools/cli-dump.h"

#include "decode/perf/records.h"
#include "output/records/raw.h"
#include "output/text/header.h"

int dump_file(const char *path, const struct names_options *names,
	      const struct dump_options *options, FILE *out, struct warnings *warnings,
	      struct error *err)
{
	struct selection selection = {};
	struct dump_totals totals = {};
	struct stream *stream = NULL;
	int ret;

	if (!selection_init(&selection, &options->filter, &options->spans, err))
		stream = selection_open(&selection, path, names, warnings, err);
	ret = stream ? dump_stream(stream, &selection, options, out, &totals, warnings, err) :
		       -err->code;
	/* The other formats have a place for loss. */
	if (totals.lost && options->printer == &script_printer)
		warnings_add(
			warnings,
			"the recording lost %llu records, which --format text shows in their places",
			totals.lost);
	selection_free(&selection);
	stream_close(stream);
	return ret;
}

int dump_raw_file(const char *path, FILE *file, struct warnings *warnings, struct error *err)
{
	struct input *input = input_open(path, false, warnings, err);
	u64 records[RECORD_TYPES] = {};
	const struct record *record;
	struct buffer out = {};
	int ret = 0;

	if (!input)
		return -err->code;
	while (!ferror(file) && (ret = input_next(input, &record, err)) > 0) {
		if (record->type < RECORD_TYPES)
			records[record->type]++;
		raw_put_record(&out, input, record);
		buffer_flush(&out, file);
	}
	put_record_counts(&out, records);
	buffer_flush(&out, file);
	vec_free(&out);
	input_close(input);
	return min(ret, 0);
}
