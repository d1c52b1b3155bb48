/* SPDX-License-Identifier: GPL-2.0 */
/* A tracepoint's payload in the words of its own print format, by way of libtraceevent. */
#ifndef PROFRING_OUTPUT_RECORDS_PRINT_FORMAT_H
#define PROFRING_OUTPUT_RECORDS_PRINT_FORMAT_H

#include "decode/fields.h"

struct print_format {
	const struct event_format *key;
	/* NULL for one that cannot be applied. */
	struct tep_event *event;
};

/* Those that have been needed so far. Zeroed, it is empty. */
struct print_formats {
	TABLE(struct print_format) known;
	u8 *payload;
};

/* Appends text that is still to be escaped. False if the format or the payload is unfit for it. */
bool print_format_apply(struct print_formats *formats, const struct event_format *format,
			const struct sample *sample, struct buffer *out);
void print_formats_free(struct print_formats *formats);

/* Whether @format's print format keeps to the constructs that libtraceevent is safe with. */
bool print_format_is_tame(const struct event_format *format);

#endif
