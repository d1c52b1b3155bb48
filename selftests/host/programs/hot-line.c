// SPDX-License-Identifier: GPL-2.0
/* A function with one line that loops, and a call after it. */
static volatile unsigned long sink;

__attribute__((noinline)) static void finish(void)
{
	sink = 0;
}

__attribute__((noinline)) static void churn(unsigned long rounds)
{
	while (rounds--)
		sink = sink * 31 + rounds; /* the hot line */
	finish();
	sink = 1;
}

int main(int argc, char **argv)
{
	(void)argv;
	churn(argc * 100000000UL);
	return 0;
}
