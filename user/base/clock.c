// SPDX-License-Identifier: GPL-2.0
#include "base/clock.h"

#include <pthread.h>

#include "base/reader.h"

/* What the time namespace adds. It is read once, and is 0 in nearly every process. */
static u64 offset;

static void read_offset(void)
{
	struct reader reader;
	char text[128] = "";
	char *at;

	if (reader_open(&reader, "/proc/self/timens_offsets"))
		return;
	memcpy(text, reader.next, min(reader.end - reader.next, sizeof(text) - 1));
	reader_close(&reader);
	/* The first line is "monotonic SECONDS NANOSECONDS". */
	offset = strtoll(text + strcspn(text, " "), &at, 10) * NSEC_PER_SEC;
	offset += strtoull(at, NULL, 10);
}

static u64 namespace_offset(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, read_offset);
	return offset;
}

u64 monotonic_now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * NSEC_PER_SEC + time.tv_nsec - namespace_offset();
}

struct timespec monotonic_deadline(u64 time)
{
	s64 own = max((s64)(min(time, U64_MAX / 4) + namespace_offset()), 0);

	return (struct timespec){ (time_t)(own / NSEC_PER_SEC), (long)(own % NSEC_PER_SEC) };
}
