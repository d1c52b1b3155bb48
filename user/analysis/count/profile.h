/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A profile: recordings that are loaded once and asked many times. It holds their address spaces
 * and one shared set of objects, and no counts. Each question reads the samples again.
 */
#ifndef PROFRING_ANALYSIS_COUNT_PROFILE_H
#define PROFRING_ANALYSIS_COUNT_PROFILE_H

#include "analysis/count/timeline.h"
#include "analysis/model/report.h"

struct profile_options {
	/* At least one. Events of the same name in different inputs share a histogram. */
	struct words inputs;
	struct names_options names;
	/* The most threads to use; 0 is one for each CPU. */
	unsigned int jobs;
	/* No question will need a name, so none is loaded ahead of time. */
	bool totals_only;
	/*
	 * Called now and then, by one thread at a time, with a fraction from 0 to 1. Loading and
	 * the first question share one run from 0 to 1; each later question has its own.
	 */
	void (*progress)(void *context, double done);
	void *progress_context;
};

struct profile;

/*
 * @options is copied; the strings that it points to outlive the profile. A compressed file may be
 * left for the first question to read, so ask one before any other use of the profile.
 */
struct profile *profile_load(const struct profile_options *options, struct error *err);

/* Free its reports first. */
void profile_free(struct profile *profile);

struct processes;

/* The processes of the @input-th input. */
const struct processes *profile_processes(const struct profile *profile, size_t input);

struct kernel_names {
	const struct profile *profile;
	/* The last name that was found, for the caller to free. */
	char *name;
};

/* An address_names.find, whose @context is a struct kernel_names. */
const char *profile_kernel_name(void *context, u64 address, u64 *offset);

/* Finds the mistakes in @query that need no recording to be seen, ahead of a long load. */
int query_check(const struct query *query, struct error *err);

/* A guess, for profile_options.totals_only. Names are loaded when they are needed in any case. */
bool query_needs_names(const struct query *query);

/**
 * profile_ask() - count the profile's samples
 * @query: copied into the report
 *
 * One question is answered at a time, and any number of reports may be kept. A question that
 * fails, as one with an unknown sort key does, leaves the profile as it was.
 *
 * Return: a report for report_free(), or NULL.
 */
struct report *profile_ask(struct profile *profile, const struct query *query, struct error *err);
void report_free(struct report *report);

#endif
