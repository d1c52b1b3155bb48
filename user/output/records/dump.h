/* SPDX-License-Identifier: GPL-2.0 */
/* A stream's records, written out one by one. */
#ifndef PROFRING_OUTPUT_RECORDS_DUMP_H
#define PROFRING_OUTPUT_RECORDS_DUMP_H

#include "analysis/stream/selection.h"
#include "output/records/script-fields.h"

struct printer;

extern const struct printer text_printer, json_printer, script_printer, trace_printer, top_printer,
	calls_printer;

struct dump_options {
	const struct printer *printer;
	/* Leave out all records but samples and loss. */
	bool samples_only;
	/* Begin with what the recording says of itself, and with @header_only end there. */
	bool header, header_only;
	/* Give each event the function that wrote it, and what that code had turned off. */
	bool writer;
	struct filter_options filter;
	/* For trace_printer: --span, and --value or NULL. */
	struct span_options spans;
	const char *value;
	/* How call chains are resolved. A @max_stack of 0 is the default. */
	bool no_inlines;
	u32 max_stack;
	/* For script_printer. */
	struct script_fields fields;
	bool nanoseconds;
	/* For top_printer: nanoseconds between tables, and a terminal to watch for 'q', or -1. */
	u64 refresh;
	int keyboard;
	/* If set, it is given the warnings after each round, and may take them away. */
	void (*warn)(struct warnings *warnings);
};

struct dump_totals {
	u64 samples, lost;
};

/* Writes what @selection keeps of @stream to @out, until it ends. Return: 0 or a negative errno. */
int dump_stream(struct stream *stream, struct selection *selection,
		const struct dump_options *options, FILE *out, struct dump_totals *totals,
		struct warnings *warnings, struct error *err);

#endif
