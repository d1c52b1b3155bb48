// SPDX-License-Identifier: GPL-2.0
/* usage: stack-shapes SHAPE. Spends its time in work(), at the end of a stack that is hard to walk. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "burn.h"

#define APART static __attribute__((noinline))
#define OTHER_STACK (1 << 17)

static volatile int after;

APART void work(void)
{
	BURN();
}

APART void wide(void)
{
	volatile unsigned char buffer[20000];

	buffer[0] = 0;
	work();
	after = buffer[0];
}

/* NOLINTNEXTLINE(misc-no-recursion): that is the shape */
APART void deep(int levels)
{
	if (levels)
		deep(levels - 1);
	else
		work();
	after++;
}

APART void handler(int number)
{
	work();
	after = number;
}

APART void trapped(void)
{
	sigaltstack(&(stack_t){ .ss_sp = malloc(OTHER_STACK), .ss_size = OTHER_STACK }, NULL);
	sigaction(SIGTRAP, &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_ONSTACK },
		  NULL);
	__asm__ volatile("int3");
	after++;
}

APART __attribute__((noreturn)) void endless(void)
{
	work();
	_exit(0);
}

APART void last_call(void)
{
	endless();
}

/* Its first byte is where last_call() would return to. */
APART __attribute__((used)) void neighbour(void)
{
	after++;
}

int main(int argc, char **argv)
{
	const char *shape = argv[argc - 1];

	if (!strcmp(shape, "wide"))
		wide();
	else if (!strcmp(shape, "deep"))
		deep(150);
	else if (!strcmp(shape, "altstack"))
		trapped();
	else
		last_call();
	return after & 0;
}
