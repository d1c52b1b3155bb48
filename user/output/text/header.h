/* SPDX-License-Identifier: GPL-2.0 */
/* What a recording says of its machine, its command and its events, for --header. */
#ifndef PROFRING_OUTPUT_TEXT_HEADER_H
#define PROFRING_OUTPUT_TEXT_HEADER_H

#include "decode/perf/recording.h"

/* Appends "# name : value" lines, escaped for a terminal. */
void put_recording_header(struct buffer *out, const struct recording *recording);

/* The table of --stats. @records has a count for each of RECORD_TYPES. */
void put_record_counts(struct buffer *out, const u64 *records);

#endif
