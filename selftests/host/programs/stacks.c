// SPDX-License-Identifier: GPL-2.0
/* Prints each sample of perf.data as the library gives it: its period, then its frames. */
#include <inttypes.h>
#include <profring/profring.h>
#include <stdio.h>

int main(void)
{
	struct profring_file_options options = { .size = sizeof(options),
						 .symfs = ".",
						 .kallsyms = "kallsyms" };
	struct profring_symbol symbol = { .size = sizeof(symbol) };
	const struct profring_record *record;
	struct profring_reader *reader;
	int ret;

	if (profring_open_file("perf.data", &options, &reader))
		return 1;
	while ((ret = profring_next(reader, &record)) > 0) {
		if (record->type != PERF_RECORD_SAMPLE)
			continue;
		printf("%" PRIu64, record->period);
		for (size_t i = 0; !profring_frame(reader, i, &symbol); i++)
			printf(" %s", symbol.name);
		putchar('\n');
	}
	profring_close(reader);
	return ret < 0;
}
