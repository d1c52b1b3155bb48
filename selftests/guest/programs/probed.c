// SPDX-License-Identifier: GPL-2.0
/* Calls outer(), which calls weigh(i, 2, 3, 4, 5, 6), for i from 0 to 2; and again in a child. */
#include <sys/wait.h>
#include <unistd.h>

#define KEPT __attribute__((noipa, optimize("no-optimize-sibling-calls")))

static KEPT long sum(long a, long b)
{
	return a + b;
}

static KEPT long weigh(long a, long b, long c, long d, long e, long f)
{
	return -sum(100 * a, b + c + d + e + f);
}

static KEPT void outer(void)
{
	for (long i = 0; i < 3; i++)
		weigh(i, 2, 3, 4, 5, 6);
}

int main(void)
{
	outer();
	if (!fork()) {
		outer();
		_exit(0);
	}
	return wait(NULL) < 0;
}
