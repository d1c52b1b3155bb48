// SPDX-License-Identifier: GPL-2.0
/* Writers in every context on two CPUs at once, while everything around them changes. */
/* time limit: 1500 */
#include <kselftest_harness.h>
#include <sched.h>

#include "lib/box.h"

#define RING (256 * KIB)
#define TIMEOUT 1500 /* for a KASAN kernel on a busy host */

#ifdef __x86_64__
#define HAS_NMI true
#else
#define HAS_NMI false
#endif

/* On PREEMPT_RT a softirq runs in a thread, and so never inside a task's record. */
static bool softirqs_nest(void)
{
	return access("/sys/kernel/realtime", F_OK);
}

/* How many records the flood can have open beneath one of @context. */
static int deepest(int context)
{
	return context - (context && !softirqs_nest());
}

FIXTURE(flood)
{
	struct audit audit;
};

FIXTURE_SETUP(flood)
{
	probe_load();
	ASSERT_EQ(probe_with(PROBE_FLOOD, true), 0);
}

FIXTURE_TEARDOWN_PARENT(flood)
{
	set_online(1, true);
	probe_load();
}

static void drain_until_delivered(struct audit *audit, enum probe_event event, int cpu)
{
	__u64 before = audit->tallies[event][cpu].delivered;

	while (audit->tallies[event][cpu].delivered == before)
		audit_drain(audit);
}

TEST_F_TIMEOUT(flood, ten_million_records_meet_a_slow_and_stalling_reader, TIMEOUT)
{
	struct audit *audit = &self->audit;

	audit_start(audit, ALL_EVENTS | DENSE, 4 * RING, 0);
	for (int round = 0; audit->delivered + audit->lost < 10000000 || audit->delivered < 1000000;
	     round++) {
		audit_drain_for(audit, 100 * MSEC);
		usleep(round % 16 ? 2000 : 300000);
	}
	audit_finish(audit);
	TH_LOG("%llu delivered, %llu lost", audit->delivered, audit->lost);
	EXPECT_TRUE(audit_balances(audit));
	EXPECT_GT(audit->lost, 0U);
	for (int context = PROBE_TASK; context < PROBE_NMI + HAS_NMI; context++) {
		TH_LOG("context %d: %llu records inside %d others", context,
		       audit->at_depth[context][deepest(context)], deepest(context));
		EXPECT_GT(audit->at_depth[context][deepest(context)], 0U);
		EXPECT_GT(audit->in_context[PROBE_SHARED][context], 0U);
		EXPECT_EQ(audit->in_context[context][context],
			  audit->tallies[context][0].delivered +
				  audit->tallies[context][1].delivered);
		for (int cpu = 0; cpu < PROBE_CPUS; cpu++)
			EXPECT_GT(audit->tallies[context][cpu].delivered, 0U);
	}
}

TEST_F_TIMEOUT(flood, nmis_nest_at_every_depth_in_a_ring_that_is_always_full, TIMEOUT)
{
	struct audit *audit = &self->audit;
	const __u64 *nmis = audit->at_depth[PROBE_NMI];

	if (!HAS_NMI)
		SKIP(return, "this architecture has no NMIs");
	audit_start(audit, ALL_EVENTS, 4 * PAGE, 0);
	do
		audit_drain_for(audit, 2000 * MSEC);
	while (!nmis[0] || !nmis[1] || !nmis[2] || !nmis[deepest(PROBE_NMI)]);
	audit_finish(audit);
	TH_LOG("NMIs at depths 0 to 3: %llu %llu %llu %llu", nmis[0], nmis[1], nmis[2], nmis[3]);
	EXPECT_TRUE(audit_balances(audit));
	EXPECT_GT(audit->tallies[PROBE_NMI][0].lost + audit->tallies[PROBE_NMI][1].lost, 0U);
}

TEST_F_TIMEOUT(flood, call_chains_and_filters_nest_too, TIMEOUT)
{
	struct audit *audit = &self->audit;
	const int last = HAS_NMI ? PROBE_NMI : PROBE_IRQ;

	audit_start(audit, ALL_EVENTS | WITH_OPTIONS, RING, 0);
	do
		audit_drain_for(audit, 1500 * MSEC);
	while (!audit->at_depth[last][deepest(last)] ||
	       !audit->at_depth[PROBE_SHARED][deepest(last)]);
	audit_finish(audit);
	EXPECT_TRUE(audit_balances(audit));
}

/* The kernel must not warn, as its frame-pointer unwinder does when it is led astray. */
TEST_F_TIMEOUT(flood, call_chains_are_taken_in_the_middle_of_context_switches, TIMEOUT)
{
	struct audit *audit = &self->audit;
	pid_t switchers[4];

	audit_start(audit, ALL_EVENTS | WITH_OPTIONS, RING, 0);
	for (size_t i = 0; i < ARRAY_SIZE(switchers); i++) {
		switchers[i] = fork();
		ASSERT_GE(switchers[i], 0);
		while (!switchers[i])
			sched_yield();
	}
	audit_drain_for(audit, 2000 * MSEC);
	for (size_t i = 0; i < ARRAY_SIZE(switchers); i++) {
		kill(switchers[i], SIGKILL);
		waitpid(switchers[i], NULL, 0);
	}
	audit_finish(audit);
	EXPECT_TRUE(audit_balances(audit));
}

TEST_F_TIMEOUT(flood, a_killed_reader_frees_its_events, TIMEOUT)
{
	for (int round = 0; round < 5; round++) {
		int started[2];
		pid_t child;
		char byte;

		ASSERT_EQ(pipe(started), 0);
		child = fork();
		if (!child) {
			audit_start(&self->audit, ALL_EVENTS, RING, 0);
			close(started[1]);
			for (;;)
				audit_drain(&self->audit);
		}
		close(started[1]);
		ASSERT_EQ(read(started[0], &byte, 1), 0);
		usleep(round * 10000);
		kill(child, SIGKILL);
		ASSERT_EQ(waitpid(child, &started[1], 0), child);
		ASSERT_EQ(WTERMSIG(started[1]), SIGKILL);

		audit_start(&self->audit, ALL_EVENTS, RING, 0);
		drain_until_delivered(&self->audit, PROBE_TASK, round % 2);
		audit_finish(&self->audit);
		ASSERT_TRUE(audit_balances(&self->audit));
	}
}

TEST_F_TIMEOUT(flood, sessions_open_and_close_beside_one_that_stays, TIMEOUT)
{
	const unsigned int staying = 1U << PROBE_TASK | 1U << PROBE_NMI;
	struct audit second, third;

	audit_start(&self->audit, staying, RING, 0);
	for (int round = 0; round < 20; round++) {
		audit_start(&second, ALL_EVENTS & ~staying & ~(1U << PROBE_IRQ), PAGE << round % 6,
			    0);
		audit_start(&third, 1U << PROBE_IRQ, PAGE, PROFRING_RING_OVERWRITE);
		drain_until_delivered(&second, PROBE_TYPED, round % 2);
		audit_drain(&self->audit);
		audit_finish(&second);
		ASSERT_TRUE(audit_balances(&second));
		if (round % 2) {
			reader_close(&third.reader);
		} else {
			audit_finish(&third);
			ASSERT_TRUE(audit_balances(&third));
		}
	}
	audit_finish(&self->audit);
	EXPECT_TRUE(audit_balances(&self->audit));
}

/* The one that stays goes between the inline path and the stage, and must miss no number. */
TEST_F_TIMEOUT(flood, sessions_and_the_box_come_and_go_on_the_same_events, TIMEOUT)
{
	const struct profring_test any = { .size = 1,
					   .on_true = PROFRING_FILTER_ACCEPT,
					   .on_false = PROFRING_FILTER_ACCEPT };
	struct audit other;

	audit_start(&self->audit, ALL_EVENTS | DENSE, RING, 0);
	for (int round = 0; round < 12; round++) {
		ASSERT_EQ(write_text(PARAMETERS "blackbox", round % 3 == 1 ? "probe:*" : "\n"), 0);
		audit_start(&other, ALL_EVENTS | JOINING | (round % 2 ? DENSE : 0), 4 * PAGE, 0);
		drain_until_delivered(&other, PROBE_TYPED, round % 2);
		ASSERT_EQ(set_event(self->audit.reader.fd, PROBE_TYPED, PROFRING_SET_FILTER, &any,
				    round % 4 == 2),
			  0);
		audit_drain(&self->audit);
		audit_finish(&other);
		drain_until_delivered(&self->audit, PROBE_TYPED, round % 2);
	}
	audit_finish(&self->audit);
	EXPECT_TRUE(audit_balances(&self->audit));
}

TEST_F_TIMEOUT(flood, events_are_turned_off_and_on_while_written, TIMEOUT)
{
	audit_start(&self->audit, ALL_EVENTS | DENSE, RING, 0);
	for (int round = 0; round < 20 * PROBE_EVENTS; round++) {
		__u32 turn = round / PROBE_EVENTS % 2 ? PROFRING_SET_ON : PROFRING_SET_OFF;

		ASSERT_EQ(set_event(self->audit.reader.fd, round % PROBE_EVENTS, turn, NULL, 0), 0);
		if (turn == PROFRING_SET_ON && round % PROBE_EVENTS == PROBE_TYPED)
			drain_until_delivered(&self->audit, PROBE_TYPED, round / 12 % 2);
	}
	audit_finish(&self->audit);
	EXPECT_TRUE(audit_balances(&self->audit));
}

TEST_F_TIMEOUT(flood, a_cpu_goes_and_comes_back, TIMEOUT)
{
	set_online(1, false);
	audit_start(&self->audit, ALL_EVENTS, RING, 0);
	for (int round = 0; round < 3; round++) {
		set_online(1, true);
		drain_until_delivered(&self->audit, PROBE_TASK, 1);
		while (!self->audit.reader.rings[1].head->lost_pending)
			usleep(1000);
		set_online(1, false);
		/* The loss of a CPU that is gone can still be had. */
		while (self->audit.reader.rings[1].head->lost_pending)
			audit_drain_for(&self->audit, MSEC);
		audit_drain(&self->audit);
	}
	audit_finish(&self->audit);
	EXPECT_TRUE(audit_balances(&self->audit));
}

TEST_F_TIMEOUT(flood, events_are_unregistered_and_registered_while_written, TIMEOUT)
{
	audit_start(&self->audit, ALL_EVENTS | DENSE, RING, 0);
	for (int round = 0; round < 10; round++) {
		ASSERT_EQ(probe_with(PROBE_REGISTER, false), 0);
		audit_drain(&self->audit);
		ASSERT_EQ(probe_with(PROBE_REGISTER, true), 0);
		drain_until_delivered(&self->audit, PROBE_TYPED, round % 2);
	}
	audit_finish(&self->audit);
	EXPECT_TRUE(audit_balances(&self->audit));
}

/* Its totals go with it, but the audit still finds any number that is not accounted for. */
TEST_F_TIMEOUT(flood, a_producer_is_unloaded_mid_write, TIMEOUT)
{
	for (int round = 0; round < 3; round++) {
		audit_start(&self->audit, ALL_EVENTS, RING, 0);
		drain_until_delivered(&self->audit, PROBE_TASK, round % 2);
		probe_unload();
		EXPECT_EQ(unload_module("profring"), -EWOULDBLOCK);
		audit_finish(&self->audit);
		probe_load();
		ASSERT_EQ(probe_with(PROBE_FLOOD, true), 0);
	}
}

TEST_F_TIMEOUT(flood, snapshots_add_up_while_writers_go_on, TIMEOUT)
{
	struct audit *audit = &self->audit;

	audit_start(audit, ALL_EVENTS | DENSE, 8 * PAGE, PROFRING_RING_OVERWRITE);
	for (int round = 0; round < 100 || !audit->lost; round++) {
		usleep(round % 10 * 2000);
		if (round % 3 == 0)
			probe(PROBE_TRIGGER, NULL);
		ASSERT_EQ(call(audit->reader.fd, PROFRING_IOC_HOLD, NULL), 0);
		audit_snapshot(audit);
	}
	audit_finish(audit);
	EXPECT_TRUE(audit_balances(audit));
	EXPECT_GT(audit->delivered, 0U);
}

TEST_F_TIMEOUT(flood, nonsense_in_a_tail_harms_only_its_session, TIMEOUT)
{
	struct audit wild;

	audit_start(&self->audit, 1U << PROBE_TASK, RING, 0);
	audit_start(&wild, ALL_EVENTS & ~(1U << PROBE_TASK), 4 * PAGE, 0);
	srandom(1);
	for (__u64 end = now() + 1500 * MSEC; now() < end;) {
		for (int cpu = 0; cpu < PROBE_CPUS; cpu++) {
			struct ring *ring = &wild.reader.rings[cpu];
			__u64 head = ring->head->head;
			__u64 tails[] = { 0,
					  ~0ULL,
					  (__u64)random() << 33,
					  head + 1,
					  head - 3,
					  head + random() % RING,
					  head - random() % RING };

			ring->tail->tail = tails[random() % ARRAY_SIZE(tails)];
			ASSERT_GE(head, ring->position);
			ring->position = head;
		}
		ASSERT_GE(call(wild.reader.fd, PROFRING_IOC_FLUSH, NULL), 0);
		audit_drain(&self->audit);
	}
	reader_close(&wild.reader);
	audit_finish(&self->audit);
	EXPECT_TRUE(audit_balances(&self->audit));
}

FIXTURE(modules){};

FIXTURE_SETUP(modules)
{
	probe_load();
	probe_unload();
}

FIXTURE_TEARDOWN(modules)
{
}

TEST_F_TIMEOUT(modules, load_and_unload_in_a_loop, TIMEOUT)
{
	for (int round = 0; round < 8; round++) {
		struct audit audit;

		ASSERT_EQ(unload_module("profring"), 0);
		ASSERT_NE(access(PROFRING_DEVICE, F_OK), 0);
		ASSERT_EQ(load_module("profring"), 0);
		probe_load();
		audit_start(&audit, ALL_EVENTS, PAGE, 0);
		ASSERT_EQ(probe_write(PROBE_TASK, 100, 200), -ENOSPC);
		audit_finish(&audit);
		ASSERT_TRUE(audit_balances(&audit));
		probe_unload();
	}
}

/* The box has the events on at every moment at which profring.ko goes. */
TEST_F_TIMEOUT(modules, either_one_goes_during_a_flood, TIMEOUT)
{
	struct audit audit;

	for (int round = 0; round < 6; round++) {
		if (round % 3 == 0) {
			ASSERT_EQ(load_module("profring_unlinked"), 0);
			ASSERT_EQ(probe_with(PROBE_FLOOD, true), 0);
		}
		reload_profring("blackbox=probe:*");
		audit_start(&audit, ALL_EVENTS | JOINING | DENSE, RING, 0);
		drain_until_delivered(&audit, PROBE_TASK, round % 2);
		if (round % 3 == 2)
			ASSERT_EQ(unload_module("profring_unlinked"), 0);
		audit_finish(&audit);
	}
}

TEST_HARNESS_MAIN
