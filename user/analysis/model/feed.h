/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Samples that are made from a recording's, such as spans, and counted in their place. They are
 * of one event with a format of its own, so every key, filter and value applies to them.
 */
#ifndef PROFRING_ANALYSIS_MODEL_FEED_H
#define PROFRING_ANALYSIS_MODEL_FEED_H

#include "analysis/model/report.h"
#include "decode/trace/fields.h"
#include "decode/input/input.h"

struct feed_input {
	/* At its first record, for input_next(). Its recording is complete already. */
	struct input *input;
	const struct formats *formats;
	/* All of the input's loss, by time. */
	const struct gap *gaps;
	size_t nr_gaps;
};

/* For each input in turn, one thread calls open(), next() until the end, and close(). */
struct sample_feed {
	/*
	 * Sets the event and format of the samples to come, which outlive the report; the event's
	 * index is 0. A NULL event passes the input over. close() follows only a return of 0.
	 */
	int (*open)(struct sample_feed *feed, const struct feed_input *from,
		    const struct event **event, const struct event_format **format,
		    struct error *err);
	/*
	 * Returns 1 with a sample that is good until the next call, 0 at the end, or a negative
	 * errno. Its thread and addresses are looked up as of its time; any order will do. It reads
	 * no group of counters.
	 */
	int (*next)(struct sample_feed *feed, struct sample *sample, struct error *err);
	void (*close)(struct sample_feed *feed);
};

#endif
