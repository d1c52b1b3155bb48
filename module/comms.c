// SPDX-License-Identifier: GPL-2.0
/*
 * A table of the names that threads have had, so that a crash dump names them too.  Forks and
 * renames add to the table, which costs a writer of records nothing.  When the table fills, a work
 * frees the names that neither a living thread nor a record needs.
 */
#include <linux/bitmap.h>
#include <linux/hash.h>
#include <linux/sched/signal.h>
#include <linux/vmalloc.h>

#include "blackbox.h"
#include "catalog.h"
#include "comms.h"
#include "walk.h"

#define NAMES_PER_CPU 2048
/* Threads that have records are kept in a bitmap, by a hash of this many bits. */
#define WRITER_BITS 18

static struct profring_comms table;
static unsigned long *used;
/* The next search for a free entry starts here. */
static size_t hint;
/* How many more names may be added before the work is due. */
static atomic_long_t until_sweep;

static void sweep(struct work_struct *work);
static DECLARE_WORK(sweeper, sweep);

/* Returns NULL until the box exists. */
const struct profring_comms *profring_comms(void)
{
	/* Pairs with profring_comms_create(). */
	return smp_load_acquire(&table.count) ? &table : NULL;
}

static struct profring_box_thread *take_entry(void)
{
	size_t at = READ_ONCE(hint);

	for (int pass = 0; pass < 2; pass++, at = 0) {
		for_each_clear_bit_from(at, used, table.count) {
			if (test_and_set_bit(at, used))
				continue;
			WRITE_ONCE(hint, at);
			return &table.names[at];
		}
	}
	return NULL;
}

void profring_comms_add(const struct task_struct *task, const char *comm, u64 time)
{
	struct profring_box_thread *name;

	if (!profring_comms() || !task->pid)
		return;
	if (atomic_long_dec_return(&until_sweep) <= 0)
		queue_work(system_highpri_wq, &sweeper);
	name = take_entry();
	if (!name)
		return;
	name->pid = task->tgid;
	name->time = time;
	strscpy_pad(name->comm, comm, sizeof(name->comm));
	/* Pairs with profring_comm_read(). */
	smp_store_release(&name->tid, task->pid);
}

/* An entry that changes meanwhile reads as unused. */
struct profring_box_thread profring_comm_read(const struct profring_box_thread *name)
{
	/* Pairs with profring_comms_add(). */
	u32 tid = smp_load_acquire(&name->tid);
	struct profring_box_thread copy = *name;

	/* The entry is read before its tid is checked again.  Pairs with forget(). */
	smp_rmb();
	return tid && READ_ONCE(name->tid) == tid && copy.tid == tid ?
		       copy :
		       (struct profring_box_thread){};
}

static void forget(size_t at)
{
	WRITE_ONCE(table.names[at].tid, 0);
	clear_bit_unlock(at, used);
}

static void find_writers(unsigned long *writers)
{
	struct profring_walk walk;
	struct profring_ring *ring;

	profring_for_each_box_ring(ring) {
		for (profring_walk_begin(&walk, ring, 0); walk.site; profring_walk_next(&walk)) {
			__set_bit(hash_32(profring_dense_tid(walk.header.info), WRITER_BITS),
				  writers);
			cond_resched();
		}
	}
}

/* Leaves in @current_names, by tid, the newest name of each thread that lives. */
static int find_current_names(struct xarray *current_names)
{
	for (size_t at = 0; at < table.count; at++) {
		struct profring_box_thread name = profring_comm_read(&table.names[at]), *known;
		bool lives;

		rcu_read_lock();
		lives = name.tid && find_pid_ns(name.tid, &init_pid_ns);
		rcu_read_unlock();
		known = xa_load(current_names, name.tid);
		if (lives && (!known || known->time <= name.time) &&
		    xa_is_err(xa_store(current_names, name.tid, &table.names[at], GFP_KERNEL)))
			return -ENOMEM;
		cond_resched();
	}
	return 0;
}

static size_t nr_free(void)
{
	return table.count - bitmap_weight(used, table.count);
}

/*
 * Frees the names before @began that are not current, and that either are older than @cutoff or
 * belong to no record.  Returns the time of the oldest name that a later cutoff would free.
 */
static u64 forget_old_names(struct xarray *current_names, const unsigned long *writers, u64 began,
			    u64 cutoff)
{
	u64 oldest = began;

	for (size_t at = 0; at < table.count; at++) {
		struct profring_box_thread name = profring_comm_read(&table.names[at]);

		if (!name.tid || name.time >= began ||
		    xa_load(current_names, name.tid) == &table.names[at])
			continue;
		if (name.time <= cutoff || !test_bit(hash_32(name.tid, WRITER_BITS), writers))
			forget(at);
		else
			oldest = min(oldest, name.time);
	}
	return oldest;
}

static void sweep(struct work_struct *work)
{
	unsigned long *writers = kvzalloc(BIT(WRITER_BITS) / BITS_PER_BYTE, GFP_KERNEL);
	u64 began = ktime_get_mono_fast_ns(), oldest;
	struct xarray current_names;

	xa_init(&current_names);
	/* In this order, a thread that writes and exits meanwhile is found by one of the two. */
	if (writers && !find_current_names(&current_names)) {
		find_writers(writers);
		oldest = forget_old_names(&current_names, writers, began, 0);
		while (oldest < began && nr_free() < table.count / 4)
			oldest = forget_old_names(&current_names, writers, began,
						  oldest + (began - oldest) / 4);
	}
	atomic_long_set(&until_sweep, max(nr_free() / 2, table.count / 16));
	xa_destroy(&current_names);
	kvfree(writers);
}

static size_t count_threads(void)
{
	struct task_struct *process, *thread;
	size_t count = 0;

	rcu_read_lock();
	for_each_process_thread(process, thread)
		count++;
	rcu_read_unlock();
	return count;
}

void profring_comms_add_all(void)
{
	struct task_struct *process, *thread;

	if (!profring_comms())
		return;
	rcu_read_lock();
	for_each_process_thread(process, thread)
		profring_comms_add(thread, thread->comm, thread->start_time);
	rcu_read_unlock();
}

int profring_comms_create(void)
{
	size_t count = max_t(size_t, NAMES_PER_CPU * num_present_cpus(), 4 * count_threads());
	size_t size = PAGE_ALIGN(count * sizeof(*table.names));
	int err;

	count = size / sizeof(*table.names);
	table.names = vzalloc(2 * size);
	used = bitmap_zalloc(count, GFP_KERNEL);
	if (!table.names || !used)
		return -ENOMEM;
	table.incident = table.names + count;
	err = profring_catalog_add_threads(PROFRING_ITEM_THREADS, table.names, size);
	err = err   ?:
		      profring_catalog_add_threads(PROFRING_ITEM_INCIDENT_THREADS, table.incident,
						   size);
	profring_catalog_commit(err);
	if (err)
		return err;
	atomic_long_set(&until_sweep, count / 2);
	/* Pairs with profring_comms(). */
	smp_store_release(&table.count, count);
	profring_comms_add_all();
	return 0;
}

/* For when nothing adds names any more, and the box's rings are still there. */
void profring_comms_destroy(void)
{
	cancel_work_sync(&sweeper);
	vfree(table.names);
	bitmap_free(used);
}
