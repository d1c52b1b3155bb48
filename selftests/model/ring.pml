/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One CPU's ring: a task, an interrupt and an NMI that write, and a reader on another CPU.  Each
 * inline is the module's function of the same name, with one statement for each access to shared
 * memory.  A cmpxchg_local() loop that only retries is one step.  A record takes one slot, or is
 * oversized: it is lost even where the next would fit.
 *
 * Checked: the reader sees each record whole, once, and in time order; the shared head never goes
 * back, and nothing stays unpublished; a sample comes after the lost records of earlier losses;
 * unreported loss is flagged; and for each event, delivered + lost = produced.
 *
 * $REMOVE names one step of the protocol to leave out, from the list below, and "check" shows that
 * each is needed.  With -DOVERWRITE the ring is a flight recorder.
 */

/* The line of a step says which ring shows its absence. */
#define RELEASE_HEAD 1 /* stream */
#define ACQUIRE_HEAD 2 /* stream */
#define RELEASE_TAIL 3 /* stream */
#define ONLY_OUTERMOST_PUBLISHES 4 /* stream */
#define PUBLISH_BEFORE_LEAVING 5 /* stream */
#define RECHECK_HEAD 6 /* stream */
#define CMPXCHG_HEAD 7 /* stream */
#define TIME_AFTER_HEAD 8 /* stream */
#define LOSER_CLEARS_LIMIT 9 /* stream */
#define CMPXCHG_LIMIT 10 /* stream */
#define CMPXCHG_COUNT 11 /* stream */
#define CLOSE_BANK 12 /* stream */
#define YIELD_TO_BUSY_GAPS 13 /* stream */
#define RECHECK_PENDING 14 /* stream */
#define ONE_WRITER_MAKES_ROOM 15 /* overwrite */
#define STOP_AT_PUBLISHED 16 /* overwrite */
#define HONOUR_HOLD 17 /* overwrite */
#define HONOUR_GOAL 18 /* overwrite */
#define RELEASE_LAST 19 /* overwrite */
#define GOAL_BEFORE_HOLDS 20 /* overwrite */
#define INLINE_ONLY_OUTERMOST 21 /* stream */

byte removed;
#define has(step) (removed != step)

#define SIZE 2
#define BLOCK 2
#define KEEP (SIZE / 2)
#define TASK_RECORDS 2

#define TASK 0
#define IRQ 1
#define NMI 2
#define EVENTS 2
#define EVENT (level % EVENTS) /* the task and the NMI share one */

#define LIMIT_IN_FLUX 255 /* no record fits under it */
#define PAD 255 /* for a slot's lost */
#define max(a, b) ((a) > (b) -> (a) : (b))
#define min(a, b) ((a) < (b) -> (a) : (b))

/* The data pages.  A slot is dirty until a release has made it visible to other CPUs. */
typedef slot_t {
	byte end; /* the position after the record */
	byte event;
	byte lost; /* 0 in a sample */
	byte time
}
slot_t data[SIZE];
byte dirty;
#define bit_of(position) (1 << (position) % SIZE)
#define at(position) data[(position) % SIZE]

/* The head and tail pages.  In a flight recorder shared_tail is ring->oldest. */
byte shared_head, shared_tail;
bool lost_pending;

/* struct profring_cursor and struct profring_ring.  A gap is 1 + 2 * event + bank; 0 is NULL. */
byte head, limit, base, nest, tail;
byte gaps[2], gap_count[2 * EVENTS + 1], gap_next[2 * EVENTS + 1], gaps_busy;
bit bank;
byte overwritten[EVENTS], holds, released, goal, taken;
#define CLOSED (has(CLOSE_BANK) -> !bank : bank)
#define loss_pending() (gaps_busy || gaps[0] || gaps[1])

/* The CPU: the level that runs, the levels with preemption off, and a waiting IPI. */
byte running, inside, clock, finished;
bool ipi;

/* What only the checks look at. */
byte produced[EVENTS], accounted[EVENTS], losses, reported;

inline refresh_tail()
{
	known = tail;
	value = shared_tail;
	if
	:: value <= known || value > shared_head -> value = known
	:: else -> tail = value
	fi
}

inline writer_fits(to)
{
	if
	:: to <= tail + SIZE -> ok = true
	:: else -> refresh_tail(); ok = to <= value + SIZE
	fi
}

inline cmpxchg_head()
{
	d_step {
		ok = head == position || !has(CMPXCHG_HEAD);
		head = (ok -> position + 1 : head)
	}
}

inline writer_claim(spare)
{
	do
	:: time = clock;
	   position = head;
	   writer_fits(position + 1 + spare);
	   if
	   :: !ok -> break
	   :: else -> time = (has(TIME_AFTER_HEAD) -> clock : time)
	   fi;
	   cmpxchg_head();
	   if
	   :: ok -> break
	   :: else
	   fi
	od
}

inline store_record(whose, count)
{
	at(position).end = position + 1;
	at(position).event = whose;
	at(position).lost = count;
	at(position).time = time;
	dirty = dirty | bit_of(position)
}

inline raise_limit()
{
#ifdef OVERWRITE
	refresh_tail();
#endif
	known = head;
	limit = LIMIT_IN_FLUX;
	if
	:: loss_pending()
	:: else ->
		base = known / BLOCK;
		value = min((known / BLOCK + 1) * BLOCK, tail + SIZE);
#ifdef OVERWRITE
		value = min(value, (tail + KEEP >= known -> tail + KEEP : known + 1));
#endif
		limit = (limit == LIMIT_IN_FLUX || !has(CMPXCHG_LIMIT) -> value : limit)
	fi
}

inline loss_count()
{
	gaps_busy++;
	limit = (has(LOSER_CLEARS_LIMIT) -> 0 : limit);
	gap = 1 + 2 * EVENT + bank;
	if
	:: has(CMPXCHG_COUNT) -> d_step { value = gap_count[gap]; gap_count[gap]++ }
	:: else -> value = gap_count[gap]; gap_count[gap] = value + 1
	fi;
	if
	:: !value -> d_step { gap_next[gap] = gaps[bank]; gaps[bank] = gap }
	:: else
	fi;
	d_step { gaps_busy--; losses++ }
	if
	:: !lost_pending -> lost_pending = true
	:: else
	fi
}

inline write_gaps(spare)
{
	do
	:: gap = gaps[CLOSED];
	   if
	   :: gap ->
		writer_claim(spare);
		if
		:: !ok -> break
		:: else -> gaps[CLOSED] = gap_next[gap]
		fi;
		d_step {
			assert(gap_count[gap]);
			store_record((gap - 1) / 2, gap_count[gap]);
			reported = reported + gap_count[gap]
		}
		d_step { gap_count[gap] = 0; gap_next[gap] = 0 }
	   :: else ->
		if
		:: !gaps[bank] -> break
		:: else -> writer_fits(head + 1 + spare)
		fi;
		if
		:: !ok -> break
		:: else -> bank = !bank
		fi
	   fi
	od
}

inline loss_report(spare)
{
	if
	:: gaps_busy && has(YIELD_TO_BUSY_GAPS) -> ok = false
	:: else ->
		gaps_busy++;
		write_gaps(spare);
		gaps_busy--;
		ok = !loss_pending();
		if
		:: ok ->
			lost_pending = false;
			if
			:: loss_pending() && has(RECHECK_PENDING) -> lost_pending = true
			:: else
			fi
		:: else
		fi
	fi
}

/* Counts the record at @position for its event, in @sums. */
#define count_record(sums, position) \
	assert(at(position).end == position + 1 && !(dirty & bit_of(position))); \
	sums[at(position).event] = sums[at(position).event] + \
		(at(position).lost == PAD -> 0 : at(position).lost + !at(position).lost)

/* The goal is in @position.  Interrupts are off while it is set. */
inline advance()
{
	if
	:: goal && has(ONE_WRITER_MAKES_ROOM)
	:: else ->
		ok = (has(GOAL_BEFORE_HOLDS) -> false : released == holds);
		goal = max(position, 1);
		ok = (has(GOAL_BEFORE_HOLDS) -> released == holds : ok) || !has(HONOUR_HOLD);
		value = max(taken, shared_tail);
		do
		:: ok && value < position -> d_step { count_record(overwritten, value); value++ }
		:: else -> break
		od;
		shared_tail = value;
		d_step { goal = 0; ok = false; value = 0 }
	fi
}

inline overwrite_reclaim()
{
	if
	:: taken > shared_tail -> position = 0; advance()
	:: else
	fi
}

inline overwrite_make_room()
{
	overwrite_reclaim();
	position = head + 1;
	known = (has(STOP_AT_PUBLISHED) -> shared_head : head);
	if
	:: position > shared_tail + KEEP && known > shared_tail ->
		position = min(position - KEEP, known);
		advance()
	:: else
	fi;
	d_step { position = 0; known = 0 } /* fewer states */
}

/* Leaves the slot in @position, or counts a loss and clears @ok. */
inline writer_reserve()
{
	outermost = nest == 1;
#ifdef OVERWRITE
	overwrite_make_room();
#endif
	if
	:: loss_pending() -> loss_report(1)
	:: else -> ok = true
	fi;
	if
	:: ok && !oversized -> writer_claim(0)
	:: else -> ok = false
	fi;
	if
	:: !ok -> loss_count()
	:: else ->
		if
		:: outermost && (head >= limit || limit == LIMIT_IN_FLUX) -> raise_limit()
		:: else
		fi
	fi
}

inline store_release_head()
{
	atomic {
		assert(value >= shared_head);
		dirty = (has(RELEASE_HEAD) -> 0 : dirty);
		shared_head = value
	}
}

/* Publishes @value. */
inline cursor_publish()
{
	if
	:: has(PUBLISH_BEFORE_LEAVING) -> store_release_head(); nest = 0
	:: else -> nest = 0; store_release_head()
	fi
}

/* With profring_writer_publish(), less its wake-up. */
inline cursor_commit()
{
	cursor_publish();
	do
	:: value != head && has(RECHECK_HEAD) -> nest++; value = head; cursor_publish()
	:: else -> break
	od
}

inline cursor_leave()
{
	if
	:: nest != 1 && has(ONLY_OUTERMOST_PUBLISHES) -> nest--
	:: nest != 1 && !has(ONLY_OUTERMOST_PUBLISHES) -> value = head; store_release_head(); nest--
	:: else -> value = head; cursor_commit()
	fi
}

inline cursor_claim()
{
	position = head;
	time = clock;
	if
	:: oversized || position + 1 > limit || limit == LIMIT_IN_FLUX -> ok = false
	:: else -> cmpxchg_head()
	fi;
	assert(!ok || base == position / BLOCK)
}

inline store_sample()
{
	atomic { assert(reported >= earlier_losses); store_record(EVENT, 0) }
}

/* The inline path, and then the out-of-line one, which first leaves a ring that was entered. */
inline write_sample()
{
	d_step { produced[EVENT]++; earlier_losses = losses }
	if
	:: nest && has(INLINE_ONLY_OUTERMOST)
	:: else ->
		nest = 1;
		cursor_claim();
		if
		:: ok -> store_sample(); value = position + 1; cursor_commit()
		:: else -> cursor_leave()
		fi
	fi;
	if
	:: ok
	:: else ->
		nest++;
		writer_reserve();
		if
		:: ok -> store_sample()
		:: else
		fi;
		cursor_leave()
	fi
}

inline flush_here()
{
	nest++;
#ifdef OVERWRITE
	overwrite_reclaim();
#endif
	loss_report(0);
	cursor_leave();
	ipi = false
}

/* A level, which is one less than its _pid, runs only while none above it does. */
proctype writer(byte level; byte records) provided (running < _pid)
{
	byte interrupted, position, time, known, value, gap, earlier_losses;
	bool ok, outermost, flushing, oversized;

end:	do
	:: atomic {
		if
		:: records && (level != IRQ || !goal) -> records--
#ifndef OVERWRITE
		:: records && level == NMI -> records--; oversized = true
#endif
		:: level == IRQ && ipi && !goal -> flushing = true
		fi;
		interrupted = running;
		running = level;
		inside = inside | 1 << level;
		clock = clock + (level != TASK && !flushing)
	   }
	   if
	   :: flushing -> flush_here()
	   :: else -> write_sample()
	   fi;
	   atomic {
		finished = finished + !flushing;
		position = 0; time = 0; known = 0; value = 0; gap = 0; earlier_losses = 0;
		ok = false; outermost = false; flushing = false; oversized = false;
		inside = inside & ~(1 << level);
		assert(inside || (shared_head == head && (lost_pending || !loss_pending())));
		running = interrupted;
		interrupted = 0
	   }
	od
}

#define stopped() (finished == TASK_RECORDS + 2)

inline loss_flush()
{
	if
	:: lost_pending -> ipi = true; !ipi
	:: else
	fi
}

inline read_record()
{
	count_record(accounted, from);
	assert(at(from).time >= last_time);
	last_time = at(from).time;
	at(from).end = 0; at(from).event = 0; at(from).lost = 0; at(from).time = 0; /* fewer states */
	from++
}

/* One record, as a program reads it.  Without C or D, the CPU may do the loads out of place. */
inline drain()
{
	if
	:: !has(ACQUIRE_HEAD) ->
		to = at(from).end;
		from != shared_head -> assert(to == from + 1)
	:: else -> from != shared_head
	fi;
	shared_tail = (has(RELEASE_TAIL) -> shared_tail : from + 1);
	d_step { read_record() }
	shared_tail = from
}

/* A writer with a goal may be stuck, so the snapshot goes on either way. */
inline snapshot_take()
{
	loss_flush();
	stuck = (has(HONOUR_GOAL) -> goal : 0);
	from = max(max(shared_tail, taken), stuck);
	to = shared_head;
	if
	:: !stuck -> d_step {
		accounted[0] = accounted[0] + overwritten[0];
		accounted[1] = accounted[1] + overwritten[1]
	   }
	:: else
	fi;
	do
	:: from < to && !stuck -> d_step { read_record() }
	:: from < to && stuck -> d_step { count_record(accounted, from); at(from).lost = PAD; from++ }
	:: else -> break
	od;
	released = (has(RELEASE_LAST) -> released : holds);
	if
	:: !stuck -> taken = from; d_step { overwritten[0] = 0; overwritten[1] = 0 }
	:: else
	fi;
	d_step { released = holds; from = 0; to = 0; stuck = 0 }
}

proctype reader()
{
	byte from, to, last_time;

#ifdef OVERWRITE
	byte stuck;

	holds++;
	snapshot_take();
	stopped();
	do
	:: snapshot_take();
	   if
	   :: !lost_pending -> break
	   :: else
	   fi
	od;
#else
	bool flushed;

	do
	:: from != shared_head || (!has(ACQUIRE_HEAD) && !stopped()) -> drain()
	:: lost_pending && !stopped() && !flushed -> flushed = true; loss_flush()
	:: lost_pending && stopped() && from == shared_head -> loss_flush()
	:: !lost_pending && stopped() && from == shared_head -> break
	od;
#endif
	assert(accounted[0] == produced[0] && accounted[1] == produced[1])
}

init
{
	atomic {
		c_code { now.removed = atoi(getenv("REMOVE")); };
		run writer(TASK, TASK_RECORDS);
		run writer(IRQ, 1);
		run writer(NMI, 1);
		run reader()
	}
}
