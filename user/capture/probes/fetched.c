// SPDX-License-Identifier: GPL-2.0
/* Reading BPF's ring, and keeping each thread's values in time order. */
#include "capture/probes/fetched.h"

#include <sys/epoll.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/parse.h"
#include "base/search.h"
#include "base/table.h"
#include "capture/options/system.h"
#include "capture/probes/bpf.h"

#define MIN_RING_SIZE (4U << 20)
#define MAX_RING_SIZE (1U << 30)
/* The values may take this many times the ring's size. Only --overwrite with the module nears that. */
#define MAX_RINGS_KEPT 4
/* The longest that a thread is taken to wait between its program and its sample, as for a page. */
#define MAX_STALL (10 * NSEC_PER_SEC)
/* Each byte is moved once or twice, as the values must double before any are freed. */
#define MIN_GROWTH (256 << 10)

struct kept_value {
	u64 time;
	/* In the history's text. */
	size_t start;
	u32 len;
	enum fetch_outcome outcome;
};

struct history_key {
	u32 thread, key;
};

/* The values that one thread has had at one place. */
struct history {
	struct history_key key;
	VEC(struct kept_value) values;
	struct buffer text;
};

struct histories {
	TABLE(struct history) all;
};

/* Between these times, some pieces have found no room. */
struct overflow {
	u64 first, last;
};

struct fetched {
	struct fetched_maps maps;
	int epoll;
	u32 nr_keys, nr_cpus;

	size_t page_size, size;
	/* The page of @producer is followed by the data, which is mapped twice. */
	u64 *consumer;
	const u64 *producer;
	/* All records before @scanned have been taken, but for those at the positions in @busy. */
	u64 scanned;
	VEC(u64) busy;
	u64 *overflowed_at;

	struct histories histories;
	VEC(struct overflow) overflows;
	/* The bytes of @histories, and how many they may reach before some are freed. */
	size_t kept, next_forgetting;
	/* Older samples may have no values. */
	u64 horizon;
};

static void *map(int fd, size_t size, int protection, off_t offset)
{
	void *memory = mmap(NULL, size, protection, MAP_SHARED, fd, offset);

	return memory == MAP_FAILED ? NULL : memory;
}

static size_t producer_size(const struct fetched *fetched)
{
	return fetched->page_size + 2 * fetched->size;
}

static int open_maps(struct fetched *fetched)
{
	struct fetched_maps *maps = &fetched->maps;
	/* The ring polls as readable with any record in it, so only its wakeups are waited for. */
	struct epoll_event wakeups = { .events = EPOLLIN | EPOLLET };

	maps->watermark = fetched->size / 4;
	maps->ring = bpf_new_map(BPF_MAP_TYPE_RINGBUF, 0, 0, fetched->size, 0);
	if (maps->ring < 0)
		return maps->ring;
	maps->overflows = bpf_new_map(BPF_MAP_TYPE_ARRAY, sizeof(u32), sizeof(u64),
				      fetched->nr_cpus, BPF_F_MMAPABLE);
	if (maps->overflows < 0)
		return maps->overflows;
	fetched->epoll = epoll_create1(EPOLL_CLOEXEC);
	if (fetched->epoll < 0 || epoll_ctl(fetched->epoll, EPOLL_CTL_ADD, maps->ring, &wakeups))
		return -errno;
	fetched->consumer = map(maps->ring, fetched->page_size, PROT_READ | PROT_WRITE, 0);
	fetched->producer =
		map(maps->ring, producer_size(fetched), PROT_READ, (off_t)fetched->page_size);
	fetched->overflowed_at =
		map(maps->overflows, fetched->nr_cpus * sizeof(u64), PROT_READ | PROT_WRITE, 0);
	return fetched->consumer && fetched->producer && fetched->overflowed_at ? 0 : -ENOMEM;
}

int fetched_open(struct fetched **opened, u64 cpu_size)
{
	struct fetched *fetched = xcalloc(1, sizeof(*fetched));
	struct cpu_mask possible = {};
	struct error err;
	int ret = system_cpus("possible", &possible, &err);

	*fetched = (struct fetched){ .maps = { .ring = -1, .overflows = -1 },
				     .epoll = -1,
				     .page_size = sysconf(_SC_PAGESIZE),
				     .size = MIN_RING_SIZE };
	for (u32 cpu = 0; cpu < MAX_CPUS; cpu++)
		fetched->nr_cpus = cpu_mask_has(&possible, cpu) ? cpu + 1 : fetched->nr_cpus;
	while (fetched->size < min(cpu_size * sysconf(_SC_NPROCESSORS_ONLN), MAX_RING_SIZE))
		fetched->size *= 2;
	ret = ret ?: open_maps(fetched);
	if (ret)
		fetched_close(fetched);
	else
		*opened = fetched;
	return ret;
}

static void history_free(struct history *history)
{
	vec_free(&history->values);
	vec_free(&history->text);
}

void fetched_close(struct fetched *fetched)
{
	if (!fetched)
		return;
	int fds[] = { fetched->maps.ring, fetched->maps.overflows, fetched->epoll };

	for (size_t i = 0; i < ARRAY_SIZE(fds); i++) {
		if (fds[i] >= 0)
			close(fds[i]);
	}
	if (fetched->consumer)
		munmap(fetched->consumer, fetched->page_size);
	if (fetched->producer)
		munmap((void *)fetched->producer, producer_size(fetched));
	if (fetched->overflowed_at)
		munmap(fetched->overflowed_at, fetched->nr_cpus * sizeof(u64));
	table_for_each(history, &fetched->histories.all)
		history_free(history);
	table_free(&fetched->histories.all);
	vec_free(&fetched->overflows);
	vec_free(&fetched->busy);
	free(fetched);
}

const struct fetched_maps *fetched_maps(const struct fetched *fetched)
{
	return &fetched->maps;
}

u32 fetched_new_key(struct fetched *fetched)
{
	return ++fetched->nr_keys;
}

int fetched_fd(const struct fetched *fetched)
{
	return fetched->epoll;
}

static size_t history_size(const struct history *history)
{
	return history->values.len ? sizeof(*history) + history->text.len +
					     history->values.len * sizeof(struct kept_value) :
				     0;
}

static void take_piece(struct fetched *fetched, const struct piece *piece, u32 text_size)
{
	struct history_key key = { piece->thread, piece->key };
	struct history *history = table_add(&fetched->histories.all, &key);
	u32 len = text_size ? text_size - 1 : 0;
	size_t before = history_size(history);
	struct kept_value *value;

	if (!piece->index)
		vec_push(&history->values, { piece->time, history->text.len, 0, FETCH_UNREADABLE });
	value = history->values.len ? vec_last(&history->values) : NULL;
	if (value && value->time == piece->time && !piece->error) {
		buffer_add(&history->text, piece->text, len);
		value->len += len;
		value->outcome = len && !piece->unused ? FETCH_CUT : FETCH_WHOLE;
	}
	fetched->kept += history_size(history) - before;
}

/* Takes the record at @position unless its writer is still at it. Returns its header's first word. */
static u32 take_record(struct fetched *fetched, u64 position)
{
	const u8 *record =
		(const u8 *)fetched->producer + fetched->page_size + position % fetched->size;
	u32 header = __atomic_load_n((const u32 *)record, __ATOMIC_ACQUIRE);

	if (!(header & BPF_RINGBUF_BUSY_BIT))
		take_piece(fetched, (const struct piece *)(record + BPF_RINGBUF_HDR_SZ),
			   header - sizeof(struct piece));
	return header;
}

static void note_overflow(struct fetched *fetched)
{
	u64 first = U64_MAX;

	for (u64 *at = fetched->overflowed_at; at < fetched->overflowed_at + fetched->nr_cpus;
	     at++) {
		if (__atomic_load_n(at, __ATOMIC_RELAXED))
			first = min(first, __atomic_exchange_n(at, 0, __ATOMIC_SEQ_CST));
	}
	if (first != U64_MAX)
		vec_push(&fetched->overflows, { first, monotonic_now() });
}

/*
 * A uprobe's program can be preempted in the middle of a record, which must not hold up the other
 * threads' records. A thread's own stay in order, as it ends one before it begins the next.
 */
void fetched_drain(struct fetched *fetched)
{
	struct epoll_event wakeup;
	size_t still_busy = 0;
	u64 end;

	epoll_wait(fetched->epoll, &wakeup, 1, 0);
	end = __atomic_load_n(fetched->producer, __ATOMIC_ACQUIRE);
	vec_for_each(position, &fetched->busy) {
		if (take_record(fetched, *position) & BPF_RINGBUF_BUSY_BIT)
			fetched->busy.items[still_busy++] = *position;
	}
	fetched->busy.len = still_busy;
	while (fetched->scanned < end) {
		u32 header = take_record(fetched, fetched->scanned);

		if (header & BPF_RINGBUF_BUSY_BIT)
			vec_push(&fetched->busy, fetched->scanned);
		fetched->scanned += ALIGN(BPF_RINGBUF_HDR_SZ + (header & ~BPF_RINGBUF_BUSY_BIT), 8);
	}
	__atomic_store_n(fetched->consumer, fetched->busy.len ? *fetched->busy.items : end,
			 __ATOMIC_RELEASE);
	note_overflow(fetched);
}

static size_t count_until(const struct history *history, u64 time)
{
	return count_leading(i, history->values.len, history->values.items[i].time <= time);
}

/* Whether a piece from between the two times may be missing. */
static bool has_overflowed(const struct fetched *fetched, u64 from, u64 to)
{
	for (size_t i = fetched->overflows.len; i && fetched->overflows.items[i - 1].last >= from;
	     i--) {
		if (fetched->overflows.items[i - 1].first <= to)
			return true;
	}
	return false;
}

struct fetched_value fetched_find(const struct fetched *fetched, u32 key, u32 tid, u32 cpu,
				  u64 time)
{
	struct history_key wanted = { tid ?: ~cpu, key };
	const struct history *history = table_find(&fetched->histories.all, &wanted);
	size_t count = history ? count_until(history, time) : 0;
	const struct kept_value *value = count ? &history->values.items[count - 1] : NULL;

	if (!value || has_overflowed(fetched, value->time, time))
		return (struct fetched_value){ .outcome = FETCH_MISSING };
	return (struct fetched_value){ value->outcome,
				       value->len ? history->text.items + value->start : "",
				       value->len };
}

/* The last value before the horizon stays for a while, as its sample may come after. */
static void trim(struct history *history, u64 horizon)
{
	size_t count = count_until(history, horizon), start;

	if (count && history->values.items[count - 1].time + MAX_STALL > horizon)
		count--;
	if (count == history->values.len)
		history_free(history);
	if (!count || !history->values.len)
		return;
	start = history->values.items[count].start;
	history->values.len -= count;
	memmove(history->values.items, history->values.items + count,
		history->values.len * sizeof(struct kept_value));
	vec_for_each(value, &history->values)
		value->start -= start;
	history->text.len -= start;
	if (start)
		memmove(history->text.items, history->text.items + start, history->text.len);
}

static void forget_before(struct fetched *fetched, u64 horizon)
{
	struct histories left = {};
	size_t kept = 0;

	fetched->horizon = horizon;
	fetched->kept = 0;
	table_for_each(history, &fetched->histories.all) {
		trim(history, horizon);
		fetched->kept += history_size(history);
		if (history->values.len)
			*table_add(&left.all, &history->key) = *history;
	}
	table_free(&fetched->histories.all);
	fetched->histories = left;
	vec_for_each(overflow, &fetched->overflows) {
		if (overflow->last + MAX_STALL > horizon)
			fetched->overflows.items[kept++] = *overflow;
	}
	fetched->overflows.len = kept;
}

void fetched_forget(struct fetched *fetched, u64 settled)
{
	u64 now;

	if (fetched->kept < fetched->next_forgetting)
		return;
	now = monotonic_now();
	forget_before(fetched, max(fetched->horizon, settled));
	while (fetched->kept > MAX_RINGS_KEPT * fetched->size / 2 &&
	       fetched->horizon + NSEC_PER_MSEC < now)
		forget_before(fetched, fetched->horizon + (now - fetched->horizon) / 4);
	fetched->next_forgetting = 2 * fetched->kept + MIN_GROWTH;
}
