// SPDX-License-Identifier: GPL-2.0
/* usage: gate WORK SLEEP. Computes for WORK million steps, then sleeps for SLEEP milliseconds. */
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	volatile unsigned long sink = 1;

	if (argc != 3)
		return 2;
	for (long left = (long)(strtod(argv[1], NULL) * 1e6); left > 0; left--)
		sink = sink * 31 + left;
	usleep((useconds_t)(strtod(argv[2], NULL) * 1000));
	return 0;
}
