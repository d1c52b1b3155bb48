/* SPDX-License-Identifier: GPL-2.0 */
/* A session, through the module's ABI and nothing else. */
#ifndef LIB_RING_READER_H
#define LIB_RING_READER_H

#include <linux/profring_abi.h>

#include "lib/dense.h"
#include "lib/system.h"

#define RAW_SAMPLE (PROFRING_SAMPLE_BASE | PERF_SAMPLE_RAW)
#define RAW_OFFSET (sizeof(struct profring_sample) + sizeof(__u32))
#define FIELDS_OFFSET 12 /* in a typed event's raw data */

struct ring {
	struct profring_head_page *head;
	struct profring_tail_page *tail;
	const char *data;
	__u64 position;
};

struct reader {
	int fd;
	size_t size;
	struct ring rings[PROBE_CPUS];
	struct expander expander;
};

/* With a ring on each CPU, mapped unless it overwrites. */
void reader_open(struct reader *reader, size_t size, __u32 flags);
void reader_close(struct reader *reader);

/* Fills in @event, whose format and format_size say where the format is to go. */
bool find_event(int fd, const char *name, struct profring_next_event *event);

/* These return the event's index in the session, or a negative errno. */
int add_event(int fd, __u32 producer, struct perf_event_attr attr,
	      const struct profring_test *tests, __u32 nr_tests);
int add_producer(int fd, const char *name);

int add_dense(int fd, const char *name);

/* These give 0, or a negative errno. */
int add_pattern(int fd, const char *glob);
int set_event(int fd, int index, __u32 flags, const struct profring_test *tests, __u32 nr_tests);
int attach(int fd, int index, int tid);
void reader_start(struct reader *reader);

/* The next record, expanded if it is dense, or NULL.  It stays in the ring until reader_release(). */
const void *reader_next(struct reader *reader, int cpu);
void reader_release(struct reader *reader, int cpu);

static inline const void *raw_of(const struct profring_sample *sample)
{
	return (const char *)sample + RAW_OFFSET;
}

#endif
