// SPDX-License-Identifier: GPL-2.0
/* Direct tracepoints through the module's ABI, alone and under the flood from four contexts. */
#include <kselftest_harness.h>
#include <stdint.h>

#include "lib/audit.h"

#define ID_FILE "/sys/kernel/tracing/events/hits/probe_hit/id"
#define SAMPLE (RAW_SAMPLE | PERF_SAMPLE_PERIOD)

/* The raw data of "hits:probe_hit". */
struct hit {
	__u16 type;
	__u8 flags, preempt_count;
	__u32 pid;
	__u8 context, hole[7];
	__u64 seq;
	__u32 bytes;
	__u8 data[];
};

/* What one session has read of the tracepoint. */
struct tracer {
	struct reader reader;
	__u64 last[PROBE_NMI + 1][PROBE_CPUS];
	__u64 delivered[PROBE_NMI + 1], total[PROBE_CPUS];
};

static struct tracer tracers[3];

FIXTURE(tracepoint){};

FIXTURE_SETUP(tracepoint)
{
	probe_load();
	pin(0);
}

FIXTURE_TEARDOWN_PARENT(tracepoint)
{
	probe_load();
}

static void open_tracer(struct tracer *tracer, size_t size, __u64 options,
			const struct profring_test *test)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.type = PERF_TYPE_TRACEPOINT,
					.config = read_number(ID_FILE, ""),
					.sample_period = 1,
					.sample_type = SAMPLE | options };
	struct profring_add_event request = { .attr = (uintptr_t)&attr,
					      .filter = (uintptr_t)test,
					      .nr_tests = !!test,
					      .flags = PROFRING_ADD_DIRECT };
	struct profring_get_event added = { .id = PROFRING_ID_BASE };

	memset(tracer, 0, sizeof(*tracer));
	reader_open(&tracer->reader, size, 0);
	REQUIRE(!call(tracer->reader.fd, PROFRING_IOC_ADD_EVENT, &request));
	REQUIRE(!call(tracer->reader.fd, PROFRING_IOC_GET_EVENT, &added));
	REQUIRE(added.event.flags & PROFRING_EVENT_COUNTED);
	reader_start(&tracer->reader);
}

/* A dense hit's expansion has the payload after PROFRING_FIELDS_OFFSET, and then the period. */
static struct hit *hit_of(const struct profring_sample *sample, __u64 *period)
{
	static __u64 copy[65536 / sizeof(__u64)];
	const __u64 *next = (const __u64 *)(sample + 1);
	const char *raw = raw_of(sample);
	__u32 size = *(const __u32 *)next;

	if (sample->header.misc & EXPANDED_HIT) {
		memcpy(copy, raw, PROFRING_TRACEPOINT_OFFSET);
		memcpy(copy + 1, raw + FIELDS_OFFSET, size - FIELDS_OFFSET);
		memcpy(period, raw + size - sizeof(*period), sizeof(*period));
	} else {
		*period = *next++;
		next += 1 + *next;
		memcpy(copy, (const __u32 *)next + 1, *(const __u32 *)next);
	}
	return (struct hit *)copy;
}

static void check_hit(struct tracer *tracer, int cpu, const struct profring_sample *sample)
{
	__u64 period;
	const struct hit *hit = hit_of(sample, &period);

	REQUIRE(hit->context <= PROBE_NMI && period == hit->seq && hit->pid == sample->tid);
	REQUIRE((hit->flags & ~1) == profring_common_flags(hit->context));
	REQUIRE(hit->context < PROBE_IRQ || hit->flags & 1);
	REQUIRE(!memcmp(hit->hole, (__u8[7]){}, sizeof(hit->hole)));
	REQUIRE((__u16)hit->bytes == offsetof(struct hit, data));
	for (__u32 i = 0; i < hit->bytes >> 16; i++)
		REQUIRE(hit->data[i] == (i ? 0 : probe_byte(hit->seq, 0)));
	REQUIRE(hit->seq > tracer->last[hit->context][cpu]);
	tracer->last[hit->context][cpu] = hit->seq;
	tracer->delivered[hit->context]++;
}

static void drain(struct tracer *tracer)
{
	for (int cpu = 0; cpu < PROBE_CPUS; cpu++) {
		const struct profring_lost *record;

		for (int i = 0; i < 10000 && (record = reader_next(&tracer->reader, cpu)); i++) {
			bool is_lost = record->header.type == PERF_RECORD_LOST;

			if (!is_lost)
				check_hit(tracer, cpu, (const void *)record);
			tracer->total[cpu] += is_lost ? record->lost : 1;
			reader_release(&tracer->reader, cpu);
		}
	}
}

static void finish(struct tracer *tracer)
{
	REQUIRE(!call(tracer->reader.fd, PROFRING_IOC_STOP, NULL));
	for (int more = 1; more;) {
		more = call(tracer->reader.fd, PROFRING_IOC_FLUSH, NULL);
		drain(tracer);
	}
	reader_close(&tracer->reader);
}

static __u64 hits_on(int cpu)
{
	struct probe_totals totals = {};
	__u64 sum = 0;

	REQUIRE(!probe(PROBE_HITS, &totals));
	for (int context = 0; context <= PROBE_NMI; context++)
		sum += totals.produced[context][cpu];
	return sum;
}

/* Floods the first @count tracers until each has had a hit from the deepest context. */
static void flood(int count)
{
#ifdef __x86_64__
	const int deepest = PROBE_NMI;
#else
	const int deepest = PROBE_IRQ;
#endif
	__u64 before[] = { hits_on(0), hits_on(1) }, end = now() + 500 * MSEC;

	for (int i = 0; i < count; i++)
		REQUIRE(!attach(tracers[i].reader.fd, 0, PROFRING_ALL_TASKS));
	REQUIRE(!probe_with(PROBE_FLOOD, true));
	for (bool is_done = false; !is_done;) {
		is_done = now() > end;
		for (int i = 0; i < count; i++) {
			drain(&tracers[i]);
			is_done &= tracers[i].delivered[deepest] &&
				   tracers[i].delivered[PROBE_SOFTIRQ];
		}
	}
	REQUIRE(!probe_with(PROBE_FLOOD, false));
	for (int i = 0; i < count; i++) {
		finish(&tracers[i]);
		for (int cpu = 0; cpu < PROBE_CPUS; cpu++)
			REQUIRE(tracers[i].total[cpu] == hits_on(cpu) - before[cpu]);
	}
}

TEST_F(tracepoint, each_hit_of_a_flood_is_delivered_or_lost)
{
	open_tracer(&tracers[0], 64 * KIB, 0, NULL);
	flood(1);
}

TEST_F(tracepoint, a_flood_is_exact_for_a_filter_and_call_chains_and_a_small_ring_at_once)
{
	const struct profring_test any = { offsetof(struct hit, context),
					   1,
					   PROFRING_OPERAND_UNSIGNED,
					   PROFRING_OP_LE,
					   PROFRING_FILTER_ACCEPT,
					   PROFRING_FILTER_REJECT,
					   .value = PROBE_NMI };

	open_tracer(&tracers[0], 256 * KIB, 0, &any);
	open_tracer(&tracers[1], 4 * PAGE, 0, NULL);
	open_tracer(&tracers[2], 256 * KIB, PERF_SAMPLE_CALLCHAIN, NULL);
	flood(3);
}

TEST_F(tracepoint, only_attached_threads_are_recorded_and_an_oversized_hit_is_a_loss)
{
	struct tracer *tracer = &tracers[0];
	pid_t child;

	open_tracer(tracer, 64 * KIB, 0, NULL);
	ASSERT_EQ(probe_with(PROBE_HIT, 1), 0);
	ASSERT_EQ(attach(tracer->reader.fd, 0, gettid()), 0);
	EXPECT_EQ(attach(tracer->reader.fd, 0, gettid()), -EEXIST);
	EXPECT_EQ(attach(tracer->reader.fd, 0, 0x3ffffff), -ESRCH);
	child = fork();
	if (!child)
		_exit(probe_with(PROBE_HIT, 2));
	ASSERT_TRUE(child_succeeded(child));
	ASSERT_EQ(probe_with(PROBE_HIT, 3), 0);
	ASSERT_EQ(probe_with(PROBE_HIT, PROFRING_MAX_PAYLOAD), 0);
	EXPECT_EQ(unload_module("profring_probe"), -EWOULDBLOCK);
	finish(tracer);
	EXPECT_EQ(tracer->delivered[PROBE_TASK], 1U);
	EXPECT_EQ(tracer->total[0], 2U);
}

TEST_F(tracepoint, is_no_producer_for_a_list_a_pattern_or_a_request)
{
	struct profring_next_event event = {};
	struct reader *reader = &tracers[0].reader;

	reader_open(reader, PAGE, 0);
	EXPECT_FALSE(find_event(reader->fd, "hits:probe_hit", &event));
	event = (struct profring_next_event){ .flags = PROFRING_EVENT_TRACEPOINT };
	ASSERT_TRUE(find_event(reader->fd, "hits:probe_hit", &event));
	EXPECT_EQ(add_event(reader->fd, event.type,
			    (struct perf_event_attr){ .sample_type = RAW_SAMPLE }, NULL, 0),
		  -ENOENT);
	ASSERT_EQ(add_pattern(reader->fd, "hits:*"), 0);
	reader_start(reader);
	EXPECT_EQ(call(reader->fd, PROFRING_IOC_GET_EVENT,
		       &(struct profring_get_event){ .id = PROFRING_ID_BASE }),
		  -ENOENT);
}

TEST_HARNESS_MAIN
