// SPDX-License-Identifier: GPL-2.0
// Functions for uprobes: a plain one, an IFUNC, and those of a C++ service.
#include <stdexcept>
#include <string>

#define KEPT __attribute__((noipa))

volatile long sink;

extern "C" {
KEPT int minus(int a, int b)
{
	return a - b;
}

KEPT static int plus(int a, int b)
{
	return a + b;
}

static decltype(&plus) choose()
{
	return plus;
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

template <typename T> KEPT T twice(T value)
{
	return value + value;
}

struct Cart {
	KEPT virtual ~Cart()
	{
		sink++;
	}
	KEPT std::string label(int copies) const
	{
		return std::string(copies, 'x');
	}
	KEPT int operator*(int factor) const
	{
		return factor;
	}
};

struct Basket {
	virtual ~Basket()
	{
		sink++;
	}
};

namespace
{
KEPT int check(int item)
{
	if (item % 2)
		throw std::invalid_argument("odd");
	return item;
}
} // namespace

KEPT int serve(int item)
{
	try {
		return check(item) + 1;
	} catch (const std::exception &) {
		return -1;
	}
}

// gcc drops the first argument and the second, so the third arrives in the first register.
static __attribute__((noinline)) long weigh(long customer, long steps, long item)
{
	for (int i = 0; i < steps; i++)
		sink += item * i;
	return sink;
}
} // namespace shop

template <typename T> KEPT void destroy(T *object)
{
	delete object;
}

int main()
{
	for (int i = 0; i < 4; i++) {
		shop::Cart cart;

		cart.label(i + 1);
		sink = cart * i;
		destroy(new shop::Cart);
		destroy(new shop::Basket);
		shop::serve(i);
		shop::weigh(111, 8, 1000 + i);
	}
	sink = shop::twice(1) + shop::twice(2L) + chosen(20, 22);
	return minus(3, 5) + shop::price(7) + shop::price(8L) != 21;
}
