// SPDX-License-Identifier: GPL-2.0
/* Inlined calls whose code the compiler shares or spreads out. Each times_N() is called N times. */
#include <stdlib.h>

#define INLINED static inline __attribute__((always_inline))
#define KEPT __attribute__((noinline, weak))

struct state {
	int kind, mode, value, bits, offset, length;
	unsigned int word;
	const unsigned char *data;
};

volatile long sink;

KEPT void note(long value)
{
	sink = value;
}

KEPT __attribute__((noreturn)) void die(long count, const char *file, long line, const char *why)
{
	exit(*file + *why + (int)(count + line));
}

INLINED void times_9(struct state *state, int value)
{
	state->kind = 1;
	state->mode = 2;
	state->value = value;
}

/* gcc keeps the code of one of these calls, and the marks of all. */
KEPT void shared_tail(struct state *state, int way, int value)
{
	if (way == 0) {
		note(1);
		times_9(state, value);
	} else if (way == 1) {
		sink = 7;
		note(sink);
		sink = 8;
		times_9(state, value);
	} else {
		sink += 3;
		times_9(state, value);
	}
}

INLINED void times_0(long count, long line, const char *why)
{
	die(count, "a file", line, why);
}

/* gcc loads the first call's arguments before its test, and jumps to the second's call of die(). */
KEPT void run_ahead(const struct state *state, long count)
{
	if (state->kind > 100)
		times_0(count, 11, "too deep");
	for (int i = 0; i < state->length; i++) {
		if (state->mode > 100)
			times_0(count, 12, "too long");
		note(count);
	}
}

INLINED unsigned int times_13(struct state *state, int bits)
{
	while (state->bits < bits) {
		state->word <<= 8;
		if (state->offset < state->length)
			state->word |= state->data[state->offset++];
		state->bits += 8;
	}
	state->bits -= bits;
	return state->word >> state->bits & ((1U << bits) - 1);
}

/* clang copies the call's first test to the end of the loop, whose head is then within the call. */
KEPT void rotated(struct state *state, unsigned char *out)
{
	int count = (int)times_13(state, 5);

	for (int i = 0; i < count; i++) {
		unsigned int code = times_13(state, 5);

		if (code > 25)
			sink = code;
		out[i] = code;
	}
}

INLINED int times_5(unsigned int used, unsigned int size)
{
	return used < (size >> 3) * 2;
}

/* clang compares again after the loop, which has nothing of the call. */
KEPT long around_a_loop(unsigned int used, unsigned int size, unsigned int extra)
{
	int sparse = times_5(used, size);
	unsigned int total = extra + (sparse ? used : 0), room = 2;

	for (; total > 1; total >>= 1)
		room *= 3;
	note(room);
	return sparse ? 0 : size;
}

int main(void)
{
	/* The first five bits are the count, 12. */
	static const unsigned char data[] = "amp and bits";
	struct state state = { .data = data, .length = sizeof(data) };
	unsigned char out[12];

	for (int i = 0; i < 9; i++) {
		shared_tail(&state, i % 3, i);
		run_ahead(&state, i);
	}
	rotated(&state, out);
	for (unsigned int i = 0; i < 5; i++)
		around_a_loop(i, 20, 9);
	return 0;
}
