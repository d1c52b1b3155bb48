// SPDX-License-Identifier: GPL-2.0
/*
 * Opens a live reader of a command, and forks a worker when a byte comes in. The worker "closes"
 * its copy of the reader, or "stays" after its parent until the end of its input.
 */
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <profring/profring.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct profring_live_options options = { .size = sizeof(options),
						 .events = "cpu-clock:u",
						 .command = argv + 2 };
	const struct profring_record *record;
	struct profring_reader *reader;
	int status, samples = 0;
	char byte;

	assert(argc > 2 && !profring_open_live(&options, &reader) && read(0, &byte, 1) == 1);
	if (!strcmp(argv[1], "stays")) {
		for (pid_t parent = fork(); !parent && read(0, &byte, 1) > 0;)
			continue;
		_exit(0);
	}
	if (!fork()) {
		assert(profring_next(reader, &record) == -ECHILD);
		assert(profring_enable(reader, "*", 0) == -ECHILD);
		profring_close(reader);
		_exit(0);
	}
	assert(wait(&status) > 0 && !status && !close(creat("done", 0600)));
	while ((status = profring_next(reader, &record)) > 0)
		samples++;
	profring_close(reader);
	return status || !samples;
}
