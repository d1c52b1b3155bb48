// SPDX-License-Identifier: GPL-2.0
/*
 * Time from the cycle counter.  An anchor pairs one reading of the counter with one of
 * CLOCK_MONOTONIC, and serves one CPU for a moment.  The first writer to find it expired reads the
 * real clock and sets the next, so no timer is needed and an error cannot build up.
 */
#include <linux/delay.h>
#include <linux/math64.h>
#include <linux/moduleparam.h>
#include <linux/ktime.h>
#include <linux/smp.h>

#include "clock.h"
#include "compat.h"
#include "ring.h"

#define PAIRING_NS 500 /* how long an anchor's two readings may take */
#define MEASURE_NS (4 * NSEC_PER_MSEC) /* the least time over which the rate is measured */
#define AGREEMENT_SHIFT 10 /* two rates agree within one part in 2^this */
#define CALIBRATION_TRIES 8

/* For anchor->cycles: so far from any reading that every writer finds the anchor expired. */
#define NO_ANCHOR BIT_ULL(63)
#define ANCHOR_IN_FLUX (NO_ANCHOR + 1)
/* Even before the rate is known, it must be large enough for NO_ANCHOR to overflow. */
#define LEAST_RATE 256ULL

static bool cycle_clock = true;
module_param(cycle_clock, bool, 0644);
MODULE_PARM_DESC(cycle_clock, "take times from the cycle counter where it is steady");

/* The rate found at load time, with which every ring starts; 0 if none was. */
static u64 first_rate;

static bool cycles_usable(void)
{
	return READ_ONCE(cycle_clock) && profring_cycles_steady();
}

static void measure_rate(struct profring_clock *clock, struct profring_anchor *anchor, u64 cycles,
			 u64 ns)
{
	u64 elapsed = ns - clock->since_ns;

	if (elapsed < MEASURE_NS)
		return;
	if (clock->since_ns && elapsed <= U32_MAX && cycles != clock->since_cycles) {
		u64 rate = div64_u64(elapsed << 32, cycles - clock->since_cycles)
			   << (PROFRING_RATE_SHIFT - 32);

		clock->steady = abs((s64)(rate - anchor->rate)) < rate >> AGREEMENT_SHIFT;
		anchor->rate = max(rate, LEAST_RATE);
	}
	clock->since_cycles = cycles;
	clock->since_ns = ns;
}

/*
 * Returns @ns, or the floor if that is later.  The clock itself can step back a little between an
 * NMI and its neighbours, above all with an HPET, and an anchor can run a little fast.
 */
static u64 raise_floor(struct profring_clock *clock, u64 ns)
{
	u64 floor;

	do {
		floor = READ_ONCE(clock->floor);
	} while (ns > floor && cmpxchg_local(&clock->floor, floor, ns) != floor);
	return max(ns, floor);
}

/* Returns the time, and anchors the counter to it if the two could be read close together. */
static noinline u64 renew_anchor(struct profring_clock *clock, struct profring_anchor *anchor)
{
	u64 before, ns, took;

	WRITE_ONCE(anchor->cycles, ANCHOR_IN_FLUX);
	barrier();
	before = get_cycles();
	ns = ktime_get_mono_fast_ns();
	took = get_cycles() - before;
	if (ns < READ_ONCE(clock->floor) ||
	    mul_u64_u64_shr(took, anchor->rate, PROFRING_RATE_SHIFT) > PAIRING_NS)
		return ns;

	measure_rate(clock, anchor, before + took / 2, ns);
	if (clock->steady) {
		anchor->ns = ns;
		/* Fails if an interrupting writer has taken a time, which may be the later one. */
		cmpxchg_local(&anchor->cycles, ANCHOR_IN_FLUX, before + took / 2);
	}
	return ns;
}

/* The time for a writer that found no anchor, or an expired one. */
u64 profring_clock_read(struct profring_cursor *cursor)
{
	struct profring_clock *clock = &profring_ring_of(cursor)->clock;
	struct profring_anchor *anchor = &cursor->anchor;
	u64 cycles = READ_ONCE(anchor->cycles);

	if (cycles != NO_ANCHOR) {
		if (cycles != ANCHOR_IN_FLUX)
			raise_floor(clock, anchor->ns + PROFRING_ANCHOR_NS);
		WRITE_ONCE(anchor->cycles, NO_ANCHOR);
	}
	if (cursor->nest == 1 && cycles_usable())
		return raise_floor(clock, renew_anchor(clock, anchor));
	return raise_floor(clock, ktime_get_mono_fast_ns());
}

void profring_clock_init(struct profring_clock *clock, struct profring_anchor *anchor)
{
	anchor->cycles = NO_ANCHOR;
	anchor->rate = max(first_rate, LEAST_RATE);
	clock->steady = first_rate != 0;
}

struct calibration {
	struct profring_anchor anchor;
	struct profring_clock clock;
};

static void take_reading(void *data)
{
	struct calibration *calibration = data;

	renew_anchor(&calibration->clock, &calibration->anchor);
}

/* Spares a new ring the milliseconds that it would take to measure the rate for itself. */
void profring_clock_calibrate(void)
{
	/*
	 * Each reading is of one CPU's counter.  Before Linux 5.11, migrate_disable() forbids
	 * sleep.
	 */
	int cpu = raw_smp_processor_id();
	struct calibration result = {};

	for (int i = 0; i < CALIBRATION_TRIES && !result.clock.steady && cycles_usable(); i++) {
		fsleep(MEASURE_NS / NSEC_PER_USEC);
		smp_call_function_single(cpu, take_reading, &result, true);
	}
	if (result.clock.steady)
		first_rate = result.anchor.rate;
}
