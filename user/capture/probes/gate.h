/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Small BPF programs that keep a probe's records to one for each call. The kernel runs an event's
 * program before it gives a record to any counter, so they serve both back ends.
 *
 * An exit that a tail call leads to is also passed by calls of another function, and so only counts
 * in a frame that an entry has noted with the same return address. A loop back to the entry is
 * noted at its jump, and the entry that follows does not count.
 *
 * A call that longjmp() or an exception has left keeps its note, and a later call may have both its
 * frame and its return address. So each tail jump marks the note, and a function that starts in the
 * frame without that mark shows the call to be over. Readers pair tail calls too, and learn the
 * same from PROBE_NEW_CALL, which the recorder fills in from capture/probes/fetched.h.
 *
 * An exit that ends a chain of probed tail calls has several sites, unless readers pair it with the
 * entries. The note counts the chain's calls, and that many sites pass. The last site stands for all
 * the rest, and the recorder repeats its record as often as the gate has told it.
 *
 * In the kernel, the only second entry is that of a function's part, for gate-splits.c.
 *
 * A child of fork() returns from calls that only its parent has entered. So an entry leaves a second
 * note, for any process, which serves once in each where the function was called by name.
 */
#ifndef PROFRING_CAPTURE_PROBES_GATE_H
#define PROFRING_CAPTURE_PROBES_GATE_H

#include "capture/probes/fetched.h"
#include "capture/probes/placement.h"

/* An entry's program compares its call with each of placement.ended_in_caller. */
#define MAX_ENDED_IN_CALLER 1024

#define MAX_CHAIN 4

/* The most sites that one exit has for a chain of tail calls. The last stands for all later calls too. */
static inline u32 gate_most_sites(bool in_caller)
{
	return in_caller ? 2 : MAX_CHAIN;
}

/* Stands for a call of the function with that @entry, wherever its file is mapped. */
u64 gate_call_key(u64 entry, u64 return_address);

/* Whether the entry at @ip, with the stack pointer @frame, has found a call that was left there. */
bool gate_found_left_call(const struct fetched *fetched, u64 ip, u64 frame, u32 tid, u64 time);

/* How many more calls an exit's record with the PROBE_REPEATS @key ends. False if that is not known. */
bool gate_find_repeats(const struct fetched *fetched, u32 key, u32 tid, u64 time, u64 *repeats);

/*
 * Fills in a descriptor for each role, or -1. @fetched is NULL unless the entries have PROBE_NEW_CALL,
 * or the gate counts tail calls. Returns 0 or a negative errno.
 */
int gate_load(const struct placement *placement, struct fetched *fetched, int programs[NR_ROLES]);

#endif
