// SPDX-License-Identifier: GPL-2.0
/* One writer: where bytes go, what a full ring does, and when the reader wakes. */
#include <kselftest_harness.h>
#include <poll.h>

#include "lib/audit.h"

#define RING (64 * KIB)
#define SMALL sizeof(struct probe_payload)
#define EVENTS (1U << PROBE_TASK | 1U << PROBE_IRQ | 1U << PROBE_TYPED)

static size_t record_size(size_t payload)
{
	return (RAW_OFFSET + payload + 7) / 8 * 8;
}

FIXTURE(ring)
{
	struct audit audit;
};

FIXTURE_VARIANT(ring)
{
	const char *max_order;
};

FIXTURE_VARIANT_ADD(ring, single_pages){ "0" };
FIXTURE_VARIANT_ADD(ring, blocks){ "8" };

FIXTURE_SETUP(ring)
{
	ASSERT_EQ(write_text(PARAMETERS "max_order", variant->max_order), 0);
	probe_load();
	pin(0);
	audit_start(&self->audit, EVENTS, RING, 0);
}

FIXTURE_TEARDOWN(ring)
{
	audit_finish(&self->audit);
	EXPECT_TRUE(audit_balances(&self->audit));
}

/* Writes and reads until the next record would start at @offset in the ring. */
static void move_to(struct audit *audit, size_t offset)
{
	size_t distance;

	while ((distance = (offset - audit->reader.rings[0].position) % RING)) {
		size_t step =
			distance < record_size(SMALL) || distance > RING / 2 ? RING / 4 : distance;

		REQUIRE(!probe_write(PROBE_TASK, step - RAW_OFFSET, 1));
		audit_drain(audit);
	}
}

/* Writes a record that starts at each multiple of 8 from which it touches @edge, and beyond. */
static void sweep(struct audit *audit, size_t edge, struct probe_write request)
{
	size_t reach = record_size(FIELDS_OFFSET + request.size) + 8;

	for (size_t offset = edge - reach; offset <= edge + 8; offset += 8) {
		__u64 before;

		move_to(audit, offset);
		before = audit->delivered;
		REQUIRE(!probe(PROBE_WRITE, &request));
		audit_drain(audit);
		REQUIRE(audit->delivered == before + request.count);
	}
}

TEST_F_TIMEOUT(ring, records_are_whole_at_every_offset_around_an_edge, 120)
{
	const size_t edges[] = { RING - RING / 4, RING };

	for (size_t i = 0; i < ARRAY_SIZE(edges); i++) {
		sweep(&self->audit, edges[i], (struct probe_write){ PROBE_TASK, 100, 2, 0, 0 });
		sweep(&self->audit, edges[i], (struct probe_write){ PROBE_TASK, 61, 2, 7, 0 });
		sweep(&self->audit, edges[i], (struct probe_write){ PROBE_TYPED, SMALL, 2, 0, 0 });
	}
	EXPECT_EQ(self->audit.lost, 0U);
}

TEST_F(ring, records_span_many_pages)
{
	const __u32 sizes[] = { 8 * KIB + 1, 12 * KIB, 20 * KIB - 3, PROFRING_MAX_PAYLOAD };
	const __u32 pieces[] = { 0, 1, 1000, 4 * KIB, 8 * KIB + 8 };

	for (size_t i = 0; i < ARRAY_SIZE(sizes) * ARRAY_SIZE(pieces); i++) {
		struct probe_write request = { PROBE_TASK, sizes[i % ARRAY_SIZE(sizes)], 1,
					       pieces[i / ARRAY_SIZE(sizes)], 0 };

		ASSERT_EQ(probe(PROBE_WRITE, &request), 0);
		audit_drain(&self->audit);
		ASSERT_EQ(self->audit.delivered, i + 1);
	}
}

TEST_F(ring, padding_is_zero_at_every_size)
{
	move_to(&self->audit, RING / 2);
	move_to(&self->audit, 0);
	for (size_t size = SMALL; size < SMALL + 64; size++)
		ASSERT_EQ(probe_write(PROBE_TASK, size, 1), 0);
}

TEST_F(ring, unwritten_bytes_are_zero)
{
	const size_t bytes = 8 * KIB + 10;

	for (int round = 0; round < 20; round++) {
		struct probe_write request = { PROBE_TASK, SMALL + bytes, 1, 0,
					       round % 2 ? PROBE_STOP_SHORT : PROBE_SKIP_HALF };
		const struct profring_sample *sample;
		const unsigned char *raw;
		__u64 seq;

		/* Leave something to be seen. */
		ASSERT_EQ(probe_write(PROBE_IRQ, RING / 2, 1), 0);
		audit_drain(&self->audit);
		ASSERT_EQ(probe(PROBE_WRITE, &request), 0);
		sample = reader_next(&self->audit.reader, 0);
		raw = raw_of(sample);
		memcpy(&seq, raw, sizeof(seq));
		for (size_t i = 0; i < bytes; i++)
			ASSERT_EQ(raw[SMALL + i],
				  round % 2 || i < bytes / 2 ? 0 : probe_byte(seq, i));
		self->audit.tallies[PROBE_TASK][0].delivered++;
	}
}

TEST_F(ring, a_full_ring_keeps_the_oldest_and_counts_the_rest)
{
	size_t fit = RING / record_size(76);

	ASSERT_EQ(probe_write(PROBE_TASK, 76, fit), 0);
	ASSERT_EQ(self->audit.reader.rings[0].head->head, RING);
	ASSERT_EQ(probe_write(PROBE_TASK, 76, 1000), -ENOSPC);
	ASSERT_EQ(call(self->audit.reader.fd, PROFRING_IOC_FLUSH, NULL), 1);
	audit_drain(&self->audit);
	EXPECT_EQ(self->audit.delivered, fit);
	EXPECT_EQ(self->audit.lost, 0U);
	EXPECT_NE(self->audit.reader.rings[0].head->lost_pending, 0U);

	ASSERT_EQ(call(self->audit.reader.fd, PROFRING_IOC_FLUSH, NULL), 0);
	audit_drain(&self->audit);
	EXPECT_EQ(self->audit.lost, 1000U);
	EXPECT_EQ(self->audit.reader.rings[0].head->lost_pending, 0U);
}

TEST_F(ring, a_tail_past_the_head_frees_nothing)
{
	size_t fit = RING / record_size(76);

	ASSERT_EQ(probe_write(PROBE_TASK, 76, fit), 0);
	self->audit.reader.rings[0].tail->tail = RING + 8;
	EXPECT_EQ(probe_write(PROBE_TASK, 76, 1), -ENOSPC);
	audit_drain(&self->audit);
	EXPECT_EQ(self->audit.delivered, fit);
}

TEST_F(ring, a_tail_that_goes_back_takes_no_room_away)
{
	size_t fit = RING / record_size(76);

	ASSERT_EQ(probe_write(PROBE_TASK, 76, fit), 0);
	audit_drain(&self->audit);
	/* The ring looks full, so this makes the writer load the tail. */
	ASSERT_EQ(probe_write(PROBE_TASK, 76, 1), 0);
	self->audit.reader.rings[0].tail->tail = 0;
	EXPECT_EQ(probe_write(PROBE_TASK, 76, fit - 1), 0);
}

TEST_F(ring, each_events_gap_comes_before_the_next_record_with_its_times)
{
	const struct profring_lost *gap;
	__u64 times[4];

	ASSERT_EQ(probe_write(PROBE_TASK, RING / 2 - RAW_OFFSET, 2), 0);
	for (size_t i = 0; i < ARRAY_SIZE(times); i++) {
		times[i] = now();
		ASSERT_EQ(probe_write(PROBE_IRQ, SMALL, 3), -ENOSPC);
	}
	ASSERT_EQ(probe_write(PROBE_TYPED, SMALL, 5), -ENOSPC);
	audit_drain(&self->audit);
	ASSERT_EQ(probe_write(PROBE_TASK, SMALL, 1), 0);

	for (int i = 0; i < 2; i++) {
		gap = reader_next(&self->audit.reader, 0);
		ASSERT_EQ(gap->header.type, (__u32)PERF_RECORD_LOST);
		audit_record(&self->audit, 0, gap);
		if (self->audit.events[gap->id - PROFRING_ID_BASE] == PROBE_IRQ) {
			EXPECT_TRUE(times[0] < gap->first_time && gap->first_time < times[1]);
			EXPECT_GT(gap->last_time, times[3]);
		}
	}
	EXPECT_EQ(self->audit.tallies[PROBE_IRQ][0].lost, 12U);
	EXPECT_EQ(self->audit.tallies[PROBE_TYPED][0].lost, 5U);
}

FIXTURE(session)
{
	struct audit audit;
};

FIXTURE_SETUP(session)
{
	probe_load();
	pin(0);
	audit_start(&self->audit, 1U << PROBE_TASK, PAGE, 0);
}

FIXTURE_TEARDOWN(session)
{
}

TEST_F(session, loss_at_the_very_end_is_reported_on_both_cpus)
{
	ASSERT_EQ(probe_write(PROBE_TASK, SMALL, 300), -ENOSPC);
	pin(1);
	ASSERT_EQ(probe_write(PROBE_TASK, SMALL, 500), -ENOSPC);
	audit_finish(&self->audit);
	EXPECT_EQ(self->audit.tallies[PROBE_TASK][0].lost, 300 - PAGE / record_size(SMALL));
	EXPECT_EQ(self->audit.tallies[PROBE_TASK][1].lost, 500 - PAGE / record_size(SMALL));
	EXPECT_TRUE(audit_balances(&self->audit));
}

TEST_F(session, results_tell_off_from_lost_from_too_big)
{
	EXPECT_EQ(probe_write(PROBE_IRQ, SMALL, 1), -ENOENT);
	EXPECT_EQ(probe_write(PROBE_TYPED, SMALL, 1), -ENOENT);
	EXPECT_EQ(probe_write(PROBE_TASK, PROFRING_MAX_PAYLOAD + 1, 1), -E2BIG);
	EXPECT_EQ(probe_write(PROBE_TASK, ~0U, 1), -E2BIG);
	EXPECT_EQ(probe_write(PROBE_TASK, 2 * PAGE, 1), -ENOSPC);
	EXPECT_EQ(probe_write(PROBE_TASK, SMALL, 1), 0);
	audit_finish(&self->audit);
	EXPECT_EQ(probe_write(PROBE_TASK, SMALL, 1), -ENOENT);
	EXPECT_EQ(self->audit.delivered, 1U);
	EXPECT_EQ(self->audit.lost, 1U);
}

TEST_F(session, a_copy_past_the_reservation_writes_nothing_and_warns)
{
	struct probe_write request = { PROBE_TASK, 100, 3, 0, PROBE_OVERRUN };

	ASSERT_EQ(write_text("/dev/kmsg", "<4>expect-warning: copy past the reservation\n"), 0);
	EXPECT_EQ(probe(PROBE_WRITE, &request), 0);
	ASSERT_EQ(write_text("/dev/kmsg", "<4>expect-warning-end\n"), 0);
	audit_finish(&self->audit);
	EXPECT_EQ(self->audit.delivered, 3U);
}

TEST_F(session, a_record_names_its_thread)
{
	const struct profring_sample *sample;

	ASSERT_EQ(probe_write(PROBE_TASK, SMALL, 2), 0);
	for (int i = 0; i < 2; i++) {
		sample = reader_next(&self->audit.reader, 0);
		EXPECT_EQ(sample->pid, (__u32)getpid());
		EXPECT_EQ(sample->tid, (__u32)gettid());
		EXPECT_EQ(sample->header.misc, PERF_RECORD_MISC_KERNEL);
	}
}

TEST_F(session, poll_wakes_at_the_watermark_and_not_before)
{
	struct pollfd waiter = { self->audit.reader.fd, POLLIN, 0 };
	size_t below = (PAGE / 4 - 1) / record_size(SMALL);

	for (int round = 0; round < 6; round++) {
		pid_t child;

		ASSERT_EQ(probe_write(PROBE_TASK, SMALL, below), 0);
		ASSERT_EQ(poll(&waiter, 1, 0), 0);
		child = fork();
		if (!child) {
			usleep(20000);
			_exit(probe_write(PROBE_TASK, SMALL, 1) != 0);
		}
		/* With no time-out, after which poll() would look again by itself. */
		ASSERT_EQ(poll(&waiter, 1, -1), 1);
		ASSERT_TRUE(child_succeeded(child));
		audit_drain(&self->audit);
	}
}

FIXTURE(clock)
{
	struct reader reader;
};

FIXTURE_VARIANT(clock)
{
	const char *cycle_clock;
	__u64 tolerance;
};

FIXTURE_VARIANT_ADD(clock, exact){ "N", 0 };
FIXTURE_VARIANT_ADD(clock, cycles){ "Y", 1000 };

FIXTURE_SETUP(clock)
{
	ASSERT_EQ(write_text(PARAMETERS "cycle_clock", variant->cycle_clock), 0);
	probe_load();
	pin(0);
	reader_open(&self->reader, 256 * KIB, 0);
	ASSERT_EQ(add_producer(self->reader.fd, "probe:clock"), 0);
	reader_start(&self->reader);
}

FIXTURE_TEARDOWN(clock)
{
	write_text(PARAMETERS "cycle_clock", "Y");
}

/* Each record holds CLOCK_MONOTONIC from just before it, so its time lies between two of those. */
TEST_F(clock, times_keep_step_with_clock_monotonic)
{
	const __u64 tolerance = variant->tolerance, burst = 2000;
	struct reader reader = self->reader;

	for (int round = 0; round < 30; round++) {
		const struct profring_sample *sample;
		__u64 previous = 0, before;

		ASSERT_EQ(probe_with(PROBE_CLOCK, burst), 0);
		while ((sample = reader_next(&reader, 0))) {
			memcpy(&before, (const char *)raw_of(sample) + FIELDS_OFFSET,
			       sizeof(before));
			ASSERT_GE(sample->time + tolerance, before);
			ASSERT_LE(previous, before + tolerance);
			previous = sample->time;
		}
		ASSERT_NE(previous, 0U);
		reader_release(&reader, 0);
		usleep(round * 300);
	}
}

TEST_HARNESS_MAIN
