// SPDX-License-Identifier: GPL-2.0
/* Functions that an optimizing compiler copies, splits and inlines. */
#include <stdio.h>

volatile long sink;

/* 100 calls with 8 steps, and 10 with others. */
__attribute__((noinline)) long cloned(long value, long steps)
{
	for (int i = 0; i < steps; i++)
		sink += value * i;
	return sink;
}

/* 30 calls, of which 20 get past the test. */
long split(long value)
{
	if (__builtin_expect(value % 3 == 0, 1))
		return 0;
	for (int i = 0; i < 3; i++)
		sink += snprintf(NULL, 0, "%ld %ld %d", value, sink, i);
	sink += snprintf(NULL, 0, "%ld", value * sink);
	sink += snprintf(NULL, 0, "%lx", value + sink);
	return sink;
}

/* 4 calls in a loop that is unrolled, 50 in one that is not, and 1 through a pointer. */
void inlined(long amount)
{
	sink += amount;
}

/* 5 calls, and no symbol. It starts with a loop. */
static inline void drain(volatile long *left)
{
	do
		sink++;
	while (--*left > 0);
}

struct order {
	int id;
	unsigned int rush : 1, boxes : 5;
	char label[8];
	const char *customer;
	struct {
		short x, y;
	} shelf;
	struct order *next;
	int slope : 4;
};

__attribute__((noinline, weak)) int ship(struct order *order, double weight, int change,
					 const char *note, unsigned char grade)
{
	sink = order->id + (long)weight + *note + *order->customer + grade;
	return change;
}

void (*volatile inlined_pointer)(long) = inlined;
long (*volatile split_pointer)(long) = split;

int main(int argc, char **argv __attribute__((unused)))
{
	struct order second = { .id = 2 },
		     first = { 1, 1, 19, "fragile", "Ada", { -3, 4 }, &second, -1 };

	for (int i = 0; i < 100; i++)
		cloned(i, 8);
	for (int i = 0; i < 10; i++)
		cloned(i, argc + i);
	for (int i = 0; i < 15 * argc; i++) {
		sink = split(i);
		sink = split_pointer(i);
	}
	for (int i = 0; i < 4; i++)
		inlined(i);
	for (int i = 0; i < 50 * argc; i++)
		inlined(1000 + i);
	inlined_pointer(-1);
	for (int i = 0; i < 5 * argc; i++)
		drain(&(volatile long){ 3 });
	return ship(&first, 2.5, -7, "by air", 200) != -7;
}
