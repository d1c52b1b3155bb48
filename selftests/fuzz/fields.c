// SPDX-License-Identifier: GPL-2.0
/* An input is tracing data, or else the text of one format, a NUL, and a payload for it. */
#include "decode/trace/fields.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void try_tracing_data(const u8 *data, size_t size)
{
	struct recording recording = {};
	struct warnings warnings = {};

	buffer_add(&recording.features[FEATURE_TRACING_DATA], data, size);
	formats_free(formats_new(&recording, &warnings));
	warnings_free(&warnings);
	recording_free(&recording);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	size_t len = strnlen((const char *)data, size), skip = min(len + 1, size);
	struct sample sample = { .raw = data + skip, .raw_size = min(size - skip, 65000U) };
	struct event_format *format;
	struct buffer text = {};

	try_tracing_data(data, size);
	format = format_parse("system", (const char *)data, len, size & 1, size & 2 ? 4 : 8);
	if (!format)
		return 0;
	vec_for_each(field, &format->fields)
		field_show(field, &sample, NULL, &text);
	format_print(format, &sample, NULL, &text);
	vec_free(&text);
	format_free(format);
	return 0;
}
