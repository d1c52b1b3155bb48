/* SPDX-License-Identifier: GPL-2.0 */
/* A record in hexadecimal and decoded, for -D. */
#ifndef PROFRING_OUTPUT_RECORDS_RAW_H
#define PROFRING_OUTPUT_RECORDS_RAW_H

#include "base/buffer.h"
#include "decode/input/input.h"

/* @record is the one that @input gave last. */
void raw_put_record(struct buffer *out, struct input *input, const struct record *record);

#endif
