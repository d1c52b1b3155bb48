// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <fcntl.h>
#include <linux/bpf.h>
#include <linux/profring_abi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "ring_bench.h"
#include "rings.h"

#define PAGE ((size_t)getpagesize())
#define PARAMETERS "/sys/module/profring/parameters/"
#define INSTANCE "/sys/kernel/tracing/instances/ring_bench"

/* One ring is open at a time, and these are what it holds. */
static int fds[4], nr_fds;
static struct mapping {
	char *at;
	size_t size;
} mappings[4 * BENCH_CPUS];
static int nr_mappings;

size_t record_size;

long must(long result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

static int hold_fd(long fd, const char *what)
{
	return fds[nr_fds++] = must(fd, what);
}

static void hold_mapping(int fd, size_t size, int protection, off_t offset)
{
	char *at = mmap(NULL, size, protection, MAP_SHARED, fd, offset);

	if (at == MAP_FAILED)
		err(1, "mmap");
	mappings[nr_mappings++] = (struct mapping){ at, size };
}

static void release(void)
{
	for (; nr_mappings; nr_mappings--)
		munmap(mappings[nr_mappings - 1].at, mappings[nr_mappings - 1].size);
	while (nr_fds)
		close(fds[--nr_fds]);
}

/* The first descriptor that is held is the session's. */
static size_t dense_size(const struct profring_dense *record)
{
	struct profring_get_site site = { .site = profring_dense_site(record->info) };

	must(ioctl(fds[0], PROFRING_IOC_GET_SITE, &site), "asking for a site");
	if (site.size == PROFRING_SIZE_VARIES)
		site.size = sizeof(__u64) + profring_extent_size(*(const __u64 *)(record + 1));
	return sizeof(*record) + (site.size + 7) / 8 * 8;
}

/* Counts the samples from *@tail to @head in a ring of perf's records, and gives the room back. */
static size_t drain_records(const char *data, __u64 head, __u64 *tail)
{
	size_t count = 0;

	for (__u64 at = *tail; at != head;) {
		const struct perf_event_header *header = (void *)(data + at % BENCH_RING_SIZE);

		record_size =
			header->type & PROFRING_DENSE ? dense_size((void *)header) : header->size;
		count += header->type & PROFRING_DENSE || header->type == PERF_RECORD_SAMPLE;
		at += record_size;
	}
	__atomic_store_n(tail, head, __ATOMIC_RELEASE);
	return count;
}

/* The number that follows @label in the file at @path. */
static size_t read_number(const char *path, const char *label)
{
	int fd = must(open(path, O_RDONLY), path);
	char text[512] = "", *at;

	must(read(fd, text, sizeof(text) - 1), path);
	close(fd);
	at = strstr(text, label);
	if (!at)
		errx(1, "%s has no '%s'", path, label);
	return strtoul(at + strlen(label), NULL, 10);
}

/* Unless @name is SYSTEM/EVENT, this is of the benchmark's tracepoint for payloads of @size. */
static const char *tracepoint_file(const char *folder, const char *name, unsigned int size,
				   const char *file)
{
	static char path[256];

	name = name && strchr(name, '/') ? name :
	       size			 ? "ring_bench/bench_payload" :
					   "ring_bench/bench_typed";
	snprintf(path, sizeof(path), "%s/events/%s/%s", folder, name, file);
	return path;
}

static struct perf_event_attr tracepoint_attr(const char *name, unsigned int size,
					      __u64 sample_type)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_TRACEPOINT,
		.size = sizeof(struct perf_event_attr),
		.config = read_number(tracepoint_file("/sys/kernel/tracing", name, size, "id"), ""),
		.sample_period = 1,
		.sample_type = sample_type,
	};
}

static int open_rings(void)
{
	int fd = hold_fd(open(PROFRING_DEVICE, O_RDWR), PROFRING_DEVICE);

	for (int cpu = 0; cpu < BENCH_CPUS; cpu++) {
		struct profring_add_ring ring = { .cpu = cpu, .size = BENCH_RING_SIZE };

		must(ioctl(fd, PROFRING_IOC_ADD_RING, &ring), "adding a ring");
		hold_mapping(fd, PAGE + 2 * ring.size, PROT_READ, ring.head_offset);
		hold_mapping(fd, PAGE, PROT_READ | PROT_WRITE, ring.tail_offset);
	}
	return fd;
}

static void open_session(const char *name, __u64 flags)
{
	int fd = open_rings();
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.sample_type = PROFRING_SAMPLE_BASE | PERF_SAMPLE_RAW,
	};
	struct profring_next_event next = { 0 };

	/* @name is a prefix, so that the crowd can be enabled together with its leader. */
	while (!ioctl(fd, PROFRING_IOC_NEXT_EVENT, &next)) {
		struct profring_add_event event = { .attr = (uintptr_t)&attr,
						    .producer = next.type,
						    .flags = flags };

		if (!strncmp(next.name, name, strlen(name)))
			must(ioctl(fd, PROFRING_IOC_ADD_EVENT, &event), next.name);
		next = (struct profring_next_event){ .type = next.type + 1 };
	}
	must(ioctl(fd, PROFRING_IOC_START), "starting the session");
}

static void profring_open(const char *name, unsigned int size __attribute__((unused)))
{
	open_session(name, PROFRING_ADD_DENSE);
}

static void samples_open(const char *name, unsigned int size __attribute__((unused)))
{
	open_session(name, 0);
}

static void twice_open(const char *name, unsigned int size)
{
	profring_open(name, size);
	profring_open(name, size);
}

/* The typed event's index runs from 1 up, and is 20 bytes into its raw data. */
static void open_filtered(const char *name, bool passes)
{
	struct profring_test test = { .offset = 20,
				      .size = 4,
				      .op = PROFRING_OP_LT,
				      .value = passes ? BENCH_BATCH + 1 : 1,
				      .on_true = PROFRING_FILTER_ACCEPT,
				      .on_false = PROFRING_FILTER_REJECT };
	struct profring_set_event request = { PROFRING_ID_BASE, (uintptr_t)&test, 1,
					      PROFRING_SET_FILTER };

	open_session(name, PROFRING_ADD_DENSE);
	must(ioctl(fds[0], PROFRING_IOC_SET_EVENT, &request), "setting a filter");
}

static void passing_open(const char *name, unsigned int size __attribute__((unused)))
{
	open_filtered(name, true);
}

static void rejecting_open(const char *name, unsigned int size __attribute__((unused)))
{
	open_filtered(name, false);
}

/* As the tools do. */
static void open_tracepoint(const char *name, unsigned int size, __u64 flags, int tid)
{
	struct perf_event_attr attr = tracepoint_attr(
		name, size, PROFRING_SAMPLE_BASE | PERF_SAMPLE_RAW | PERF_SAMPLE_PERIOD);
	struct profring_add_event event = { .attr = (uintptr_t)&attr, .flags = flags };
	int fd = open_rings();

	must(ioctl(fd, PROFRING_IOC_ADD_EVENT, &event), "adding a tracepoint");
	must(ioctl(fd, PROFRING_IOC_ATTACH, &(struct profring_attach){ event.id, tid, 0 }),
	     "attaching");
	must(ioctl(fd, PROFRING_IOC_START), "starting the session");
}

static void direct_open(const char *name, unsigned int size)
{
	open_tracepoint(name, size, PROFRING_ADD_DIRECT, PROFRING_ALL_TASKS);
}

static void direct_thread_open(const char *name, unsigned int size)
{
	open_tracepoint(name, size, PROFRING_ADD_DIRECT, gettid());
}

static void direct_twice_open(const char *name, unsigned int size)
{
	direct_open(name, size);
	direct_open(name, size);
}

static void counter_open(const char *name, unsigned int size)
{
	open_tracepoint(name, size, 0, PROFRING_ALL_TASKS);
}

static size_t profring_drain(int cpu)
{
	struct profring_head_page *head = (void *)mappings[2 * cpu].at;
	struct profring_tail_page *tail = (void *)mappings[2 * cpu + 1].at;

	return drain_records((char *)head + PAGE, __atomic_load_n(&head->head, __ATOMIC_ACQUIRE),
			     &tail->tail);
}

static size_t twice_drain(int cpu)
{
	return (profring_drain(cpu) + profring_drain(BENCH_CPUS + cpu)) / 2;
}

static size_t rejecting_drain(int cpu)
{
	return BENCH_BATCH - profring_drain(cpu);
}

const struct ring profring_passing = { passing_open, profring_drain, release };
const struct ring profring_rejecting = { rejecting_open, rejecting_drain, release };
const struct ring profring_direct = { direct_open, profring_drain, release };
const struct ring profring_direct_thread = { direct_thread_open, profring_drain, release };
const struct ring profring_direct_twice = { direct_twice_open, twice_drain, release };
const struct ring profring_counter = { counter_open, profring_drain, release };
const struct ring profring_ring = { profring_open, profring_drain, release };
const struct ring profring_samples = { samples_open, profring_drain, release };
const struct ring profring_twice = { twice_open, twice_drain, release };

static void write_number(const char *path, int number)
{
	int fd = must(open(path, O_WRONLY | O_TRUNC), path);

	must(dprintf(fd, "%d\n", number), path);
	close(fd);
}

static void keep_in_box(const char *name, unsigned int size __attribute__((unused)))
{
	int fd = must(open(PARAMETERS "blackbox", O_WRONLY), PARAMETERS "blackbox");

	must(dprintf(fd, "%s\n", name), PARAMETERS "blackbox");
	close(fd);
}

size_t box_kb(void)
{
	return read_number(PARAMETERS "blackbox_kb", "");
}

/* Returns the number of records that found no room. */
static size_t read_box(int cpu, struct profring_box_state *state)
{
	struct profring_box_loss losses[8];
	struct profring_box_read request = {
		.cpu = cpu,
		.nr_events = 8,
		.size = box_kb() << 10,
		.losses = (uintptr_t)losses,
	};
	int fd = must(open(PROFRING_DEVICE, O_RDWR), PROFRING_DEVICE);
	void *data = malloc(request.size);
	size_t dropped = 0;

	request.data = (uintptr_t)data;
	must(ioctl(fd, PROFRING_IOC_BOX_READ, &request), "reading the black box");
	free(data);
	close(fd);
	*state = request.state;
	for (unsigned int i = 0; i < request.nr_events; i++)
		dropped += losses[i].dropped;
	return dropped;
}

size_t box_records(size_t size)
{
	struct profring_box_state state;

	read_box(0, &state);
	return (state.head - state.oldest) / size;
}

/* A batch counts only in a box that is full, has moved on, and has dropped nothing. */
static size_t box_drain(int cpu)
{
	static __u64 oldest;
	struct profring_box_state state;
	bool whole = !read_box(cpu, &state) && state.oldest > oldest;

	oldest = state.oldest;
	return whole ? BENCH_BATCH : 0;
}

static void box_close(void)
{
	keep_in_box("", 0);
}

const struct ring profring_box = { keep_in_box, box_drain, box_close };

static void both_open(const char *name, unsigned int size)
{
	keep_in_box(name, size);
	profring_open(name, size);
}

static size_t both_drain(int cpu)
{
	return (box_drain(cpu) + profring_drain(cpu)) / 2;
}

static void both_close(void)
{
	release();
	box_close();
}

const struct ring profring_box_and_reader = { both_open, both_drain, both_close };

static void perf_open(const char *name, unsigned int size)
{
	struct perf_event_attr attr =
		tracepoint_attr(name, size, PERF_SAMPLE_RAW | PERF_SAMPLE_TIME);
	int fd = hold_fd(syscall(SYS_perf_event_open, &attr, -1, 0, -1, 0), "perf_event_open");

	hold_mapping(fd, PAGE + BENCH_RING_SIZE, PROT_READ | PROT_WRITE, 0);
}

static size_t perf_drain(int cpu __attribute__((unused)))
{
	struct perf_event_mmap_page *page = (void *)mappings[0].at;

	return drain_records((char *)page + PAGE,
			     __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE), &page->data_tail);
}

const struct ring perf_ring = { perf_open, perf_drain, release };

/* An instance of its own leaves the machine's trace buffer alone. */
static void ftrace_open(const char *name, unsigned int size)
{
	must(mkdir(INSTANCE, 0700), INSTANCE);
	write_number(INSTANCE "/per_cpu/cpu0/buffer_size_kb", BENCH_RING_SIZE >> 10);
	write_number(tracepoint_file(INSTANCE, name, size, "enable"), 1);
}

static size_t ftrace_drain(int cpu __attribute__((unused)))
{
	size_t count = read_number(INSTANCE "/per_cpu/cpu0/stats", "entries:");

	write_number(INSTANCE "/per_cpu/cpu0/trace", 0);
	return count;
}

static void ftrace_close(void)
{
	must(rmdir(INSTANCE), INSTANCE);
}

const struct ring ftrace_ring = { ftrace_open, ftrace_drain, ftrace_close };

static int hold_bpf(enum bpf_cmd command, union bpf_attr attr)
{
	return hold_fd(syscall(SYS_bpf, command, &attr, sizeof(attr)), "bpf");
}

static void bpf_attach(const char *tracepoint, const struct bpf_insn *program, size_t size)
{
	union bpf_attr attr;
	int fd;

	memset(&attr, 0, sizeof(attr));
	attr.prog_type = BPF_PROG_TYPE_RAW_TRACEPOINT;
	attr.insn_cnt = size / sizeof(*program);
	attr.insns = (uintptr_t)program;
	attr.license = (uintptr_t) "GPL";
	fd = hold_bpf(BPF_PROG_LOAD, attr);

	memset(&attr, 0, sizeof(attr));
	attr.raw_tracepoint.name = (uintptr_t)tracepoint;
	attr.raw_tracepoint.prog_fd = fd;
	hold_bpf(BPF_RAW_TRACEPOINT_OPEN, attr);
}

/* return bpf_ringbuf_output(ring, &payload[0], size, BPF_RB_NO_WAKEUP) */
static void bpf_attach_copying(int ring, int payload, int size)
{
	const struct bpf_insn program[] = {
		{ BPF_LD | BPF_DW, BPF_REG_1, BPF_PSEUDO_MAP_FD, 0, ring },
		{ 0 },
		{ BPF_LD | BPF_DW, BPF_REG_2, BPF_PSEUDO_MAP_VALUE, 0, payload },
		{ 0 },
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_3, 0, 0, size },
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_4, 0, 0, BPF_RB_NO_WAKEUP },
		{ BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_ringbuf_output },
		{ BPF_JMP | BPF_EXIT, 0, 0, 0, 0 },
	};

	bpf_attach("bench_payload", program, sizeof(program));
}

/* Reserves 16 bytes, stores the tracepoint's three arguments there, and submits them. */
static void bpf_attach_typed(int ring)
{
	const struct bpf_insn program[] = {
		{ BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_6, BPF_REG_1, 0, 0 },
		{ BPF_LD | BPF_DW, BPF_REG_1, BPF_PSEUDO_MAP_FD, 0, ring },
		{ 0 },
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_2, 0, 0, 16 },
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_3, 0, 0, 0 },
		{ BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_ringbuf_reserve },
		{ BPF_JMP | BPF_JEQ | BPF_K, BPF_REG_0, 0, 9, 0 },
		{ BPF_LDX | BPF_MEM | BPF_DW, BPF_REG_1, BPF_REG_6, 0, 0 },
		{ BPF_STX | BPF_MEM | BPF_DW, BPF_REG_0, BPF_REG_1, 0, 0 },
		{ BPF_LDX | BPF_MEM | BPF_DW, BPF_REG_1, BPF_REG_6, 8, 0 },
		{ BPF_STX | BPF_MEM | BPF_W, BPF_REG_0, BPF_REG_1, 8, 0 },
		{ BPF_LDX | BPF_MEM | BPF_DW, BPF_REG_1, BPF_REG_6, 16, 0 },
		{ BPF_STX | BPF_MEM | BPF_W, BPF_REG_0, BPF_REG_1, 12, 0 },
		{ BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_1, BPF_REG_0, 0, 0 },
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_2, 0, 0, BPF_RB_NO_WAKEUP },
		{ BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_ringbuf_submit },
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0, 0, 0, 0 },
		{ BPF_JMP | BPF_EXIT, 0, 0, 0, 0 },
	};

	bpf_attach("bench_typed", program, sizeof(program));
}

static int bpf_map(enum bpf_map_type type, int key_size, int value_size, int entries)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.map_type = type;
	attr.key_size = key_size;
	attr.value_size = value_size;
	attr.max_entries = entries;
	return hold_bpf(BPF_MAP_CREATE, attr);
}

static void bpf_open(const char *name __attribute__((unused)), unsigned int size)
{
	int ring = bpf_map(BPF_MAP_TYPE_RINGBUF, 0, 0, BENCH_RING_SIZE);

	if (size)
		bpf_attach_copying(ring,
				   bpf_map(BPF_MAP_TYPE_ARRAY, sizeof(__u32), BENCH_MAX_PAYLOAD, 1),
				   size);
	else
		bpf_attach_typed(ring);
	hold_mapping(ring, PAGE + BENCH_RING_SIZE, PROT_READ, PAGE);
	hold_mapping(ring, PAGE, PROT_READ | PROT_WRITE, 0);
}

static size_t bpf_drain(int cpu __attribute__((unused)))
{
	unsigned long head = __atomic_load_n((unsigned long *)mappings[0].at, __ATOMIC_ACQUIRE);
	unsigned long *tail = (unsigned long *)mappings[1].at;
	const char *data = mappings[0].at + PAGE;
	size_t count = 0;

	for (unsigned long at = *tail; at != head; count++)
		at += BPF_RINGBUF_HDR_SZ + *(const __u32 *)(data + at % BENCH_RING_SIZE);
	__atomic_store_n(tail, head, __ATOMIC_RELEASE);
	return count;
}

const struct ring bpf_ring = { bpf_open, bpf_drain, release };
