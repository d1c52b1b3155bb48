// SPDX-License-Identifier: GPL-2.0
/* The flight recorder, with one writer. */
#include <kselftest_harness.h>
#include <poll.h>

#include "lib/audit.h"

#define RING (16 * KIB)
#define PAYLOAD 76
#define RECORD (RAW_OFFSET + PAYLOAD)
#define FIT (RING / RECORD)

FIXTURE(recorder)
{
	struct audit audit;
	int fd;
};

FIXTURE_SETUP(recorder)
{
	probe_load();
	pin(0);
	audit_start(&self->audit, 1U << PROBE_TASK | 1U << PROBE_IRQ, RING,
		    PROFRING_RING_OVERWRITE);
	self->fd = self->audit.reader.fd;
}

FIXTURE_TEARDOWN(recorder)
{
	audit_finish(&self->audit);
	EXPECT_TRUE(audit_balances(&self->audit));
}

static void take_snapshot(struct audit *audit)
{
	REQUIRE(!call(audit->reader.fd, PROFRING_IOC_HOLD, NULL));
	audit_snapshot(audit);
}

static bool triggered(int fd)
{
	return poll(&(struct pollfd){ fd, POLLIN | POLLPRI, 0 }, 1, 0) == 1;
}

TEST_F(recorder, keeps_the_newest_and_counts_the_rest_by_event)
{
	const struct tally *task = &self->audit.tallies[PROBE_TASK][0];
	const struct tally *irq = &self->audit.tallies[PROBE_IRQ][0];
	__u64 start = now(), end;

	ASSERT_EQ(probe_write(PROBE_IRQ, PAYLOAD, 7), 0);
	end = now();
	ASSERT_EQ(probe_write(PROBE_TASK, PAYLOAD, 10 * FIT), 0);
	EXPECT_FALSE(triggered(self->fd));
	take_snapshot(&self->audit);

	EXPECT_EQ(task->delivered + task->lost, 10 * FIT);
	EXPECT_TRUE(task->delivered <= FIT && task->delivered >= FIT * 7 / 8);
	EXPECT_EQ(irq->lost, 7U);
	EXPECT_TRUE(start < self->audit.last_gap.first_time &&
		    self->audit.last_gap.last_time < end);
}

TEST_F(recorder, a_snapshot_takes_only_what_is_new)
{
	for (size_t round = 1; round <= 5; round++) {
		ASSERT_EQ(probe_write(PROBE_TASK, PAYLOAD, FIT / 2), 0);
		take_snapshot(&self->audit);
		ASSERT_EQ(self->audit.delivered, round * (FIT / 2));
	}
	EXPECT_EQ(self->audit.lost, 0U);
}

TEST_F(recorder, a_trigger_saves_what_led_up_to_it_from_a_late_reader)
{
	ASSERT_EQ(probe_write(PROBE_TASK, PAYLOAD, 3 * FIT), 0);
	ASSERT_EQ(probe_write(PROBE_IRQ, PAYLOAD, 5), 0);
	ASSERT_EQ(probe(PROBE_TRIGGER, NULL), 0);
	ASSERT_EQ(probe_write(PROBE_TASK, PAYLOAD, FIT), 0);
	ASSERT_EQ(probe_write(PROBE_TASK, PAYLOAD, 5 * FIT), -ENOSPC);
	EXPECT_TRUE(triggered(self->fd));
	take_snapshot(&self->audit);
	EXPECT_FALSE(triggered(self->fd));
	EXPECT_EQ(self->audit.tallies[PROBE_IRQ][0].delivered, 5U);

	/* The lost record of the held spell is overwritten in its turn, and still counts. */
	EXPECT_EQ(probe_write(PROBE_TASK, PAYLOAD, 5 * FIT), 0);
}

TEST_F(recorder, a_trigger_during_a_snapshot_asks_for_another)
{
	ASSERT_EQ(call(self->fd, PROFRING_IOC_HOLD, NULL), 0);
	ASSERT_EQ(probe(PROBE_TRIGGER, NULL), 0);
	audit_snapshot(&self->audit);
	EXPECT_TRUE(triggered(self->fd));
}

TEST_F(recorder, a_trigger_wakes_a_sleeping_reader)
{
	pid_t child = fork();

	if (!child) {
		usleep(50000);
		_exit(probe(PROBE_TRIGGER, NULL) != 0);
	}
	EXPECT_EQ(poll(&(struct pollfd){ self->fd, POLLPRI, 0 }, 1, -1), 1);
	EXPECT_TRUE(child_succeeded(child));
}

TEST_F(recorder, a_record_that_cannot_fit_overwrites_nothing)
{
	ASSERT_EQ(probe_write(PROBE_TASK, PAYLOAD, 10), 0);
	ASSERT_EQ(probe_write(PROBE_TASK, 2 * RING, 1), -ENOSPC);
	take_snapshot(&self->audit);
	EXPECT_EQ(self->audit.delivered, 10U);
	EXPECT_EQ(self->audit.lost, 1U);
}

TEST_F(recorder, a_snapshot_that_fails_loses_nothing)
{
	struct profring_snapshot request = { .buffer = PAGE, .size = 4 * RING };

	ASSERT_EQ(probe_write(PROBE_TASK, PAYLOAD, 3 * FIT), 0);
	EXPECT_EQ(call(self->fd, PROFRING_IOC_SNAPSHOT, &request), -EBADFD);
	ASSERT_EQ(call(self->fd, PROFRING_IOC_HOLD, NULL), 0);
	EXPECT_EQ(call(self->fd, PROFRING_IOC_SNAPSHOT, &request), -EFAULT);
	request.size = RING;
	EXPECT_EQ(call(self->fd, PROFRING_IOC_SNAPSHOT, &request), -ENOBUFS);
}

TEST_HARNESS_MAIN
