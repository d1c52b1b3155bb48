// SPDX-License-Identifier: GPL-2.0
/*
 * live EVENTS [COMMAND...]: prints events with their fields, until COMMAND ends or Ctrl-C.
 * cc live.c $(pkg-config --cflags --libs libprofring) -o live
 */
#include <inttypes.h>
#include <profring/profring.h>
#include <signal.h>
#include <stdio.h>

static struct profring_reader *reader;

static void say(void *context, int error, const char *text)
{
	fprintf(context, "%s: %s\n", error ? "error" : "warning", text);
}

static void stop(int number)
{
	signal(number, SIG_DFL);
	profring_stop(reader); /* NOLINT(bugprone-signal-handler): it is made for this */
}

int main(int argc, char **argv)
{
	struct profring_live_options options = {
		.size = sizeof(options),
		.message = say,
		.context = stderr,
		.events = argv[1],
		.command = argc > 2 ? argv + 2 : NULL,
	};
	struct profring_field field = { .size = sizeof(field) };
	const struct profring_record *record;
	int ret;

	if (profring_open_live(&options, &reader))
		return 1;
	signal(SIGINT, stop);
	while ((ret = profring_next(reader, &record)) > 0) {
		if (record->type == PERF_RECORD_LOST)
			printf("lost %" PRIu64 " of %s\n", record->lost, record->event);
		if (record->type != PERF_RECORD_SAMPLE)
			continue;
		printf("%" PRIu64 " %s %s", record->time, record->comm, record->event);
		for (size_t i = 0; !profring_get_field_at(reader, i, &field); i++)
			printf(" %s=%s", field.name, field.text);
		putchar('\n');
	}
	signal(SIGINT, SIG_DFL);
	profring_close(reader);
	return ret < 0;
}
