// SPDX-License-Identifier: GPL-2.0
/* A function that is called through a pointer spins in a leaf with no frame, and then sleeps. */
#include <unistd.h>

static volatile long sink;

/* A weak function might be replaced, so the compiler neither inlines nor specialises it. */
__attribute__((weak)) void leaf(void)
{
	for (long i = 0; i < 20000000; i++)
		sink++;
}

__attribute__((weak)) void callback(void)
{
	leaf();
	usleep(10000);
	sink++;
}

int main(void)
{
	void (*volatile call)(void) = callback;

	call();
	return 0;
}
