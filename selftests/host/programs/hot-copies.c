// SPDX-License-Identifier: GPL-2.0
/* A function that is inlined in two others. The test knows its lines by number. */

static volatile unsigned long sink;

static inline __attribute__((always_inline)) void mix(void)
{
	sink = sink * 31 + 7;
	sink = sink ^ sink >> 9;
}

static __attribute__((noinline)) void first(void)
{
	sink = 1;
	mix();
}

static __attribute__((noinline)) void second(void)
{
	sink = 2;
	mix();
}

int main(void)
{
	first();
	second();
}
