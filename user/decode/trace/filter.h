/* SPDX-License-Identifier: GPL-2.0 */
/*
 * --filter, in tracefs's syntax:
 *
 *	any  = all { "||" all }
 *	all  = term { "&&" term }
 *	term = "!" term | "(" any ")" | FIELD OPERATOR VALUE
 *
 * Beyond that syntax, a value may be any word that the dump shows for it, and needs no quotes.
 * As in ftrace, an event that has no field "comm" or "cpu" gives the running thread's and the CPU's.
 */
#ifndef PROFRING_DECODE_TRACE_FILTER_H
#define PROFRING_DECODE_TRACE_FILTER_H

#include <linux/profring_abi.h>

#include "decode/trace/fields.h"

struct address_range {
	u64 start, end;
};

struct address_ranges {
	struct address_range *items;
	size_t len, room;
};

/* A compiled filter, in a form for each back end. A zeroed filter keeps everything. */
struct field_filter {
	/* For the module. */
	VEC(struct profring_test) tests;
	/* For PERF_EVENT_IOC_SET_FILTER. */
	struct buffer text;
	/* Payloads are in the other byte order. */
	bool swapped;
	/* Whose fields the tests of words refer to. A filter for the kernel has no such tests. */
	const struct event_format *format;
	/* Set by the caller: the kernel will run the filter, so what it cannot test is to pass. */
	bool in_kernel;
	/* There was such a test, so the filter keeps more than its text says. */
	bool loose;
	/* Some test needs the thread's name, or the sample's user_abi. */
	bool needs_comm, needs_abi;
	/* For OPERAND_RANGES. */
	struct address_ranges ranges;
};

/* Adds the kernel's functions or constant strings, whichever @field shows, that match the glob @pattern. */
typedef void filter_addresses(const struct field *field, const char *pattern,
			      struct address_ranges *ranges);

/*
 * Returns 0, -ENOENT if @format lacks a field that @text names, or -EUSAGE. @err has the code
 * EUSAGE for both failures. The caller frees @filter in every case. A filter for a session needs
 * @find. @format must outlive any filter that is not for the kernel.
 */
int field_filter_compile(struct field_filter *filter, const char *text,
			 const struct event_format *format, filter_addresses *find,
			 struct error *err);
void field_filter_free(struct field_filter *filter);

/*
 * The quote that ends the text which starts at the quote @open, or NULL. One after a backslash does
 * so only where the comparison can end, as tracefs has no escapes.
 */
const char *filter_closing_quote(const char *open);

/* Checks the syntax of a filter whose events are not known yet. Returns 0 or -EUSAGE. */
int field_filter_check(const char *text, struct error *err);

/*
 * Whether @filter keeps @sample. The module would decide the same. @names may be NULL. With NULL
 * for @comm, the sample is kept if it would be with some name.
 */
bool field_filter_matches(const struct field_filter *filter, const struct sample *sample,
			  const struct address_names *names, const char *comm);

bool filter_glob_matches(const char *pattern, const char *text);

/* The operands that the kernel lacks. */
enum {
	/* The words of the field whose index is the test's value. */
	OPERAND_WORDS = 0x80,
	/* The bitmap of the field whose index is the value, against the text's list of CPUs. */
	OPERAND_CPUS,
	/* 1 for a 32-bit program, else 0. */
	OPERAND_COMPAT,
	/* An unsigned integer in the other byte order than the payload's. */
	OPERAND_REVERSED,
	/* The field of either sign whose index is the offset. The text is "-" if the value is negative. */
	OPERAND_EITHER_SIGN,
	/* An address, against ranges in order: the value's high half is the first, and its low their count. */
	OPERAND_RANGES,
};

#endif
