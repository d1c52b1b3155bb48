// SPDX-License-Identifier: GPL-2.0
/* Each shape spends its time in a function that sets up no frame, below callers that are known. */
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef __clang__
#define KEPT __attribute__((noinline, weak))
#else
#define KEPT __attribute__((noipa))
#endif

static volatile long sink;

KEPT void leaf(void)
{
	for (long i = 0; i < 20000000; i++)
		sink++;
}

static inline __attribute__((always_inline)) void inlined(void)
{
	leaf();
	sink++;
}

KEPT void callback(void)
{
	inlined();
}

KEPT void by_pointer(void)
{
	void (*volatile call)(void) = callback;

	call();
	sink++;
}

/* It sets up a frame, and gives that up for a tail call. */
KEPT void jumper(void)
{
	getppid();
	callback();
}

KEPT void by_tail_call(void)
{
	jumper();
	sink++;
}

KEPT void leaf_jumper(void)
{
	getppid();
	leaf();
}

KEPT void to_leaf_by_tail_call(void)
{
	leaf_jumper();
	sink++;
}

/* One instruction calls both the leaf and this function, so two return addresses are equal. */
KEPT void visit(long depth)
{
	void (*volatile call)(long) = depth ? visit : (void (*)(long))(void *)leaf;

	call(depth - 1);
	sink++;
}

KEPT void recursion(void)
{
	visit(2);
	sink++;
}

KEPT void asker(void)
{
	for (int i = 0; i < 200000; i++)
		syscall(SYS_getppid);
	sink++;
}

KEPT void sleeper(void)
{
	for (int i = 0; i < 5; i++)
		usleep(1000);
	sink++;
}

/* As code without frame pointers may, it uses the register for a number. */
void spoiler(long value);
asm(".text; .type spoiler, @function; spoiler: .cfi_startproc;"
    "push %rbp; .cfi_def_cfa_offset 16; .cfi_offset rbp, -16;"
    "mov %rdi, %rbp; mov $50000000, %eax; 1: dec %eax; jnz 1b;"
    "pop %rbp; .cfi_def_cfa_offset 8; ret; .cfi_endproc; .size spoiler, . - spoiler");

KEPT void spoiled(void)
{
	spoiler(0);
	sink++;
}

KEPT void deep(long depth)
{
	if (depth)
		deep(depth - 1);
	else
		callback();
	sink++;
}

KEPT void too_deep(void)
{
	deep(200);
	sink++;
}

#define SHAPE(function)             \
	{                           \
#function, function \
	}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} shapes[] = {
		SHAPE(by_pointer), SHAPE(by_tail_call), SHAPE(to_leaf_by_tail_call),
		SHAPE(recursion),  SHAPE(asker),	SHAPE(sleeper),
		SHAPE(spoiled),	   SHAPE(too_deep),
	};

	for (size_t i = 0; argc > 1 && i < sizeof(shapes) / sizeof(*shapes); i++) {
		if (!strcmp(argv[1], shapes[i].name))
			shapes[i].run();
	}
	return 0;
}
