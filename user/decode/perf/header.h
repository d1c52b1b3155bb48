/* SPDX-License-Identifier: GPL-2.0 */
/* The header of a perf.data in the file format, and the sections that it points to. */
#ifndef PROFRING_DECODE_PERF_HEADER_H
#define PROFRING_DECODE_PERF_HEADER_H

#include "decode/perf/recording.h"

struct record_bounds {
	/* Where the records lie. In an unfinished file they run to its end. */
	u64 data_start, data_end;
	/* Why the file is not complete, or NULL. */
	const char *flaw;
	/* The records go on in data.0, data.1 and so on, beside this file. */
	bool has_parts;
};

#define error_corrupt(err, name, offset, what)                                                    \
	error_set(err, EBADMSG, "%s is corrupt at offset %llu (%#llx): %s", name, offset, offset, \
		  what)

struct header_file {
	const char *name;
	int fd;
	u64 size;
};

/* Fills in @recording, whose byte order the caller has set, and @bounds. */
int header_read(const struct header_file *file, struct recording *recording,
		struct record_bounds *bounds, struct error *err);

#endif
