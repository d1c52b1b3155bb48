/* SPDX-License-Identifier: GPL-2.0 */
/* Making the section FEATURE_TRACING_DATA. decode/trace/fields.h reads it. */
#ifndef PROFRING_DECODE_TRACE_TRACING_DATA_H
#define PROFRING_DECODE_TRACE_TRACING_DATA_H

#include "decode/perf/recording.h"

/* A zeroed one has no formats. */
struct tracing_data {
	struct buffer systems;
	u32 count;
	/* The text of tracefs's printk_formats, which some tracepoints need. */
	struct buffer strings;
};

/* @name is "system:event", and @format is in tracefs's syntax. An empty format is left out. */
void tracing_data_add(struct tracing_data *data, const char *name, const struct buffer *format);

/* Replaces @recording's section, unless @data has no formats, and frees @data. */
void tracing_data_finish(struct tracing_data *data, struct recording *recording);

/* Appends tracing data with those formats of @section, which was made here, that follow the first *@count. Sets *@count to the number of all. */
void tracing_data_tail(const struct buffer *section, u32 *count, struct buffer *out);

#endif
