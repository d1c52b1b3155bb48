// SPDX-License-Identifier: GPL-2.0
/* On x86, a 32-bit program that spins two calls deep. */
#ifdef __i386__
static void leaf(void)
{
	for (volatile int i = 0; i < 30000000; i++)
		continue;
}

static void middle(void)
{
	leaf();
}

// NOLINTNEXTLINE(bugprone-reserved-identifier): the entry point
void _start(void)
{
	middle();
	__asm__("int $0x80" : : "a"(1), "b"(0));
}
#else
int main(void)
{
	return 1;
}
#endif
