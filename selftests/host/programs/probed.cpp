// SPDX-License-Identifier: GPL-2.0
// Functions for uprobes: a plain one, two overloads, and an IFUNC.
#define KEPT __attribute__((noipa))

extern "C" {
KEPT int minus(int a, int b)
{
	return a - b;
}

static decltype(&minus) choose()
{
	return minus;
}

int chosen(int a, int b) __attribute__((ifunc("choose")));
}

namespace shop
{
KEPT long price(int item)
{
	return item;
}

KEPT long price(long item)
{
	return 2 * item;
}
} // namespace shop

int main()
{
	return minus(3, 5) + shop::price(7) + shop::price(8L) != 21;
}
