// SPDX-License-Identifier: GPL-2.0
/* Calls outer(), which calls weigh(i, 2, 3, 4, 5, 6), for i from 0 to 2; and again in a child. */
#include <sys/wait.h>
#include <unistd.h>

/* A weak function might be replaced, so the compiler neither inlines nor specialises it. */
#define WEAK __attribute__((weak))

WEAK long sum(long a, long b)
{
	return a + b;
}

WEAK long weigh(long a, long b, long c, long d, long e, long f)
{
	return -sum(100 * a, b + c + d + e + f);
}

WEAK long outer(void)
{
	long total = 0;

	for (long i = 0; i < 3; i++)
		total += weigh(i, 2, 3, 4, 5, 6);
	return total;
}

int main(void)
{
	outer();
	if (!fork())
		_exit(!outer());
	return wait(NULL) < 0;
}
