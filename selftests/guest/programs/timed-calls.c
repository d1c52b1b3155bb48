// SPDX-License-Identifier: GPL-2.0
/* usage: timed-calls user|kernel COUNT. Prints the nanoseconds of one call of step() or getsid(). */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

/* A weak function might be replaced, so the compiler neither inlines nor specialises it. */
__attribute__((weak)) long step(long i, const char *text)
{
	return i + *text;
}

static long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

int main(int argc, char **argv)
{
	long count = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
	long long start = now();

	if (count <= 0)
		return 2;
	for (long i = 0; i < count; i++) {
		if (*argv[1] == 'u')
			step(i, "select balance from accounts where id = 1234");
		else
			getsid(0);
	}
	printf("each %lld\n", (now() - start) / count);
	return 0;
}
