/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the samples that a pairer takes and puts them in time order, ahead of their pairing. */
#ifndef PROFRING_ANALYSIS_SPAN_READER_H
#define PROFRING_ANALYSIS_SPAN_READER_H

#include "analysis/span/pairer.h"
#include "decode/input/input.h"

struct span_reader;

/* Until it is freed, @input is the reader's. If @threaded, it reads on a thread of its own. */
struct span_reader *span_reader_new(struct input *input, const struct pairer *pairer,
				    bool threaded);
void span_reader_free(struct span_reader *reader);

/*
 * Gives the next batch of well-formed samples, which lie one after another from @first until @end
 * and are good until the next call. Returns 1, 0 at the end, or a negative errno.
 */
int span_reader_next(struct span_reader *reader, const char **first, const char **end,
		     struct error *err);

#endif
