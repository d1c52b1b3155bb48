/* SPDX-License-Identifier: GPL-2.0 */
/* A recording's records in file order, each in hexadecimal and decoded, as perf report -D has. */
#ifndef PROFRING_OUTPUT_TEXT_RAW_H
#define PROFRING_OUTPUT_TEXT_RAW_H

#include "base/buffer.h"
#include "base/error.h"

int raw_dump(const char *path, FILE *file, struct warnings *warnings, struct error *err);

/* The table of --stats. @records has a count for each of RECORD_TYPES. */
void put_record_counts(struct buffer *out, const u64 *records);

#endif
