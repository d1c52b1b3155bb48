// SPDX-License-Identifier: GPL-2.0
/* Turns its recorder on and off while it forks, and writes a variable once in each state. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

volatile long when_on, when_off;

static void say(int control, int ack, const char *command)
{
	char reply[8];

	dprintf(control, "%s\n", command);
	do {
		if (!fork())
			_exit(0);
		wait(NULL);
	} while (read(ack, reply, sizeof(reply)) <= 0);
}

int main(int argc, char **argv)
{
	int control = open("ctl", O_WRONLY), ack = open("ack", O_RDONLY | O_NONBLOCK);

	for (long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 0; rounds; rounds--) {
		say(control, ack, "enable");
		when_on = 1;
		say(control, ack, "disable");
		when_off = 1;
	}
	return 0;
}
