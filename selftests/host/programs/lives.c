// SPDX-License-Identifier: GPL-2.0
/* What can happen to a process and its code while it is recorded. The first argument picks one. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

#define BUSY(name)                                       \
	static __attribute__((noinline)) void name(void) \
	{                                                \
		BURN();                                  \
	}

BUSY(in_parent)
BUSY(in_child)
BUSY(before_exec)
BUSY(in_last_thread)
BUSY(after_deletion)
BUSY(in_handler)

/* Prints where each library's code was. */
static void open_in_turn(char **libraries)
{
	for (; *libraries; libraries++) {
		void *library = dlopen(*libraries, RTLD_NOW);
		void (*run)(void) = dlsym(library, "run");

		printf("%p\n", run);
		run();
		dlclose(library);
	}
}

static void fork_alone(char **args __attribute__((unused)))
{
	if (!fork()) {
		in_child();
		_exit(0);
	}
	in_parent();
	wait(NULL);
}

static void exec_other(char **args)
{
	before_exec();
	execv(args[0], args);
}

static void *outlive(void *for_ever)
{
	do
		in_last_thread();
	while (for_ever);
	return NULL;
}

static void leave_first(char **args)
{
	pthread_t thread;

	pthread_create(&thread, NULL, outlive, args[0]);
	pthread_exit(NULL);
}

static void delete_self(char **args)
{
	in_parent();
	unlink(args[0]);
	after_deletion();
}

static void call_library(char **args __attribute__((unused)))
{
	BURN_DOING(pthread_testcancel());
}

/* A timer seldom lands on a stub, but a page fault does once the stubs' page has been dropped. */
static __attribute__((aligned(4096))) void fault_in_stub(char **args __attribute__((unused)))
{
	extern char before_stubs[] __asm__("_init");

	for (int i = 0; i < 100; i++) {
		madvise(before_stubs - (size_t)before_stubs % 4096, 4096, MADV_DONTNEED);
		pthread_testcancel();
	}
}

static void ask_the_time(char **args __attribute__((unused)))
{
	struct timespec now;

	BURN_DOING(clock_gettime(CLOCK_MONOTONIC_COARSE, &now));
}

static void handler(int number __attribute__((unused)))
{
	in_handler();
	__asm__ volatile("");
}

static __attribute__((noinline)) int compare_slowly(const void *a, const void *b)
{
	raise(SIGUSR1);
	return *(const int *)a - *(const int *)b;
}

/* A deep stack: through the C library, a callback, the library again and a signal. */
static void take_signal(char **args __attribute__((unused)))
{
	int pair[2] = { 2, 1 };

	signal(SIGUSR1, handler);
	qsort(pair, 2, sizeof(int), compare_slowly);
}

/* Compiles one function after another at one address, as a JIT with W^X does. */
static void compile_each(char **names)
{
#if defined(__x86_64__)
	/* 1: dec %edi; jnz 1b; ret */
	static const unsigned char loop[] = { 0xff, 0xcf, 0x75, 0xfc, 0xc3 };
#else
	/* 1: subs w0, w0, #1; b.ne 1b; ret */
	static const unsigned int loop[] = { 0x71000400, 0x54ffffe1, 0xd65f03c0 };
#endif
	char *code = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), path[64];
	FILE *map;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = fopen(path, "w");
	puts(path);
	for (; *names; names++) {
		mprotect(code, 4096, PROT_READ | PROT_WRITE);
		memcpy(code, loop, sizeof(loop));
		__builtin___clear_cache(code, code + sizeof(loop));
		fprintf(map, "%lx %zx %s\n", (unsigned long)code, sizeof(loop), *names);
		fflush(map);
		mprotect(code, 4096, PROT_READ | PROT_EXEC);
		for (int i = 0; i < 3; i++)
			BURN_DOING(((void (*)(int))code)(200));
	}
	fclose(map);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(char **args);
	} lives[] = {
		{ "dlopen", open_in_turn }, { "fork", fork_alone },    { "exec", exec_other },
		{ "leave", leave_first },   { "delete", delete_self }, { "plt", call_library },
		{ "vdso", ask_the_time },   { "signal", take_signal }, { "jit", compile_each },
		{ "stub", fault_in_stub },
	};

	for (size_t i = 0; argc > 1 && i < sizeof(lives) / sizeof(lives[0]); i++) {
		if (!strcmp(argv[1], lives[i].name)) {
			lives[i].run(argv + 2);
			return 0;
		}
	}
	return 2;
}
