// SPDX-License-Identifier: GPL-2.0
/* What people type after -e, -C, --pid, --time and --symbols. */
#include "analysis/filter/filter.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char *text = xstrndup((const char *)data, size);
	const struct filter_options each[] = {
		{ .cpus = text },    { .pids = text },	 { .time = text },
		{ .symbols = text }, { .events = text },
	};

	for (size_t i = 0; i < ARRAY_SIZE(each); i++) {
		struct filter filter = {};
		struct error err;

		if (!filter_init(&filter, &each[i], &err)) {
			filter_set_extent(&filter, size, U64_MAX);
			time_filter_has(&filter.time, size);
		} else if (err.code != EUSAGE) {
			abort();
		}
		filter_free(&filter);
	}
	free(text);
	return 0;
}
