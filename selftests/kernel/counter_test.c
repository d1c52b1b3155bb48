// SPDX-License-Identifier: GPL-2.0
/* Kernel counters and tracepoints, and the options that a sample can have. */
#include <kselftest_harness.h>
#include <fcntl.h>
#include <asm/perf_regs.h>
#include <linux/capability.h>
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <sys/syscall.h>

#include "lib/ring_reader.h"

#ifdef __x86_64__
#define USER_REGS (1ULL << PERF_REG_X86_SP | 1ULL << PERF_REG_X86_IP)
#else
#define USER_REGS (1ULL << PERF_REG_ARM64_SP | 1ULL << PERF_REG_ARM64_PC)
#endif

#define TRACEPOINT(name) "/sys/kernel/tracing/events/" name "/format"
#define SYS_ENTER TRACEPOINT("raw_syscalls/sys_enter")
#define MARK 0x70726f66 /* an argument that only these tests give to getpgid() */

static const struct perf_event_attr cpu_clock = {
	.type = PERF_TYPE_SOFTWARE,
	.config = PERF_COUNT_SW_CPU_CLOCK,
	.sample_period = 2 * MSEC,
	.sample_type = PROFRING_SAMPLE_BASE,
};

FIXTURE(counters)
{
	struct reader reader;
};

FIXTURE_SETUP(counters)
{
	pin(0);
	reader_open(&self->reader, 256 * PAGE, 0);
}

FIXTURE_TEARDOWN_PARENT(counters)
{
	set_online(1, true);
}

static void start_counter(struct reader *reader, struct perf_event_attr attr, int tid)
{
	REQUIRE(add_event(reader->fd, 0, attr, NULL, 0) == 0 && !attach(reader->fd, 0, tid));
	reader_start(reader);
}

/* A tracepoint that fires once for each mark(), and so can be counted exactly. */
static void start_marks(struct reader *reader, struct perf_event_attr attr, int tid)
{
	const struct profring_test is_mark = {
		.offset = read_number(SYS_ENTER, "args[6];\toffset:"),
		.size = sizeof(long),
		.on_true = PROFRING_FILTER_ACCEPT,
		.on_false = PROFRING_FILTER_REJECT,
		.value = MARK,
	};

	attr.type = PERF_TYPE_TRACEPOINT;
	attr.config = read_number(SYS_ENTER, "ID:");
	attr.sample_period = 1;
	attr.sample_type = RAW_SAMPLE;
	REQUIRE(add_event(reader->fd, 0, attr, &is_mark, 1) == 0 && !attach(reader->fd, 0, tid));
	reader_start(reader);
}

static void *mark(void *unused)
{
	syscall(SYS_getpgid, (long)MARK);
	return unused;
}

static int count_samples(struct reader *reader, int cpu)
{
	int count = 0;

	while (reader_next(reader, cpu))
		count++;
	reader_release(reader, cpu);
	return count;
}

static __u64 spinner_returns_to, caller_returns_to;

/* Makes a call, so that it has a frame of its own. */
static __attribute__((noinline)) void spinner(const struct reader *reader, size_t bytes)
{
	const volatile __u64 *head = &reader->rings[0].head->head;

	spinner_returns_to = (uintptr_t)__builtin_return_address(0);
	REQUIRE(getpid());
	while (*head < bytes)
		;
}

static __attribute__((noinline)) void spin_until(const struct reader *reader, size_t bytes)
{
	caller_returns_to = (uintptr_t)__builtin_return_address(0);
	spinner(reader, bytes);
	REQUIRE(!call(reader->fd, PROFRING_IOC_STOP, NULL));
}

/* Whether a kernel address lies in the named function. */
static bool is_in(__u64 address, const char *function)
{
	FILE *symbols = fopen("/proc/kallsyms", "r");
	char line[512];
	__u64 best = 0;
	bool found = false;

	REQUIRE(symbols);
	while (fgets(line, sizeof(line), symbols)) {
		__u64 start = strtoull(line, NULL, 16);

		if (start <= address && start >= best && !strchr(line, '$')) {
			found = (found && start == best) || strstr(line, function);
			best = start;
		}
	}
	fclose(symbols);
	return found;
}

TEST_F(counters, cpu_clock_finds_the_spinning_function_and_its_callers)
{
	struct perf_event_attr attr = cpu_clock;
	const struct profring_sample *sample;
	int all = 0, right = 0;

	attr.sample_type |= PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN;
	attr.exclude_kernel = true;
	start_counter(&self->reader, attr, gettid());
	spin_until(&self->reader, 2 * PAGE);
	for (; (sample = reader_next(&self->reader, 0)); all++) {
		const __u64 *words = (const __u64 *)(sample + 1), *ips = words + 2;

		ASSERT_EQ(sample->header.misc, PERF_RECORD_MISC_USER);
		ASSERT_EQ(sample->tid, (__u32)gettid());
		ASSERT_EQ(words[0], attr.sample_period);
		ASSERT_EQ(sample->header.size, sizeof(*sample) + (2 + words[1]) * sizeof(__u64));
		ASSERT_EQ(ips[0], (__u64)PERF_CONTEXT_USER);
		ASSERT_EQ(ips[1], sample->ip);
		right +=
			words[1] > 3 && ips[2] == spinner_returns_to && ips[3] == caller_returns_to;
	}
	EXPECT_GT(right, all / 2);
}

TEST_F(counters, user_registers_and_stack_are_copied)
{
	struct perf_event_attr attr = cpu_clock;
	const struct profring_sample *sample;
	int all = 0, right = 0;

	attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr.sample_regs_user = USER_REGS;
	attr.sample_stack_user = 65528;
	attr.exclude_kernel = true;
	start_counter(&self->reader, attr, gettid());
	spin_until(&self->reader, 128 * PAGE);
	for (; (sample = reader_next(&self->reader, 0)); all++) {
		const __u64 *words = (const __u64 *)(sample + 1), *stack = words + 4;
		__u64 size = words[3];

		ASSERT_EQ(words[0], (__u64)PERF_SAMPLE_REGS_ABI_64);
		ASSERT_EQ(words[2], sample->ip);
		ASSERT_EQ(sample->header.size, sizeof(*sample) + 5 * sizeof(__u64) + size);
		ASSERT_EQ(stack[size / 8], size);
		right += words[1] < (uintptr_t)&attr && (uintptr_t)&attr < words[1] + size &&
			 !memcmp((const char *)stack + ((uintptr_t)&attr - words[1]), &attr, 32);
	}
	EXPECT_GT(right, all / 2);
}

TEST_F_TIMEOUT(counters, a_sample_in_a_system_call_has_both_chains, 120)
{
	struct perf_event_attr attr = cpu_clock;
	const struct profring_sample *sample;
	int zero = open("/dev/zero", O_RDONLY), all = 0, deep = 0;
	static char sink[256 << 10];

	attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr.exclude_user = true;
	start_counter(&self->reader, attr, gettid());
	while (self->reader.rings[0].head->head < PAGE)
		ASSERT_GT(read(zero, sink, sizeof(sink)), 0);
	ASSERT_EQ(call(self->reader.fd, PROFRING_IOC_STOP, NULL), 0);
	for (; (sample = reader_next(&self->reader, 0)); all++) {
		const __u64 *ips = (const __u64 *)(sample + 1) + 1;
		size_t user = 0;

		ASSERT_EQ(sample->header.misc, PERF_RECORD_MISC_KERNEL);
		ASSERT_EQ(ips[0], (__u64)PERF_CONTEXT_KERNEL);
		ASSERT_EQ(ips[1], sample->ip);
		while (user < ips[-1] && ips[user] != (__u64)PERF_CONTEXT_USER)
			user++;
		ASSERT_LT(user + 1, ips[-1]);
		deep += user > 4;
	}
	EXPECT_GT(deep, all / 2);
}

TEST_F_TIMEOUT(counters, a_producers_chain_starts_where_it_wrote, 120)
{
	struct perf_event_attr attr = { .sample_type = RAW_SAMPLE | PERF_SAMPLE_CALLCHAIN,
					.sample_max_stack = 3 };
	struct profring_next_event event = {};
	const struct profring_sample *sample;
	const __u64 *chain;

	probe_load();
	ASSERT_TRUE(find_event(self->reader.fd, "probe:kinds", &event));
	ASSERT_EQ(add_event(self->reader.fd, event.type, attr, NULL, 0), 0);
	reader_start(&self->reader);
	ASSERT_EQ(probe(PROBE_KINDS, &(struct probe_kinds){ .number = 9 }), 0);
	sample = reader_next(&self->reader, 0);
	chain = (const __u64 *)(sample + 1);
	ASSERT_EQ(chain[0], 4U);
	EXPECT_EQ(chain[1], (__u64)PERF_CONTEXT_KERNEL);
	EXPECT_TRUE(is_in(chain[2], "probe_write_kinds"));
	EXPECT_LT(llabs((long long)(chain[2] - sample->ip)), (long long)PAGE);
	EXPECT_EQ(((const __u32 *)&chain[5])[1], event.type);
}

TEST_F(counters, sched_switch_arrives_with_its_fields_and_chain)
{
	const char *format = TRACEPOINT("sched/sched_switch");
	size_t prev_pid = read_number(format, "prev_pid;\toffset:");
	const struct profring_sample *sample;
	struct perf_event_attr attr = {
		.type = PERF_TYPE_TRACEPOINT,
		.config = read_number(format, "ID:"),
		.sample_period = 1,
		.sample_type = RAW_SAMPLE | PERF_SAMPLE_CALLCHAIN,
	};
	int mine = 0;

	start_counter(&self->reader, attr, PROFRING_ALL_TASKS);
	for (int i = 0; i < 10; i++)
		usleep(20000);
	ASSERT_EQ(call(self->reader.fd, PROFRING_IOC_STOP, NULL), 0);
	while ((sample = reader_next(&self->reader, 0))) {
		const __u64 *chain = (const __u64 *)(sample + 1);
		const char *raw = (const char *)&chain[1 + chain[0]] + sizeof(__u32);

		ASSERT_EQ(*(const __u16 *)raw, attr.config);
		ASSERT_EQ(*(const __u32 *)(raw + prev_pid), sample->tid);
		ASSERT_GT(chain[0], 2U);
		mine += sample->tid == (__u32)gettid();
	}
	EXPECT_GE(mine, 5);
}

TEST_F(counters, a_tracepoints_loss_is_exact)
{
	const struct profring_lost *gap;
	struct reader small;
	int delivered;

	reader_open(&small, PAGE, 0);
	start_marks(&small, (struct perf_event_attr){}, gettid());
	for (int i = 0; i < 500; i++)
		mark(NULL);
	delivered = count_samples(&small, 0);
	ASSERT_EQ(call(small.fd, PROFRING_IOC_FLUSH, NULL), 0);
	gap = reader_next(&small, 0);
	ASSERT_NE(gap, NULL);
	EXPECT_EQ(delivered + gap->lost, 500U);
}

TEST_F(counters, children_are_counted_once_and_only_with_inherit)
{
	struct reader alone;
	pthread_t thread;
	int go[2];
	pid_t child;

	reader_open(&alone, PAGE, 0);
	start_marks(&alone, (struct perf_event_attr){}, gettid());
	start_marks(&self->reader, (struct perf_event_attr){ .inherit = true }, gettid());
	ASSERT_EQ(pipe(go), 0);
	child = fork();
	if (!child) {
		close(go[1]);
		_exit(read(go[0], go, 1) || mark(NULL));
	}
	EXPECT_EQ(attach(self->reader.fd, 0, gettid()), -EEXIST);
	EXPECT_EQ(attach(self->reader.fd, 0, child), -EEXIST);
	close(go[1]);
	ASSERT_TRUE(child_succeeded(child));
	EXPECT_EQ(attach(self->reader.fd, 0, child), -ESRCH);
	ASSERT_EQ(pthread_create(&thread, NULL, mark, NULL), 0);
	pthread_join(thread, NULL);
	mark(NULL);
	EXPECT_EQ(count_samples(&self->reader, 0), 3);
	EXPECT_EQ(count_samples(&alone, 0), 1);
}

TEST_F(counters, a_counter_that_is_detached_counts_no_more)
{
	struct reader *reader = &self->reader;

	start_marks(reader, (struct perf_event_attr){}, gettid());
	mark(NULL);
	EXPECT_EQ(set_event(reader->fd, 0, PROFRING_SET_DETACH | PROFRING_SET_ON, NULL, 0),
		  -EINVAL);
	ASSERT_EQ(set_event(reader->fd, 0, PROFRING_SET_DETACH, NULL, 0), 0);
	mark(NULL);
	ASSERT_EQ(attach(reader->fd, 0, gettid()), 0);
	mark(NULL);
	EXPECT_EQ(count_samples(reader, 0), 2);
	ASSERT_EQ(call(reader->fd, PROFRING_IOC_STOP, NULL), 0);
	EXPECT_EQ(set_event(reader->fd, 0, PROFRING_SET_DETACH, NULL, 0), -EINVAL);
}

TEST_F(counters, counting_can_start_at_exec)
{
	int go[2];
	pid_t child;

	ASSERT_EQ(pipe(go), 0);
	child = fork();
	if (!child) {
		close(go[1]);
		if (!read(go[0], go, 1) && !mark(NULL) && !mark(NULL))
			execl("/proc/self/exe", "mark", NULL);
		_exit(1);
	}
	start_marks(&self->reader, (struct perf_event_attr){ .enable_on_exec = true }, child);
	close(go[1]);
	ASSERT_TRUE(child_succeeded(child));
	EXPECT_EQ(count_samples(&self->reader, 0), 1);
}

TEST_F_TIMEOUT(counters, a_cpu_that_comes_online_gets_its_counter, 120)
{
	set_online(1, false);
	start_marks(&self->reader, (struct perf_event_attr){}, PROFRING_ALL_TASKS);
	for (int round = 0; round < 2; round++) {
		set_online(1, true);
		pin(1);
		while (mark(NULL), !count_samples(&self->reader, 1))
			usleep(1000);
		mark(NULL);
		EXPECT_EQ(count_samples(&self->reader, 1), 1);
		pin(0);
		set_online(1, false);
	}
}

static bool sees_itself_as_pid_1(void)
{
	const struct profring_sample *sample;
	struct reader reader;

	reader_open(&reader, PAGE, 0);
	REQUIRE(add_producer(reader.fd, "probe:typed") == 0);
	reader_start(&reader);
	REQUIRE(!probe_write(PROBE_TYPED, sizeof(struct probe_payload), 3));
	for (int i = 0; i < 3; i++) {
		sample = reader_next(&reader, 0);
		if (sample->pid != 1 || sample->tid != 1 || ((const __u32 *)raw_of(sample))[1] != 1)
			return false;
	}
	return true;
}

TEST_F(counters, pids_are_those_of_the_readers_namespace)
{
	pid_t child;

	probe_load();
	ASSERT_EQ(unshare(CLONE_NEWPID), 0);
	child = fork();
	if (!child)
		_exit(!sees_itself_as_pid_1());
	EXPECT_TRUE(child_succeeded(child));
}

TEST_F(counters, what_only_perf_serves_is_refused)
{
	struct perf_event_attr attrs[] = { cpu_clock, cpu_clock, cpu_clock, cpu_clock };

	attrs[0].sample_type |= PERF_SAMPLE_READ;
	attrs[1].sample_type &= ~PERF_SAMPLE_TIME;
	attrs[2].type = PERF_TYPE_BREAKPOINT;
	attrs[3].precise_ip = 2;
	for (size_t i = 0; i < ARRAY_SIZE(attrs); i++)
		EXPECT_EQ(add_event(self->reader.fd, 0, attrs[i], NULL, 0), -EOPNOTSUPP);

	attrs[0] = cpu_clock;
	attrs[0].config = PERF_COUNT_SW_MAX + 100;
	ASSERT_EQ(add_event(self->reader.fd, 0, attrs[0], NULL, 0), 0);
	EXPECT_EQ(attach(self->reader.fd, 0, PROFRING_ALL_TASKS), -ENOENT);
}

TEST(a_counter_that_no_cpu_has_fails_the_start_if_the_rings_came_later)
{
	struct profring_add_ring ring = { .size = sysconf(_SC_PAGESIZE) };
	struct perf_event_attr attr = cpu_clock;
	int fd = open(PROFRING_DEVICE, O_RDWR);

	attr.config = PERF_COUNT_SW_MAX + 100;
	ASSERT_EQ(add_event(fd, 0, attr, NULL, 0), 0);
	ASSERT_EQ(attach(fd, 0, PROFRING_ALL_TASKS), 0);
	ASSERT_EQ(call(fd, PROFRING_IOC_ADD_RING, &ring), 0);
	EXPECT_EQ(call(fd, PROFRING_IOC_START, NULL), -ENOENT);
}

TEST_F(counters, the_function_tracer_takes_no_user_stack)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_TRACEPOINT,
		.config = read_number(TRACEPOINT("ftrace/function"), "ID:"),
		.sample_period = 1,
		.sample_type = RAW_SAMPLE | PERF_SAMPLE_STACK_USER,
		.sample_stack_user = 64,
		.exclude_callchain_user = true,
	};

	ASSERT_EQ(add_event(self->reader.fd, 0, attr, NULL, 0), 0);
	EXPECT_EQ(attach(self->reader.fd, 0, gettid()), -EINVAL);
}

static void drop_capability(int capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[2];

	REQUIRE(!syscall(SYS_capget, &header, sets));
	sets[CAP_TO_INDEX(capability)].effective &= ~CAP_TO_MASK(capability);
	REQUIRE(!syscall(SYS_capset, &header, sets));
}

/* The guests start at Debian's level 3, and end there. */
TEST_F(counters, paranoia_refuses_whom_perf_event_open_refuses)
{
	struct perf_event_attr attr = cpu_clock;

	attr.size = sizeof(attr);
	drop_capability(CAP_SYS_ADMIN);
	ASSERT_EQ(write_text("/proc/sys/kernel/perf_event_paranoid", "2"), 0);
	EXPECT_GE(syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0), 0);
	EXPECT_EQ(add_event(self->reader.fd, 0, attr, NULL, 0), 0);
	ASSERT_EQ(write_text("/proc/sys/kernel/perf_event_paranoid", "3"), 0);
	EXPECT_EQ(syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0), -1);
	EXPECT_EQ(add_event(self->reader.fd, 0, attr, NULL, 0), -EACCES);
	EXPECT_EQ(attach(self->reader.fd, 0, gettid()), -EACCES);
}

int main(int argc, char **argv)
{
	if (!strcmp(argv[0], "mark"))
		return mark(NULL) != NULL;
	return test_harness_run(argc, argv);
}
