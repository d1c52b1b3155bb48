// SPDX-License-Identifier: GPL-2.0
/*
 * One hot function, named by -DHOT=. It is a program, or with -shared a library to call run() in.
 */
#include "burn.h"

#ifndef HOT
#define HOT hot_function
#endif

void run(void);

#ifdef SYMBOL
static void HOT(void) __asm__(SYMBOL);
#endif

static __attribute__((noinline)) void HOT(void)
{
	BURN(); /* the hot line */
}

void run(void)
{
	HOT();
}

int main(void)
{
	run();
	return 0;
}
