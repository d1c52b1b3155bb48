// SPDX-License-Identifier: GPL-2.0
/*
 * Something to record. Its arguments are steps, which it takes in order:
 *
 *	spin MS		use that much CPU time in hot_function()
 *	sleep MS	block in sleep_here(), and print how many nanoseconds that took
 *	mark N		call lseek(MARK_FD, i, i % 3) for each i below N, for a tracepoint to count
 *	map N		map and unmap this program's code N times
 *	stall, resume	stop the parent, which is the recorder, or let it go on
 *	signal N	send the parent that signal
 *	idle N		start N threads that wait for "go" and then mark ten times
 *	breed N		start such threads without pause, each from the last, until "go" or N
 *	worker		start a thread that spins for ever, and print its tid
 *	ready		print a line
 *	go		wait for SIGUSR1, let the threads go, and print how many there were
 *	leave		end the main thread
 *	exec ...	run the rest as a command
 */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define MARK_FD 9999
#define NOINLINE __attribute__((noinline))

static pthread_rwlock_t gate = PTHREAD_RWLOCK_INITIALIZER;
static atomic_long started, finished, to_breed;

static long now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000L + time.tv_nsec;
}

static NOINLINE void hot_function(long ms)
{
	long end = now(CLOCK_THREAD_CPUTIME_ID) + ms * 1000000;

	while (now(CLOCK_THREAD_CPUTIME_ID) < end) {
		for (volatile int i = 0; i < 200000; i++)
			;
	}
}

static NOINLINE void sleep_here(long ms)
{
	long start = now(CLOCK_MONOTONIC);

	usleep(ms * 1000);
	printf("%ld\n", now(CLOCK_MONOTONIC) - start);
}

static void mark(long count)
{
	for (long i = 0; i < count; i++)
		syscall(SYS_lseek, MARK_FD, i, i % 3);
}

static void map(long count)
{
	int fd = open("/proc/self/exe", O_RDONLY);

	while (count--)
		munmap(mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0), 4096);
	close(fd);
}

static void start(void *(*function)(void *), void *argument)
{
	pthread_attr_t attr;
	pthread_t thread;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, 256 << 10);
	started++;
	if (pthread_create(&thread, &attr, function, argument))
		abort();
}

static void *wait_and_mark(void *breeds)
{
	if (breeds && to_breed-- > 0) {
		usleep(300);
		start(wait_and_mark, breeds);
	}
	pthread_rwlock_rdlock(&gate);
	mark(10);
	finished++;
	return NULL;
}

static void *work(void *unused)
{
	pthread_setname_np(pthread_self(), "worker");
	printf("%d\n", gettid());
	hot_function(100000);
	return unused;
}

static void go(const sigset_t *signals)
{
	int signal;

	sigwait(signals, &signal);
	to_breed = 0;
	pthread_rwlock_unlock(&gate);
	while (finished != started)
		usleep(1000);
	printf("%ld\n", finished);
}

/* Waits until the recorder has really stopped, as it may be draining on another CPU. */
static void stall(void)
{
	char path[64], text[256] = "";

	kill(getppid(), SIGSTOP);
	snprintf(path, sizeof(path), "/proc/%d/stat", getppid());
	while (!strstr(text, ") T ")) {
		int fd = open(path, O_RDONLY);

		if (read(fd, text, sizeof(text) - 1) < 0)
			abort();
		close(fd);
		usleep(1000);
	}
}

static void step_with_number(const char *step, long number)
{
	if (!strcmp(step, "spin")) {
		hot_function(number);
	} else if (!strcmp(step, "sleep")) {
		sleep_here(number);
	} else if (!strcmp(step, "mark")) {
		mark(number);
	} else if (!strcmp(step, "map")) {
		map(number);
	} else if (!strcmp(step, "signal")) {
		kill(getppid(), (int)number);
	} else if (!strcmp(step, "idle")) {
		while (number--)
			start(wait_and_mark, NULL);
	} else if (!strcmp(step, "breed")) {
		to_breed = number;
		start(wait_and_mark, &to_breed);
	} else {
		abort();
	}
}

int main(int argc, char **argv)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR1);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	setlinebuf(stdout);
	pthread_rwlock_wrlock(&gate);
	for (int i = 1; i < argc; i++) {
		const char *step = argv[i];

		if (!strcmp(step, "stall"))
			stall();
		else if (!strcmp(step, "resume"))
			kill(getppid(), SIGCONT);
		else if (!strcmp(step, "worker"))
			start(work, NULL);
		else if (!strcmp(step, "ready"))
			puts("ready");
		else if (!strcmp(step, "go"))
			go(&signals);
		else if (!strcmp(step, "leave"))
			pthread_exit(NULL);
		else if (!strcmp(step, "exec"))
			return execvp(argv[i + 1], argv + i + 1);
		else
			step_with_number(step, strtol(argv[++i], NULL, 10));
	}
	return 0;
}
