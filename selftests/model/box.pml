/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One CPU's black box, read from another CPU at any moment, by a tool or by the fault that keeps an
 * incident.  The reader waits for nothing, so each
 * state in which a writer hangs for good is among those searched.  A task writes, and an interrupt
 * may come in the middle of its record.  ring.pml has the reserving and publishing.
 *
 * Checked: no record is torn or stale; each event's records go on from its count of overwritten
 * ones with no number missing; and a record that was whole before the read began is delivered or
 * counted, even behind an unfinished one.  $REMOVE is as in ring.pml.
 */

#define OLDEST_AFTER_COPY 1 /* box */
#define COUNT_BEFORE_OLDEST 2 /* box */
#define SKIP_COUNTED 3 /* box */
#define TWO_SLOTS 4 /* box */
#define RECHECK_COUNT 5 /* box */
#define LIST_WHOLE 6 /* box */
#define ODD_RUNS 7 /* box */

byte removed;
#define has(step) (removed != step)

#define SIZE 2
#define TASK 0
#define IRQ 1
#define EVENTS 2 /* one for each level */
#define TORN 255

typedef slot_t {
	byte end;
	byte event;
	byte number
}
slot_t data[SIZE];
#define at(position) data[(position) % SIZE]

byte head, published, oldest, nest, whole_start, whole_end, running;
bool masked;
byte overwritten[EVENTS], last_end[2 * EVENTS];
#define last(event, count) last_end[2 * (event) + (has(TWO_SLOTS) -> (count) % 2 : 0)]

/* What only the checks look at. */
byte finished[EVENTS];

inline count_run(records)
{
	position = position + records;
	last(whose, overwritten[whose] + records) = position;
	overwritten[whose] = overwritten[whose] + records
}

/* Passes one record, or a run of two of one event, which is counted in odd numbers. */
inline make_room()
{
	whose = at(oldest).event;
	position = oldest;
	oldest = (has(COUNT_BEFORE_OLDEST) -> oldest : position + 1);
	if
	:: count_run(1)
	:: position + 2 <= published && at(position + 1).event == whose ->
		if
		:: has(ODD_RUNS) -> count_run(1); count_run(1)
		:: else -> count_run(2)
		fi
	fi;
	oldest = position
}

/* Interrupts are off until the room is claimed. */
proctype writer(byte level; byte records) provided (running < _pid)
{
	byte position, whose;

end:	do
	:: atomic { records && !masked -> records--; running = level; masked = true; nest++ }
	   if
	   :: head - oldest == SIZE -> make_room()
	   :: else
	   fi;
	   d_step { position = head; head++; masked = false }
	   at(position).number = TORN;
	   d_step { at(position).end = position + 1; at(position).event = level }
	   at(position).number = finished[level];
	   if
	   :: nest == 1 -> d_step { published = head; nest--; finished[level]++; running = TASK }
	   :: else ->
		whole_start = (whole_end == position -> whole_start : position);
		whole_end = (has(LIST_WHOLE) -> position + 1 : 0);
		d_step { nest--; finished[level]++; running = TASK }
	   fi;
	   d_step { position = 0; whose = 0 } /* fewer states */
	od
}

inline read_loss(event)
{
	do
	:: count[event] = overwritten[event];
	   counted[event] = last(event, count[event]);
	   if
	   :: count[event] == overwritten[event] || !has(RECHECK_COUNT) -> break
	   :: else
	   fi
	od
}

#define copied(position) copy[(position) % SIZE]

/* Leaves in count[] each event's loss plus what was delivered. */
inline decode()
{
	do
	:: from >= to && from >= span_end -> break
	:: from >= to && from < span_end && from < span_start -> from = span_start
	:: else ->
		assert(copied(from).end == from + 1 && copied(from).number != TORN);
		i = copied(from).event;
		if
		:: from < counted[i] && has(SKIP_COUNTED)
		:: else -> assert(copied(from).number == count[i]); count[i]++
		fi;
		from++
	od
}

proctype reader()
{
	byte from, to, span_start, span_end, i, count[EVENTS], counted[EVENTS], before[EVENTS];
	slot_t copy[SIZE];

	d_step { before[TASK] = finished[TASK]; before[IRQ] = finished[IRQ] }
	span_end = whole_end;
	span_start = whole_start;
	to = published;
	from = (has(OLDEST_AFTER_COPY) -> 0 : oldest);
	do
	:: i < SIZE -> d_step {
		copy[i].end = data[i].end; copy[i].event = data[i].event;
		copy[i].number = data[i].number; i++
	   }
	:: else -> break
	od;
	from = (has(OLDEST_AFTER_COPY) -> oldest : from);
	read_loss(TASK);
	read_loss(IRQ);
	atomic {
		decode();
		assert(count[TASK] >= before[TASK] && count[IRQ] >= before[IRQ])
	}
}

init
{
	atomic {
		c_code { now.removed = atoi(getenv("REMOVE")); };
		run writer(TASK, 3);
		run writer(IRQ, 1);
		run reader()
	}
}
