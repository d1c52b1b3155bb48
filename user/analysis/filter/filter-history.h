/* SPDX-License-Identifier: GPL-2.0 */
/* What a filter's tests have met, so that a filter which leaves nothing can say what there was. */
#ifndef PROFRING_ANALYSIS_FILTER_FILTER_HISTORY_H
#define PROFRING_ANALYSIS_FILTER_FILTER_HISTORY_H

#include "analysis/filter/filter.h"
#include "base/strings.h"

/* In the order in which they are made. */
enum filter_test {
	TEST_EVENT,
	TEST_CPU,
	TEST_TIME,
	TEST_FIELDS,
	TEST_PID,
	TEST_TID,
	TEST_COMM,
	TEST_DSO,
	TEST_SYMBOL,
	TEST_SYMBOL_PART,
	NR_TESTS
};

struct filter_history {
	/* A bit for each test that has passed something, and for each that has failed something. */
	u32 passed, failed;
	/* The times that failed, if no extent was set. */
	u64 first_time, last_time;

	pthread_mutex_t lock;
	/* The values that each test failed before it passed any; for TEST_EVENT, all the names. */
	struct strings values[NR_TESTS];

	/* Some event had --filter's fields; if none had, what the first one lacked. */
	bool has_fields;
	struct error field_error;
};

/* Returns @passed. While @test has passed nothing, @text is kept; if that is NULL, @number is. */
bool history_note(struct filter_history *history, enum filter_test test, bool passed,
		  const char *text, u64 number);

/* Appends a few of the values that @test has kept, those most like @wanted first. */
void history_list(const struct filter_history *history, enum filter_test test, const char *wanted,
		  struct buffer *out);

#endif
