// SPDX-License-Identifier: GPL-2.0
/* Calls a function by name, and then by a tail call. */

#ifdef __clang__
#define KEPT __attribute__((noinline, weak))
#else
#define KEPT __attribute__((noipa, optimize("O2")))
#endif

static volatile int sink;

int inner_call(int value);
void outer_call(int value);

KEPT int inner_call(int value)
{
	return sink = value + 1;
}

KEPT void outer_call(int value)
{
	inner_call(value + 10);
}

int main(void)
{
	inner_call(1);
	outer_call(1);
	return 0;
}
