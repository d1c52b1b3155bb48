// SPDX-License-Identifier: GPL-2.0
/*
 * file [perf.data]: prints each sample of a recording, with its function and its callers.
 * cc file.c $(pkg-config --cflags --libs libprofring) -o file
 */
#include <inttypes.h>
#include <profring/profring.h>
#include <stdio.h>

static void say(void *context, int error, const char *text)
{
	fprintf(context, "%s: %s\n", error ? "error" : "warning", text);
}

int main(int argc, char **argv)
{
	struct profring_file_options options = {
		.size = sizeof(options),
		.message = say,
		.context = stderr,
	};
	struct profring_symbol symbol = { .size = sizeof(symbol) };
	const struct profring_record *record;
	struct profring_reader *reader;
	int ret;

	if (profring_open_file(argc > 1 ? argv[1] : "perf.data", &options, &reader))
		return 1;
	while ((ret = profring_next(reader, &record)) > 0) {
		if (record->type != PERF_RECORD_SAMPLE)
			continue;
		printf("%" PRIu64 " %s %s", record->time, record->comm, record->event);
		if (!profring_resolve(reader, record->ip, &symbol))
			printf(" %s (%s)", symbol.name, symbol.object);
		for (size_t i = 1; !profring_frame(reader, i, &symbol); i++)
			printf(" <- %s", symbol.name ? symbol.name : "?");
		putchar('\n');
	}
	profring_close(reader);
	return ret < 0;
}
