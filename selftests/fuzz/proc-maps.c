// SPDX-License-Identifier: GPL-2.0
/* A line of /proc/PID/maps. Whatever it holds, a mapping fits a record and does not wrap. */
#include <limits.h>

#include "capture/backend/synthesize.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char *line = xstrndup((const char *)data, size);
	struct mmap_record mmap = {};

	if (maps_line_parse(line, &mmap) &&
	    (mmap.start + mmap.len <= mmap.start || !mmap.path_len || mmap.path_len >= PATH_MAX ||
	     strlen(mmap.path) != mmap.path_len))
		abort();
	free(line);
	return 0;
}
