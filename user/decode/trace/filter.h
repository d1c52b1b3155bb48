/* SPDX-License-Identifier: GPL-2.0 */
/*
 * --filter, in tracefs's syntax:
 *
 *	any  = all { "||" all }
 *	all  = term { "&&" term }
 *	term = "!" term | "(" any ")" | FIELD OPERATOR VALUE
 *
 * Beyond that syntax, a value may be an enum's name, true or false, and text needs no quotes.
 */
#ifndef PROFRING_DECODE_TRACE_FILTER_H
#define PROFRING_DECODE_TRACE_FILTER_H

#include <linux/profring_abi.h>

#include "decode/trace/fields.h"

/* A compiled filter, in a form for each back end. A zeroed filter keeps everything. */
struct field_filter {
	/* For the module. */
	VEC(struct profring_test) tests;
	/* For PERF_EVENT_IOC_SET_FILTER. */
	struct buffer text;
	/* Payloads are in the other byte order. */
	bool swapped;
};

/*
 * Returns 0, -ENOENT if @format lacks a field that @text names, or -EUSAGE. @err has the code
 * EUSAGE for both failures. The caller frees @filter in every case.
 */
int field_filter_compile(struct field_filter *filter, const char *text,
			 const struct event_format *format, struct error *err);
void field_filter_free(struct field_filter *filter);

/* Checks the syntax of a filter whose events are not known yet. Returns 0 or -EUSAGE. */
int field_filter_check(const char *text, struct error *err);

/* Whether @filter keeps a sample with this raw data. The module would decide the same. */
bool field_filter_matches(const struct field_filter *filter, const void *raw, size_t size);

#endif
