// SPDX-License-Identifier: GPL-2.0
/*
 * usage: causes CAUSE [REQUESTS]
 *
 * Serves requests, of which every twentieth is slow for the given cause. A request begins with
 * getpgid(1 if it is slow) and ends with getsid(), so that tracepoints can mark it.
 */
#include <fcntl.h>
#include <netinet/in.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#define BURN_MSEC 20
#include "burn.h"

#define NAMED __attribute__((noinline)) void
#define PAGES 8192

static pthread_mutex_t index_lock = PTHREAD_MUTEX_INITIALIZER;
/* Each is a pipe, or two ends of a connection. */
static int go[2], ready[2], to_store[2], from_store[2];

static void post(const int *ends)
{
	if (write(ends[1], "", 1) != 1)
		exit(1);
}

static void await(const int *ends)
{
	char byte;

	if (read(ends[0], &byte, 1) != 1)
		_exit(0);
}

static NAMED compact_index(void)
{
	BURN();
}

static NAMED search_store(void)
{
	BURN();
}

static NAMED hog_cpu(void)
{
	BURN();
}

static NAMED extra_work(void)
{
	BURN();
}

static NAMED touch_pages(void)
{
	char *pages = mmap(NULL, PAGES * 4096L, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise(pages, PAGES * 4096L, MADV_NOHUGEPAGE);
	for (long i = 0; i < PAGES; i++)
		pages[i * 4096] = 1;
}

static NAMED write_journal(void)
{
	static char block[1 << 20];
	int fd = open("journal", O_WRONLY | O_CREAT, 0600);

	for (int i = 0; i < 4; i++) {
		if (write(fd, block, sizeof(block)) < 0 || fsync(fd))
			exit(1);
	}
	close(fd);
}

static NAMED look_up(void)
{
	pthread_mutex_lock(&index_lock);
	pthread_mutex_unlock(&index_lock);
}

static NAMED ask_cache(void)
{
	post(go);
	await(ready);
}

static NAMED yield_cpu(void)
{
	struct sched_param none = {};

	/* A thread of this policy gives way to any other as soon as that is woken. */
	sched_setscheduler(0, SCHED_IDLE, &none);
	post(go);
	sched_yield();
}

static void *compactor(void *unused)
{
	for (prctl(PR_SET_NAME, "compactor");;) {
		await(go);
		pthread_mutex_lock(&index_lock);
		post(ready);
		compact_index();
		pthread_mutex_unlock(&index_lock);
	}
	return unused;
}

static void *cache(void *unused)
{
	for (prctl(PR_SET_NAME, "cache");;) {
		await(go);
		post(to_store);
		await(from_store);
		post(ready);
	}
	return unused;
}

static void *hog(void *unused)
{
	for (prctl(PR_SET_NAME, "hog");;) {
		await(go);
		hog_cpu();
	}
	return unused;
}

/* The store is another process, which the cache reaches by a pipe and which answers by TCP. */
static void start_store(void)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) }, {} };
	int listener = socket(AF_INET, SOCK_STREAM, 0);
	socklen_t size = sizeof(address);

	from_store[1] = socket(AF_INET, SOCK_STREAM, 0);
	if (bind(listener, (void *)&address, size) || listen(listener, 1) ||
	    getsockname(listener, (void *)&address, &size) ||
	    connect(from_store[1], (void *)&address, size))
		exit(1);
	from_store[0] = accept(listener, NULL, NULL);
	if (fork())
		return;
	close(to_store[1]);
	for (prctl(PR_SET_NAME, "store");;) {
		await(to_store);
		search_store();
		post(from_store);
	}
}

static const struct cause {
	const char *name;
	void (*slow_part)(void);
	void *(*helper)(void *);
} causes[] = {
	{ "lock", look_up, compactor },	 { "chain", ask_cache, cache },
	{ "cpu", yield_cpu, hog },	 { "disk", write_journal, NULL },
	{ "faults", touch_pages, NULL }, { "work", extra_work, NULL },
};

static NAMED serve(const struct cause *cause, int slow)
{
	getpgid(slow);
	for (volatile int turn = 0; turn < 20000; turn = turn + 1)
		continue;
	if (slow)
		cause->slow_part();
	getsid(0);
}

int main(int argc, char **argv)
{
	const struct cause *cause = causes;
	pthread_t helper;
	cpu_set_t one;

	while (strcmp(cause->name, argv[1]) != 0)
		cause++;
	if (pipe(go) || pipe(ready) || pipe(to_store))
		return 1;
	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	if (cause->helper == hog)
		sched_setaffinity(0, sizeof(one), &one);
	if (cause->helper == cache)
		start_store();
	if (cause->helper)
		pthread_create(&helper, NULL, cause->helper, NULL);
	prctl(PR_SET_NAME, "server");
	for (int i = 1; i <= (argc > 2 ? atoi(argv[2]) : 100); i++) {
		if (i % 20 == 0 && cause->helper == compactor)
			ask_cache();
		serve(cause, i % 20 == 0);
	}
	return 0;
}
