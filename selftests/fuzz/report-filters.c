// SPDX-License-Identifier: GPL-2.0
/* What people type after -C, --pid, --time and --symbols. */
#include "analysis/hist/filter.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char *text = xstrndup((const char *)data, size);
	const struct report_options each[] = {
		{ .cpus = text },
		{ .pids = text },
		{ .time = text },
		{ .symbols = text },
	};

	for (size_t i = 0; i < ARRAY_SIZE(each); i++) {
		struct filter filter = {};
		struct error err;

		if (!filter_init(&filter, &each[i], &err))
			filter_time(&filter, size, 0, U64_MAX);
		else if (err.code != EUSAGE)
			abort();
		filter_free(&filter);
	}
	free(text);
	return 0;
}
