// SPDX-License-Identifier: GPL-2.0
/* An input is a perf.data, which goes through each printer. */
#include <sys/mman.h>
#include <unistd.h>

#include "output/records/dump.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const struct printer *printers[] = { &text_printer, &json_printer, &script_printer,
					     &trace_printer, &top_printer };
	const struct names_options names = { .symfs = "/nonexistent", .kallsyms = "/dev/null" };
	int fd = memfd_create("input", 0);
	char *path = xasprintf("/proc/self/fd/%d", fd);
	FILE *out = fopen("/dev/null", "w");

	if (!out || write(fd, data, size) != (ssize_t)size)
		abort();
	for (size_t i = 0; i < ARRAY_SIZE(printers); i++) {
		struct dump_options options = { .printer = printers[i], .keyboard = -1 };
		struct warnings warnings = {};
		struct selection everything = {};
		struct dump_totals totals;
		struct error err;
		struct stream *stream = stream_from_file(path, &names, &warnings, &err);

		if (stream)
			dump_stream(stream, &everything, &options, out, &totals, &warnings, &err);
		stream_close(stream);
		warnings_free(&warnings);
	}
	fclose(out);
	free(path);
	close(fd);
	return 0;
}
