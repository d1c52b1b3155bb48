/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A producer's writer on one CPU, while on another a second session comes and goes beside a first,
 * the first ends, and profring.ko unloads.  The producer may unload at any time between records.
 *
 * While both sessions run, the writer may fill a record in the first's ring, and have it copied to
 * the second's.  A direct tracepoint's probe may also go on being called until it has been unregistered.
 *
 * Checked: no writer touches a session or a profring.ko that is gone; no ring stays entered; and
 * the first session gets each record once for as long as it runs.  $REMOVE is as in ring.pml.
 */

#define LOAD_WITH_PREEMPTION_OFF 1 /* link */
#define GRACE_BEFORE_FREEING 2 /* link */
#define GRACE_BEFORE_UNLOADING 3 /* link */
#define LEAVE_THROUGH_THE_CURSOR 4 /* link */
#define TARGET_IN_ONE_STORE 5 /* link */
#define CLEAR_THE_PAIR 6 /* link */
#define COPY_ONLY_TO_THE_SECOND 7 /* link */
#define UNREGISTER_THE_PROBE 8 /* link */

byte removed;
#define has(step) (removed != step)

#define FIRST 1
#define SECOND 2
#define STAGED 3

/* In the producer, in its entry, and in the sessions. */
bool ops = true, pair, probed = true;
byte cursors = FIRST, target = FIRST;
bool listed[3], exists[3], entered[3];

bool loaded = true, inside, grace, stopping;
byte delivered;

inline write_to(session)
{
	d_step { assert(exists[session]); delivered = delivered + (session == FIRST) }
}

inline out_of_line()
{
	assert(loaded);
	entered[ring] = false;
	ring = target;
	if
	:: ring == STAGED ->
		if :: listed[FIRST] -> write_to(FIRST) :: else fi;
		if :: listed[SECOND] -> write_to(SECOND) :: else fi
	:: ring == FIRST || ring == SECOND -> write_to(ring)
	:: else
	fi;
	assert(loaded)
}

inline write_pair()
{
	d_step { assert(exists[FIRST]); ring = FIRST; entered[FIRST] = true }
	if
	:: out_of_line()
	:: write_to(FIRST);
		assert(loaded);
		if
		:: write_to(SECOND)
		:: !has(COPY_ONLY_TO_THE_SECOND) -> out_of_line()
		fi;
		entered[FIRST] = false
	fi
}

proctype writer()
{
	byte ring;

	do
	/* The code of the kernel's probes is in profring.ko, and runs even while the event is off. */
	:: d_step { probed && !ops -> inside = true };
		d_step { assert(loaded); inside = false; grace = false }
	:: ops ->
		ring = cursors;
		inside = true;
		ring = (has(LOAD_WITH_PREEMPTION_OFF) -> cursors : ring);
		d_step { assert(!ring || exists[ring]); entered[ring] = ring }
		if
		:: ring -> write_to(ring); entered[ring] = false
		:: !ring && pair -> write_pair()
		:: ops || (ring && has(LEAVE_THROUGH_THE_CURSOR)) -> out_of_line()
		:: !ops && !(ring && has(LEAVE_THROUGH_THE_CURSOR))
		fi;
		d_step {
			assert(!entered[FIRST] && !entered[SECOND]);
			assert(delivered == 1 || (stopping && !delivered));
			delivered = 0; ring = 0; inside = false; grace = false
		}
	:: break
	od
}

inline entry_update()
{
	pair = (listed[FIRST] && listed[SECOND]) || (pair && !has(CLEAR_THE_PAIR));
	target = (has(TARGET_IN_ONE_STORE) -> target : 0);
	target = listed[FIRST] * FIRST + listed[SECOND] * SECOND;
	cursors = (target == STAGED -> 0 : target);
	ops = target
}

inline wait_for_writers(step)
{
	grace = inside;
	!grace || !has(step)
}

inline end_session(session)
{
	listed[session] = false;
	entry_update();
	wait_for_writers(GRACE_BEFORE_FREEING);
	exists[session] = false
}

proctype control()
{
	exists[SECOND] = true;
	listed[SECOND] = true;
	entry_update();
	end_session(SECOND);
	stopping = true;
	if
	:: end_session(FIRST)
	/* A session that was closed during a hang, or the black box, goes with the module. */
	:: ops = false; cursors = 0
	fi;
	probed = !has(UNREGISTER_THE_PROBE);
	wait_for_writers(GRACE_BEFORE_UNLOADING);
	loaded = false
}

init
{
	atomic {
		c_code { now.removed = atoi(getenv("REMOVE")); };
		exists[FIRST] = true;
		listed[FIRST] = true;
		run writer();
		run control()
	}
}
