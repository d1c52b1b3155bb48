/* SPDX-License-Identifier: GPL-2.0 */
/* Reads an input's records, puts them in time order and pairs them, ahead of their counting. */
#ifndef PROFRING_ANALYSIS_SPAN_READER_H
#define PROFRING_ANALYSIS_SPAN_READER_H

#include "analysis/span/pairer.h"
#include "decode/input.h"

struct span_reader;

/*
 * Until it is freed, @input and @pairer are the reader's. If @threaded, it gives a long input a
 * thread of its own.
 */
struct span_reader *span_reader_new(struct input *input, struct pairer *pairer, bool threaded);
void span_reader_free(struct span_reader *reader);

/*
 * Returns 1 with a pair that is good until the next call, 0 at the end, or a negative errno. @end
 * gets only what sample_peek() sets.
 */
int span_reader_next(struct span_reader *reader, struct span_pair *pair, struct sample *begin,
		     struct sample *end, struct error *err);

#endif
