// SPDX-License-Identifier: GPL-2.0
/* Dense records, several sessions on one event, changes while they run, markers and printk. */
#include <kselftest_harness.h>
#include <fcntl.h>
#include <stdint.h>

#include "lib/audit.h"

#define SMALL sizeof(struct probe_payload)
#define SESSIONS 8
#define NUMBER_OFFSET 20 /* in "probe:kinds" */

static struct audit audits[SESSIONS];
static struct reader readers[SESSIONS], *const reader = readers;

FIXTURE(sharing){};

FIXTURE_SETUP(sharing)
{
	probe_load();
	pin(0);
}

FIXTURE_TEARDOWN(sharing)
{
}

static void start_with(struct reader *reader, int (*add)(int, const char *), const char *name)
{
	reader_open(reader, 64 * KIB, 0);
	REQUIRE(!add(reader->fd, name));
	reader_start(reader);
}

static int emit(int number)
{
	return probe(PROBE_KINDS, &(struct probe_kinds){ .number = number, .data_size = 5 });
}

static struct profring_test number_is(enum profring_op op, int value)
{
	return (struct profring_test){ NUMBER_OFFSET,		8,
				       PROFRING_OPERAND_SIGNED, op,
				       PROFRING_FILTER_ACCEPT,	PROFRING_FILTER_REJECT,
				       .value = value };
}

/* The next record's number, or -1. */
static int next_number(struct reader *reader)
{
	const struct profring_sample *sample = reader_next(reader, 0);
	int number = -1;

	if (sample)
		memcpy(&number, (const char *)raw_of(sample) + NUMBER_OFFSET, sizeof(number));
	return number;
}

static const char *next_message(struct reader *reader)
{
	const struct profring_sample *sample = reader_next(reader, 0);

	return sample ? (const char *)raw_of(sample) + FIELDS_OFFSET + sizeof(__u32) : "(none)";
}

TEST_F(sharing, a_typed_event_of_16_bytes_takes_32_and_keeps_its_call_site)
{
	__u64 ips[3];

	reader_open(reader, PAGE, 0);
	ASSERT_EQ(add_dense(reader->fd, "probe:typed"), 0);
	ASSERT_EQ(add_dense(reader->fd, "probe:kinds"), 1);
	reader_start(reader);
	ASSERT_EQ(probe_write(PROBE_TYPED, SMALL, 10), 0);
	EXPECT_EQ(reader->rings[0].head->head, 10 * 32U);
	while (reader_next(reader, 0))
		;
	for (int i = 0; i < 3; i++) {
		ASSERT_EQ(probe(PROBE_KINDS, &(struct probe_kinds){ .in_place = i == 1 }), 0);
		ips[i] = ((const struct profring_sample *)reader_next(reader, 0))->ip;
	}
	EXPECT_EQ(ips[0], ips[2]);
	EXPECT_NE(ips[0], ips[1]);
	EXPECT_LT(llabs((long long)(ips[0] - ips[1])), 4096);
}

TEST_F(sharing, a_dense_record_expands_to_the_sample_that_another_session_gets)
{
	start_with(&readers[0], add_dense, "probe:kinds");
	start_with(&readers[1], add_producer, "probe:kinds");
	for (__u32 size = 0; size < 20; size++) {
		struct profring_sample *expanded;
		const struct profring_sample *sample;

		ASSERT_EQ(
			probe(PROBE_KINDS, &(struct probe_kinds){ -size, size, size == 9, "text" }),
			0);
		expanded = (void *)reader_next(&readers[0], 0);
		sample = reader_next(&readers[1], 0);
		expanded->time = sample->time;
		ASSERT_EQ(memcmp(expanded, sample, sample->header.size), 0);
	}
}

TEST_F(sharing, each_of_eight_sessions_has_its_own_size_and_loss)
{
	const unsigned int events = 1U << PROBE_TASK | 1U << PROBE_TYPED;

	for (int i = 0; i < SESSIONS; i++)
		audit_start(&audits[i], events | (i % 2 ? DENSE : 0), PAGE << i / 2, 0);
	for (int round = 0; round < 100; round++) {
		ASSERT_EQ(probe_write(PROBE_TASK, 100, 20), 0);
		ASSERT_EQ(probe_write(PROBE_TYPED, SMALL, 20), 0);
		audit_drain(&audits[SESSIONS - 1]);
	}
	for (int i = 0; i < SESSIONS; i++) {
		audit_finish(&audits[i]);
		EXPECT_TRUE(audit_balances(&audits[i]));
		EXPECT_EQ(!audits[i].lost, i == SESSIONS - 1);
	}
}

TEST_F(sharing, each_session_has_its_own_filter)
{
	for (int i = 0; i < SESSIONS; i++) {
		struct profring_test test = number_is(PROFRING_OP_EQ, i);

		start_with(&readers[i], add_dense, "probe:kinds");
		ASSERT_EQ(set_event(readers[i].fd, 0, PROFRING_SET_FILTER, &test, 1), 0);
	}
	for (int n = 0; n <= SESSIONS; n++)
		ASSERT_EQ(emit(n), n < SESSIONS ? 0 : -ENOENT);
	for (int i = 0; i < SESSIONS; i++) {
		EXPECT_EQ(next_number(&readers[i]), i);
		EXPECT_EQ(next_number(&readers[i]), -1);
	}
}

TEST_F(sharing, sessions_of_one_event_are_bounded)
{
	for (int i = 0; i < PROFRING_MAX_SESSIONS; i++)
		ASSERT_EQ(add_producer(open(PROFRING_DEVICE, O_RDWR), "probe:task"), 0);
	EXPECT_EQ(add_producer(open(PROFRING_DEVICE, O_RDWR), "probe:task"), -EBUSY);
}

TEST_F(sharing, an_event_is_turned_off_and_on_and_its_filter_replaced)
{
	struct profring_test below = number_is(PROFRING_OP_LT, 5), looping = { .size = 1 };

	start_with(reader, add_dense, "probe:kinds");
	ASSERT_EQ(set_event(reader->fd, 0, PROFRING_SET_OFF, NULL, 0), 0);
	EXPECT_EQ(emit(1), -ENOENT);
	ASSERT_EQ(set_event(reader->fd, 0, PROFRING_SET_ON | PROFRING_SET_FILTER, &below, 1), 0);
	EXPECT_EQ(emit(2), 0);
	EXPECT_EQ(set_event(reader->fd, 0, PROFRING_SET_OFF | PROFRING_SET_FILTER, &looping, 1),
		  -EINVAL);
	EXPECT_EQ(set_event(reader->fd, 0, PROFRING_SET_ON | PROFRING_SET_OFF, NULL, 0), -EINVAL);
	EXPECT_EQ(set_event(reader->fd, 1, PROFRING_SET_ON, NULL, 0), -EINVAL);
	EXPECT_EQ(emit(3), 0);
	EXPECT_EQ(emit(8), -ENOENT);
	ASSERT_EQ(set_event(reader->fd, 0, PROFRING_SET_FILTER, NULL, 0), 0);
	EXPECT_EQ(emit(9), 0);
	EXPECT_EQ(next_number(reader), 2);
	EXPECT_EQ(next_number(reader), 3);
	EXPECT_EQ(next_number(reader), 9);
}

TEST_F(sharing, text_written_to_the_device_is_a_marker)
{
	static char longest[PROFRING_MAX_MARKER + 2];
	int fd = open(PROFRING_DEVICE, O_WRONLY);

	EXPECT_EQ(write_text(PROFRING_DEVICE, "to nobody\n"), 0);
	start_with(reader, add_dense, "user:marker");
	EXPECT_EQ(write_text(PROFRING_DEVICE, "two\nlines\n"), 0);
	EXPECT_STREQ(next_message(reader), "two\nlines");
	EXPECT_EQ(write(fd, "a\0b", 3), -1);
	memset(longest, 'x', PROFRING_MAX_MARKER + 1);
	EXPECT_EQ(write_text(PROFRING_DEVICE, longest), -EMSGSIZE);
	EXPECT_EQ(write_text(PROFRING_DEVICE, longest + 1), 0);
	EXPECT_STREQ(next_message(reader), longest + 1);
}

TEST_F(sharing, a_printk_reads_as_the_kernel_would_print_it)
{
	struct probe_message request = { .number = 300 };

	start_with(reader, add_producer, "profring_probe:printk");
	for (; request.index < PROBE_MESSAGES; request.index++) {
		ASSERT_EQ(probe(PROBE_MESSAGE, &request), 0);
		EXPECT_STREQ(next_message(reader), request.text);
	}
	strcpy(request.text, "ab");
	ASSERT_EQ(probe(PROBE_MESSAGE, &request), 0);
	EXPECT_STREQ(next_message(reader), "abab|300");
	memset(request.text, 'x', 2000);
	ASSERT_EQ(probe(PROBE_MESSAGE, &request), 0);
	EXPECT_STREQ(next_message(reader) + 2 * 1023 - 4, "x...|300");
}

TEST_F(sharing, a_dense_printk_holds_its_arguments_and_is_filtered_by_its_text)
{
	const struct profring_test test = { FIELDS_OFFSET,	     4,
					    PROFRING_OPERAND_STRING, PROFRING_OP_GLOB,
					    PROFRING_FILTER_ACCEPT,  PROFRING_FILTER_REJECT,
					    .text = "irq 7 *" };
	const __u64 arguments[] = { 7, 0x80000007 };
	char format[64] = "";
	struct profring_get_site site = { .format = (uintptr_t)format,
					  .format_size = sizeof(format) };

	start_with(reader, add_dense, "profring_probe:printk");
	ASSERT_EQ(set_event(reader->fd, 0, PROFRING_SET_FILTER, &test, 1), 0);
	for (int n = 0; n < 10; n++)
		ASSERT_EQ(probe(PROBE_MESSAGE, &(struct probe_message){ .number = n }), 0);
	ASSERT_EQ(reader->rings[0].head->head, 32U);
	EXPECT_EQ(memcmp(reader->rings[0].data + 16, arguments, sizeof(arguments)), 0);
	site.site = profring_dense_site(*(const __u64 *)reader->rings[0].data);
	ASSERT_EQ(call(reader->fd, PROFRING_IOC_GET_SITE, &site), 0);
	EXPECT_STREQ(format, "irq %u status %#x");
	EXPECT_EQ(call(open(PROFRING_DEVICE, O_RDWR), PROFRING_IOC_GET_SITE, &site), -ENOENT);
}

TEST_HARNESS_MAIN
