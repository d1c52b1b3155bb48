// SPDX-License-Identifier: GPL-2.0
#include "base/no-memory.h"

#include <setjmp.h>
#include <stdio.h>
#include <unistd.h>

/* This thread's innermost undo, which lies on its stack. One with no @call is a catch. */
static __thread struct undo *innermost;

struct undo *undo_push(struct undo *undo)
{
	struct undo *outer = innermost;

	innermost = undo;
	return outer;
}

void undo_pop(struct undo *undo)
{
	innermost = undo->outer;
}

void undo_open(void *fd)
{
	if (*(int *)fd >= 0)
		close(*(int *)fd);
}

void out_of_memory(void)
{
	struct undo *catch = innermost;

	while (catch && catch->call)
		catch = catch->outer;
	if (!catch) {
		fprintf(stderr, "%s: out of memory\n", program_invocation_short_name);
		_exit(1);
	}
	/* An undo may run out of memory too, and the ones outside it then go on from here. */
	while (innermost != catch) {
		struct undo *undo = innermost;

		innermost = undo->outer;
		undo->call(undo->context);
	}
	longjmp(*(jmp_buf *)catch->context, 1);
}

bool catch_no_memory(int (*work)(void *context), void *context, int *result)
{
	jmp_buf place;
	struct undo catch = { NULL, &place, innermost };

	if (setjmp(place)) {
		innermost = catch.outer;
		return false;
	}
	innermost = &catch;
	*result = work(context);
	innermost = catch.outer;
	return true;
}
