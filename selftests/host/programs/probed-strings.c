// SPDX-License-Identifier: GPL-2.0
/* Passes texts to a function, in the way that $SCENE names. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sdt.h>
#include <unistd.h>

#define THREADS 4
#define CALLS 3000

__attribute__((weak)) void send(long n, const char *body, const char *to)
{
	__asm__ volatile("" : : "r"(n), "r"(body), "r"(to));
}

/* The first @len bytes of "N,N,N,...". */
static void send_numbered(long n, size_t len)
{
	char *text = malloc(len + 32);
	size_t at = 0;

	while (at <= len)
		at += sprintf(text + at, "%ld,", n);
	text[len] = 0;
	send(n, text, text + len / 2);
	free(text);
}

static void *send_many(void *first)
{
	for (long n = (long)first; n < (long)first + CALLS; n++)
		send_numbered(n, n % 7 ? 20 : 700);
	return NULL;
}

static void from_threads(void)
{
	pthread_t threads[THREADS];

	for (long i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, send_many, (void *)(i * CALLS));
	for (long i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

static void at_the_ends_of_pages(void)
{
	long page = sysconf(_SC_PAGESIZE);
	int fd = memfd_create("text", 0);
	char *file;

	if (ftruncate(fd, 3 * page) || pwrite(fd, "across", 6, page - 3) != 6 ||
	    pwrite(fd, "last", 5, 3 * page - 5) != 5)
		exit(1);
	file = mmap(NULL, 4 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
	/* The kernel maps no neighbours of a page across the end of a mapping. */
	mprotect(file + page, page, PROT_READ);
	send(0, file + page - 3, file + 3 * page - 5);
	memset(file + 2 * page, 'a', page);
	send(1, file + 3 * page - 1000, file + 3 * page);
}

static void behind_a_stopped_recorder(void)
{
	kill(getppid(), SIGSTOP);
	for (long n = 0; n < 1000; n++)
		send_numbered(n, 31000);
	kill(getppid(), SIGCONT);
}

/* These two probes lie at one offset in their pages, and have their text in different registers. */
__attribute__((weak, aligned(4096))) void first(const char *a)
{
	STAP_PROBE1(shop, said, a);
}

__attribute__((weak, aligned(4096))) void second(const char *a, const char *b)
{
	(void)a;
	STAP_PROBE1(shop, said, b);
}

const char *greeting = "global";

static void from_sites(void)
{
	first("one");
	second("wrong", "two");
	first("three");
	STAP_PROBE1(shop, said, greeting);
}

int main(void)
{
	char *scene = getenv("SCENE") ?: "";

	if (!strcmp(scene, "threads"))
		from_threads();
	else if (!strcmp(scene, "pages"))
		at_the_ends_of_pages();
	else if (!strcmp(scene, "stopped"))
		behind_a_stopped_recorder();
	else if (!strcmp(scene, "sites"))
		from_sites();
	for (long n = 0; *scene >= '0' && *scene <= '9'; n++) {
		send_numbered(n, strtoul(scene, &scene, 10));
		scene += *scene == ',';
	}
	return 0;
}
