// SPDX-License-Identifier: GPL-2.0
/*
 * The black box's last records, in the kernel's log at an oops or a panic.  This takes no lock and
 * allocates nothing, and other CPUs may be running, or stopped anywhere.
 */
#include <linux/kdebug.h>
#include <linux/moduleparam.h>
#include <linux/nmi.h>
#include <linux/notifier.h>

#include "blackbox.h"
#include "compat.h"
#include "describe.h"
#include "oops.h"
#include "overwrite.h"

#define LINE_SIZE 900 /* the log keeps a little under 1024 bytes of a line */

static unsigned int blackbox_dump = 64;
module_param(blackbox_dump, uint, 0644);
MODULE_PARM_DESC(blackbox_dump, "how many of the black box's records an oops or a panic logs");

/* A panic may stop a CPU in the middle of an oops's dump, so each has its own memory. */
enum cause {
	OOPS,
	PANIC,
	NR_CAUSES
};

/**
 * struct iterator - one CPU's records, oldest first
 * @ring: NULL once there are no more
 * @state: where they are
 * @at: the current record's position
 * @header: its header
 * @site: its site
 * @length: its length
 */
struct iterator {
	const struct profring_ring *ring;
	struct profring_box_state state;
	u64 at;
	struct profring_dense header;
	const struct profring_site_info *site;
	size_t length;
};

static DEFINE_PER_CPU(struct iterator[NR_CAUSES], iterators);
/* The end of the records that an earlier dump has logged or left out. */
static DEFINE_PER_CPU(u64, logged);
static char lines[NR_CAUSES][LINE_SIZE];
static unsigned long dumping;

/* Whether what was just read at the iterator is still there.  M and N of overwrite.c. */
static bool is_intact(const struct iterator *iterator)
{
	/* M */
	smp_rmb();
	return READ_ONCE(iterator->ring->overwrite->state->oldest) <= iterator->at;
}

/* Moves to the first whole record at or after iterator->at. */
static void settle(struct iterator *iterator)
{
	const struct profring_ring *ring = iterator->ring;
	struct profring_span span;

	for (;;) {
		const struct profring_dense *record;

		iterator->at = max(iterator->at, READ_ONCE(ring->overwrite->state->oldest));
		if (!profring_overwrite_next_span(&iterator->state, iterator->at, &span))
			break;
		iterator->at = span.start;
		record = profring_ring_at(ring, span.start);
		iterator->header = *record;
		if (!is_intact(iterator))
			continue;
		/* A driver may have written past its record, and that may be why we are here. */
		iterator->site = profring_site_find(profring_dense_site(iterator->header.info));
		if (!(iterator->header.info & PROFRING_DENSE) || !iterator->site) {
			iterator->at = span.end;
			continue;
		}
		iterator->length = profring_site_length(iterator->site, record);
		if (!is_intact(iterator))
			continue;
		if (iterator->length <= min_t(u64, span.end - span.start, ring->size))
			return;
		iterator->at = span.end;
	}
	iterator->ring = NULL;
}

static void step(struct iterator *iterator)
{
	iterator->at += iterator->length;
	settle(iterator);
}

/* Starts at the CPU's last @limit records, and returns how many that is.  Adds all to *@total. */
static u64 start(struct iterator *iterator, const struct profring_ring *ring, u64 limit, u64 *total)
{
	u64 from = per_cpu(logged, ring->cpu), count = 0;

	profring_overwrite_read_ends(ring, &iterator->state);
	iterator->ring = ring;
	iterator->at = from;
	for (settle(iterator); iterator->ring; step(iterator))
		count++;
	*total += count;
	iterator->ring = ring;
	iterator->at = from;
	for (settle(iterator); iterator->ring && count > limit; step(iterator))
		count--;
	touch_nmi_watchdog();
	return count;
}

static struct iterator *earliest(enum cause cause)
{
	struct iterator *found = NULL;
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct iterator *iterator = &per_cpu(iterators, cpu)[cause];

		if (iterator->ring && (!found || iterator->header.time < found->header.time))
			found = iterator;
	}
	return found;
}

static void log_record(const struct iterator *iterator, char *line)
{
	static const char *const contexts[] = { "task", "softirq", "irq", "nmi" };
	const void *payload =
		profring_ring_at(iterator->ring, iterator->at) + sizeof(iterator->header);
	size_t size = iterator->length - sizeof(iterator->header), length;
	struct profring_text text = { line, LINE_SIZE };
	u64 info = iterator->header.info, time = iterator->header.time;

	if (iterator->site->size == PROFRING_SIZE_VARIES) {
		u64 extent = READ_ONCE(*(const u64 *)payload);

		payload += sizeof(extent);
		size -= sizeof(extent);
		size = min_t(size_t, size, profring_extent_size(extent));
	}
	profring_describe(&text, iterator->site, payload, size);
	length = profring_text_end(&text);
	/* A field must not start a line of its own, or speak to the terminal. */
	for (size_t i = 0; i < length; i++)
		if ((u8)line[i] < ' ' || (u8)line[i] > '~')
			line[i] = '?';
	if (is_intact(iterator))
		pr_emerg("profring: %llu.%09llu [%03u] %u/%u %s %s:%s\n", time / NSEC_PER_SEC,
			 time % NSEC_PER_SEC, iterator->ring->cpu, profring_dense_pid(info),
			 profring_dense_tid(info), contexts[profring_dense_context(info)],
			 iterator->site->entry->name, line);
}

static void log_records(struct profring_session *box, enum cause cause, u64 limit)
{
	struct iterator *iterator;
	u64 count = 0, total = 0;
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		const struct profring_ring *ring = profring_session_ring(box, cpu);

		if (ring)
			count += start(&per_cpu(iterators, cpu)[cause], ring, limit, &total);
	}
	if (!total)
		return;
	pr_emerg("profring: the last %llu of %llu records in the black box, oldest first:\n",
		 min(count, limit), total);
	for (; (iterator = earliest(cause)); step(iterator)) {
		if (count > limit)
			count--;
		else
			log_record(iterator, lines[cause]);
		per_cpu(logged, iterator->ring->cpu) = iterator->at + iterator->length;
		touch_nmi_watchdog();
	}
	pr_emerg("profring: end of the black box\n");
}

/* The box is held meanwhile, or a flood would overwrite it faster than a console prints. */
static void dump(enum cause cause)
{
	struct profring_session *box = profring_box();
	unsigned int limit = READ_ONCE(blackbox_dump);

	if (!box || !limit || test_and_set_bit_lock(cause, &dumping))
		return;
	atomic_inc(&box->holds);
	log_records(box, cause, limit);
	atomic_dec(&box->holds);
	clear_bit_unlock(cause, &dumping);
}

static int on_die(struct notifier_block *block, unsigned long event, void *args)
{
	if (event == DIE_OOPS)
		dump(OOPS);
	return NOTIFY_DONE;
}

static int on_panic(struct notifier_block *block, unsigned long event, void *message)
{
	dump(PANIC);
	return NOTIFY_DONE;
}

static struct notifier_block die_notifier = { .notifier_call = on_die };

/* Ahead of the notifiers that tell a hypervisor, which may stop the machine.  pstore comes later. */
static struct notifier_block panic_notifier = { .notifier_call = on_panic, .priority = INT_MAX };

int profring_oops_init(void)
{
	atomic_notifier_chain_register(&panic_notifier_list, &panic_notifier);
	register_die_notifier(&die_notifier);
	return 0;
}

void profring_oops_exit(void)
{
	unregister_die_notifier(&die_notifier);
	atomic_notifier_chain_unregister(&panic_notifier_list, &panic_notifier);
}
