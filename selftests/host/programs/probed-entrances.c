// SPDX-License-Identifier: GPL-2.0
/* Inlined calls whose first instruction is not plain to see. Each name says how often it is called. */
#include <stdlib.h>

#define INLINED static inline __attribute__((always_inline))
#define KEPT __attribute__((weak))

struct node {
	struct node *next;
	long weight;
};

volatile long sink;

KEPT long use(long value)
{
	return sink += value;
}

KEPT __attribute__((noreturn)) void give_up(void)
{
	exit(1);
}

/* These start with a loop, to whose head the caller's branch leads. */
INLINED void times_4(struct node *node)
{
	do
		use(node->weight);
	while ((node = node->next));
}

INLINED void times_6(void)
{
	while (use(1) % 8)
		;
}

KEPT void guarded(struct node *node, long count)
{
	if (__builtin_expect(count > 5, 0))
		times_4(node);
	if (use(0), count < 6)
		times_6();
}

INLINED long times_10(long left, long right)
{
	do {
		long rest = left % right;

		left = right;
		right = rest;
	} while (right);
	return left;
}

/* Its load may be made on a path of the caller that does not call it. */
INLINED long times_7(const struct node *node)
{
	if (node->weight > 2)
		return use(node->weight);
	return use(0) + 1;
}

KEPT long hoisted(struct node *node, long count)
{
	if (count & 1)
		node->weight = use(count);
	return count < 7 ? times_7(node) : 0;
}

/* Only a table leads to this call, which has a switch of its own. */
INLINED long times_2(long kind)
{
	switch (use(0) * 0 + kind % 6) {
	case 0:
		return use(3) + 1;
	case 1:
		return use(5) * 3;
	case 2:
		return use(kind) ^ 9;
	case 3:
		return use(7) - kind;
	case 4:
		return use(-kind) / 7;
	}
	give_up();
}

KEPT void interpret(const char *code)
{
	for (long at = 0; code[at]; at++) {
		switch (code[at]) {
		case 'a':
			use(times_2(at));
			break;
		case 'b':
			use(at * 5), use(1);
			break;
		case 'c':
			use(at + 9), use(2);
			break;
		case 'd':
			use(at ^ 3), use(4);
			break;
		case 'e':
			use(at / 3), use(8);
			break;
		default:
			give_up();
		}
	}
}

/* Its rare branch lies behind it, and jumps back to where the next call starts. */
INLINED void times_20(long value)
{
	if (__builtin_expect(use(value) == -1, 0))
		use(2);
}

KEPT void twice(long count)
{
	times_20(count);
	times_20(-count);
}

int main(void)
{
	struct node nodes[] = { { nodes + 1, 1 }, { nodes + 2, 2 }, { NULL, 3 } };

	for (long count = 0; count < 10; count++) {
		guarded(nodes, count);
		hoisted(nodes, count);
		twice(count);
		use(times_10(use(count) | 1, count + 12));
	}
	interpret("bacade");
	return 0;
}
