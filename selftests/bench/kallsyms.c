// SPDX-License-Identifier: GPL-2.0
/* usage: kallsyms FILE. Both parsers keep what a profiler needs: each address and name. */
#include "resolve/objects/kallsyms.h"

#include "base/clock.h"

#define RUNS 15

static size_t with_reader(const char *path)
{
	struct kallsyms kallsyms = {};
	struct reader reader;
	size_t count;

	if (reader_open(&reader, path))
		return 0;
	kallsyms_parse(&kallsyms, &reader, false);
	reader_close(&reader);
	count = kallsyms.kernel.symbols.len + kallsyms.modules.symbols.len;
	kallsyms_free(&kallsyms);
	return count;
}

/* It stores as cheaply as the other does, so that only the parsing differs. */
static size_t with_sscanf(const char *path)
{
	FILE *file = fopen(path, "r");
	VEC(struct symbol) symbols = {};
	char *line = NULL, type, name[512];
	struct arena names = {};
	size_t room, count;
	u64 addr;

	if (!file)
		return 0;
	while (getline(&line, &room, file) > 0)
		// NOLINTNEXTLINE(cert-err34-c): this is the loop to compare with
		if (sscanf(line, "%llx %c %511s", &addr, &type, name) == 3 && addr &&
		    name[0] != '$' && strchr("tTwWdDbB", type))
			vec_push(&symbols,
				 (struct symbol){ addr, 0,
						  arena_strndup(&names, name, strlen(name)) });
	count = symbols.len;
	vec_free(&symbols);
	arena_free(&names);
	free(line);
	fclose(file);
	return count;
}

int main(int argc, char **argv)
{
	size_t (*const parsers[])(const char *) = { with_reader, with_sscanf };
	u64 best[] = { U64_MAX, U64_MAX };
	size_t counts[2];

	if (argc != 2)
		return 2;
	for (int run = 0; run < 2 * RUNS; run++) {
		u64 start = monotonic_now();

		counts[run % 2] = parsers[run % 2](argv[1]);
		best[run % 2] = min(best[run % 2], monotonic_now() - start);
	}
	if (!counts[0] || counts[0] != counts[1]) {
		fprintf(stderr, "the parsers found %zu and %zu symbols\n", counts[0], counts[1]);
		return 1;
	}
	printf("%zu symbols: reader %.1f ms, getline and sscanf %.1f ms: %.1fx faster\n", counts[0],
	       (double)best[0] / NSEC_PER_MSEC, (double)best[1] / NSEC_PER_MSEC,
	       (double)best[1] / (double)best[0]);
	return 0;
}
