// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/ring_reader.h"

static void *map(int fd, size_t size, int protection, __u64 offset)
{
	void *at = mmap(NULL, size, protection, MAP_SHARED, fd, offset);

	REQUIRE(at != MAP_FAILED);
	return at;
}

void reader_open(struct reader *reader, size_t size, __u32 flags)
{
	*reader = (struct reader){ .fd = open(PROFRING_DEVICE, O_RDWR | O_CLOEXEC), .size = size };
	REQUIRE(reader->fd >= 0);
	reader->expander.fd = reader->fd;
	for (int cpu = 0; cpu < PROBE_CPUS; cpu++) {
		struct profring_add_ring request = { .cpu = cpu, .flags = flags, .size = size };
		struct ring *ring = &reader->rings[cpu];

		REQUIRE(!call(reader->fd, PROFRING_IOC_ADD_RING, &request));
		if (flags & PROFRING_RING_OVERWRITE)
			continue;
		ring->head = map(reader->fd, PAGE + 2 * size, PROT_READ, request.head_offset);
		ring->tail = map(reader->fd, PAGE, PROT_READ | PROT_WRITE, request.tail_offset);
		ring->data = (char *)ring->head + PAGE;
	}
}

void reader_close(struct reader *reader)
{
	for (int cpu = 0; cpu < PROBE_CPUS && reader->rings[cpu].head; cpu++) {
		munmap(reader->rings[cpu].head, PAGE + 2 * reader->size);
		munmap(reader->rings[cpu].tail, PAGE);
	}
	close(reader->fd);
}

bool find_event(int fd, const char *name, struct profring_next_event *event)
{
	__u32 kind = event->flags & PROFRING_EVENT_TRACEPOINT;
	__u64 room = event->format_size;

	for (;; event->type++) {
		event->format_size = room;
		event->flags = kind;
		if (call(fd, PROFRING_IOC_NEXT_EVENT, event))
			return false;
		if (!strcmp(event->name, name))
			return true;
	}
}

static int add_with_flags(int fd, __u32 producer, struct perf_event_attr attr,
			  const struct profring_test *tests, __u32 nr_tests, __u64 flags)
{
	struct profring_add_event request = {
		.attr = (uintptr_t)&attr,
		.filter = (uintptr_t)tests,
		.nr_tests = nr_tests,
		.producer = producer,
		.flags = flags,
	};

	attr.size = sizeof(attr);
	return call(fd, PROFRING_IOC_ADD_EVENT, &request) ?: (int)(request.id - PROFRING_ID_BASE);
}

int add_event(int fd, __u32 producer, struct perf_event_attr attr,
	      const struct profring_test *tests, __u32 nr_tests)
{
	return add_with_flags(fd, producer, attr, tests, nr_tests, 0);
}

static int add_by_name(int fd, const char *name, __u64 flags)
{
	struct profring_next_event event = {};

	if (!find_event(fd, name, &event))
		return -ENOENT;
	return add_with_flags(fd, event.type, (struct perf_event_attr){ .sample_type = RAW_SAMPLE },
			      NULL, 0, flags);
}

int add_producer(int fd, const char *name)
{
	return add_by_name(fd, name, 0);
}

int add_dense(int fd, const char *name)
{
	return add_by_name(fd, name, PROFRING_ADD_DENSE);
}

int add_pattern(int fd, const char *glob)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .sample_type = RAW_SAMPLE };
	struct profring_add_pattern request = { (uintptr_t)&attr, PROFRING_ADD_DENSE, "" };

	snprintf(request.glob, sizeof(request.glob), "%s", glob);
	return call(fd, PROFRING_IOC_ADD_PATTERN, &request);
}

int set_event(int fd, int index, __u32 flags, const struct profring_test *tests, __u32 nr_tests)
{
	struct profring_set_event request = { PROFRING_ID_BASE + index, (uintptr_t)tests, nr_tests,
					      flags };

	return call(fd, PROFRING_IOC_SET_EVENT, &request);
}

int attach(int fd, int index, int tid)
{
	return call(fd, PROFRING_IOC_ATTACH,
		    &(struct profring_attach){ .id = PROFRING_ID_BASE + index, .tid = tid });
}

void reader_start(struct reader *reader)
{
	REQUIRE(!call(reader->fd, PROFRING_IOC_START, NULL));
}

const void *reader_next(struct reader *reader, int cpu)
{
	struct ring *ring = &reader->rings[cpu];
	__u64 head = __atomic_load_n(&ring->head->head, __ATOMIC_ACQUIRE);
	const struct perf_event_header *header;
	size_t length;

	if (head == ring->position)
		return NULL;
	header = (const void *)(ring->data + (ring->position & (reader->size - 1)));
	header = expand(&reader->expander, cpu, header, &length);
	ring->position += length;
	REQUIRE(ring->position <= head);
	return header;
}

void reader_release(struct reader *reader, int cpu)
{
	__atomic_store_n(&reader->rings[cpu].tail->tail, reader->rings[cpu].position,
			 __ATOMIC_RELEASE);
}
