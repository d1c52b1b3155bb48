// SPDX-License-Identifier: GPL-2.0
/* The black box, and what can be read while a CPU hangs. */
#include <kselftest_harness.h>
#include <fcntl.h>

#include "lib/box.h"

#define TIMEOUT 600
#define SMALL sizeof(struct probe_payload)
#define HANG_MS 50000 /* ended by the test; reading must not take this long */
#define TASK_AND_IRQ (1U << PROBE_TASK | 1U << PROBE_IRQ)

static struct box box;
static struct audit audit, live;

TEST(takes_no_memory_until_an_event_matches_and_follows_its_parameter)
{
	reload_profring("blackbox=nothing:*");
	probe_load();
	pin(0);
	EXPECT_EQ(box_open(&box), -ENODATA);
	EXPECT_EQ(write_text(PARAMETERS "blackbox_kb", "256"), 0);
	ASSERT_EQ(write_text(PARAMETERS "blackbox", "a:b, probe:ta* ,\n"), 0);
	ASSERT_EQ(probe_write(PROBE_TASK, SMALL, 3), 0);
	EXPECT_EQ(probe_write(PROBE_IRQ, SMALL, 1), -ENOENT);

	ASSERT_EQ(write_text("/dev/kmsg", "<4>expect-warning: is not SYSTEM:EVENT\n"), 0);
	EXPECT_EQ(write_text(PARAMETERS "blackbox", "probe"), -EINVAL);
	EXPECT_EQ(write_text(PARAMETERS "blackbox_kb", "512"), -EBUSY);
	ASSERT_EQ(write_text("/dev/kmsg", "<4>expect-warning-end\n"), 0);
	ASSERT_EQ(probe_write(PROBE_TASK, SMALL, 1), 0);

	ASSERT_EQ(write_text(PARAMETERS "blackbox", "\n"), 0);
	EXPECT_EQ(probe_write(PROBE_TASK, SMALL, 1), -ENOENT);
	box_audit(&audit, 1U << PROBE_TASK);
	EXPECT_EQ(audit.delivered, 4U);
}

FIXTURE(box){};

FIXTURE_SETUP(box)
{
	reload_profring("blackbox=probe:* blackbox_kb=256");
	probe_load();
	pin(0);
}

FIXTURE_TEARDOWN_PARENT(box)
{
	probe_load();
}

TEST_F_TIMEOUT(box, keeps_30000_events_in_a_mib_and_counts_the_rest_as_often_as_asked, TIMEOUT)
{
	ASSERT_EQ(probe_write(PROBE_IRQ, 100, 7), 0);
	ASSERT_EQ(probe_write(PROBE_TYPED, SMALL, 20000), 0);
	for (int round = 0; round < 4; round++) {
		box_audit(&audit, ALL_EVENTS);
		EXPECT_TRUE(audit_balances(&audit));
		EXPECT_GE(audit.delivered * 4, 30000U);
		EXPECT_EQ(audit.tallies[PROBE_IRQ][0].lost, 7U);
		ASSERT_EQ(probe_write(PROBE_TYPED, SMALL, round * 25), 0);
	}
}

TEST_F_TIMEOUT(box, goes_on_beside_a_session_and_across_a_reload, TIMEOUT)
{
	unsigned int nr_events;

	ASSERT_EQ(probe(PROBE_KINDS, &(struct probe_kinds){}), 0);
	ASSERT_EQ(box_open(&box), 0);
	nr_events = box.nr_events;
	probe_unload();
	probe_load();
	audit_start(&live, 1U << PROBE_TASK, PAGE, 0);
	ASSERT_EQ(probe_write(PROBE_TASK, PROFRING_MAX_PAYLOAD, 10), 0);
	audit_finish(&live);
	EXPECT_TRUE(audit_balances(&live));
	EXPECT_EQ(box_audit(&audit, ALL_EVENTS), 0U);
	EXPECT_TRUE(audit_balances(&audit));
	EXPECT_EQ(audit.delivered, 4U);
	ASSERT_EQ(box_open(&box), 0);
	EXPECT_EQ(box.nr_events, nr_events);
}

/* Each record's number must be its event's loss so far, however the copy and the writers race. */
TEST_F_TIMEOUT(box, is_whole_and_adds_up_while_a_flood_overwrites_it, TIMEOUT)
{
	int overwritten = 0;

	ASSERT_EQ(probe_with(PROBE_FLOOD, true), 0);
	while (overwritten < 10) {
		box_audit(&audit, ALL_EVENTS & ~(1U << PROBE_NMI));
		overwritten += audit.lost && audit.delivered;
	}
	ASSERT_EQ(probe_with(PROBE_FLOOD, false), 0);
	box_audit(&audit, ALL_EVENTS & ~(1U << PROBE_NMI));
	EXPECT_TRUE(audit_balances(&audit));
}

/*
 * The kernel flushes a process's TLB entries on each CPU where it has run, and waits for that CPU's
 * answer. So the process of each test must be born on CPU 0, which does not hang.
 */
static void __attribute__((constructor)) start_on_cpu_0(void)
{
	pin(0);
}

FIXTURE(hang){};

FIXTURE_VARIANT(hang)
{
	enum probe_hang_mode mode;
};

FIXTURE_VARIANT_ADD(hang, interrupts_on){ PROBE_IRQS_ON };
FIXTURE_VARIANT_ADD(hang, interrupts_off){ PROBE_IRQS_OFF };
FIXTURE_VARIANT_ADD(hang, in_a_record){ PROBE_IN_A_RECORD };

FIXTURE_SETUP(hang)
{
}

FIXTURE_TEARDOWN_PARENT(hang)
{
	probe(PROBE_HANG, &(struct probe_hang){});
}

static bool has_the_last_words(const struct audit *audit, enum probe_hang_mode mode)
{
	return audit->tallies[PROBE_TASK][1].delivered == PROBE_LAST_WORDS && !audit->lost &&
	       audit->tallies[PROBE_IRQ][1].delivered ==
		       (mode == PROBE_IN_A_RECORD ? PROBE_LAST_WORDS : 0);
}

TEST_F_TIMEOUT(hang, the_box_gives_every_whole_record, TIMEOUT)
{
	reload_profring("blackbox=probe:*");
	probe_load();
	ASSERT_EQ(probe(PROBE_HANG, &(struct probe_hang){ variant->mode, HANG_MS }), 0);
	box_audit(&audit, TASK_AND_IRQ);
	EXPECT_EQ(probe(PROBE_IS_HUNG, NULL), 1);
	EXPECT_TRUE(has_the_last_words(&audit, variant->mode));
	ASSERT_EQ(write_text(PARAMETERS "blackbox", "\n"), 0);
}

TEST_F_TIMEOUT(hang, a_snapshot_gives_every_whole_record_once, TIMEOUT)
{
	const __u64 milliseconds = 50;

	probe_load();
	audit_start(&audit, TASK_AND_IRQ | DENSE, 4 * PAGE, PROFRING_RING_OVERWRITE);
	ASSERT_EQ(probe(PROBE_HANG, &(struct probe_hang){ variant->mode, HANG_MS }), 0);
	for (int round = 0; round < 2; round++) {
		ASSERT_EQ(call(audit.reader.fd, PROFRING_IOC_HOLD, NULL), 0);
		audit_snapshot(&audit);
		EXPECT_TRUE(has_the_last_words(&audit, variant->mode));
	}
	EXPECT_EQ(call(audit.reader.fd, PROFRING_IOC_STOP_WITHIN, &milliseconds), -ETIMEDOUT);
	EXPECT_EQ(probe(PROBE_IS_HUNG, NULL), 1);

	ASSERT_EQ(probe(PROBE_HANG, &(struct probe_hang){}), 0);
	audit_finish(&audit);
	EXPECT_TRUE(audit_balances(&audit));
}

TEST_F_TIMEOUT(hang, closing_a_session_does_not_wait_for_ever, TIMEOUT)
{
	probe_load();
	audit_start(&audit, TASK_AND_IRQ | DENSE, PAGE, PROFRING_RING_OVERWRITE);
	ASSERT_EQ(probe(PROBE_HANG, &(struct probe_hang){ variant->mode, HANG_MS }), 0);
	EXPECT_EQ(call(audit.reader.fd, PROFRING_IOC_STOP_WITHIN, &(__u64){ 1 }), -ETIMEDOUT);
	reader_close(&audit.reader);
	EXPECT_EQ(probe(PROBE_IS_HUNG, NULL), 1);
}

TEST_HARNESS_MAIN
