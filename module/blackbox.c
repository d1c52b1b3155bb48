// SPDX-License-Identifier: GPL-2.0
/* The black box: an overwriting session that the module owns, and that reading takes nothing from. */
#include <linux/cpuhotplug.h>
#include <linux/ctype.h>
#include <linux/glob.h>
#include <linux/moduleparam.h>
#include <linux/sizes.h>
#include <linux/uaccess.h>

#include "blackbox.h"
#include "catalog.h"
#include "overwrite.h"

#define MAX_GLOBS_SIZE 1024
#define MIN_KB (2 * max_t(size_t, PAGE_SIZE, SZ_8K) / SZ_1K)
#define MAX_KB (PROFRING_MAX_RING_SIZE / SZ_1K)

/* The registry's lock covers these variables. */
static char globs[MAX_GLOBS_SIZE] = "*:printk";
static unsigned int box_kb = 1024;
static struct profring_session *box;
static bool is_ready;
static enum cpuhp_state hotplug_state;

struct profring_session *profring_box(void)
{
	/* Pairs with create_box(). */
	return smp_load_acquire(&box);
}

/* A ring gets blackbox_kb, less a share for the tables of pages and the events' counts. */
static size_t ring_size(void)
{
	size_t size = (size_t)box_kb * SZ_1K;

	return round_down(size - max_t(size_t, size / 32, SZ_8K), PAGE_SIZE);
}

static int add_ring(struct profring_session *session, unsigned int cpu)
{
	struct profring_source *source;
	struct profring_ring *ring;
	unsigned long index;
	int err;

	if (session->rings[cpu])
		return 0;
	ring = profring_session_new_ring(session, cpu);
	err = ring ? profring_ring_init_box(ring, ring_size()) : -ENOMEM;
	if (err)
		return err;
	err = profring_catalog_add_ring(ring);
	profring_catalog_commit(err);
	if (err) {
		profring_ring_destroy(ring);
		return err;
	}
	profring_session_open_ring(ring);
	xa_for_each(&session->sources, index, source)
		profring_source_connect(source);
	return 0;
}

static void cover_cpu(unsigned int cpu)
{
	if (add_ring(box, cpu))
		pr_warn("profring: the black box keeps nothing on CPU %u: out of memory\n", cpu);
}

/* Runs on another CPU, before @cpu starts. */
static int prepare_cpu(unsigned int cpu)
{
	mutex_lock(&profring_registry_lock);
	if (box)
		cover_cpu(cpu);
	mutex_unlock(&profring_registry_lock);
	return 0;
}

static int create_box(void)
{
	struct profring_session *session;
	unsigned int cpu;

	if (profring_catalog_create())
		return -ENOMEM;
	session = profring_session_create_box();
	if (!session)
		return -ENOMEM;
	/* Pairs with profring_box(). */
	smp_store_release(&box, session);
	/* A CPU that is on its way up is present already. */
	for_each_present_cpu(cpu)
		cover_cpu(cpu);
	return 0;
}

static int catalog_source(const struct profring_source *source)
{
	const struct profring_entry *entry = source->entry;
	const struct profring_site_info *info;
	int err = profring_catalog_add_event(source);

	err = err ?: profring_catalog_add_site(entry->own_site, source->index);
	list_for_each_entry(info, &entry->sites, in_entry)
		err = err ?: profring_catalog_add_site(info, source->index);
	/* An old site is used again if its producer comes back to the same address. */
	list_for_each_entry(info, &entry->old_sites, in_entry)
		err = err ?: profring_catalog_add_site(info, source->index);
	return err;
}

static int keep(struct profring_entry *entry)
{
	const struct perf_event_attr attr = { .sample_type =
						      PROFRING_SAMPLE_BASE | PERF_SAMPLE_RAW };
	struct profring_source *source;
	int err;

	if ((!box && create_box()) || !box->ring_area)
		return -ENOMEM;
	source = profring_source_create(box, entry, &attr, PROFRING_ADD_DENSE);
	if (IS_ERR(source))
		return PTR_ERR(source);
	/* The counts are aligned to their size, and so lie within one page. */
	source->losses = __alloc_percpu(sizeof(*source->losses), sizeof(*source->losses));
	err = source->losses ? profring_source_connect(source) : -ENOMEM;
	err = err ?: catalog_source(source);
	err = err ?: profring_source_insert(source);
	profring_catalog_commit(err);
	if (err) {
		profring_source_destroy(source);
		return err;
	}
	entry->boxed = source;
	entry->box_losses = source->losses;
	profring_source_start(source);
	return 0;
}

static bool is_wanted(const char *name)
{
	for (const char *at = globs; *at;) {
		char glob[PROFRING_NAME_SIZE];
		size_t length = strcspn(at, ",");

		strscpy(glob, at, length + 1);
		if (glob_match(glob, name))
			return true;
		at += length + (at[length] == ',');
	}
	return false;
}

/* An event that no longer matches is turned off, and what the box holds of it stays. */
void profring_box_offer(struct profring_entry *entry)
{
	bool wanted = is_ready && box_kb && is_wanted(entry->name);
	int err = 0;

	if (!entry->boxed && wanted)
		err = keep(entry);
	if (err)
		pr_warn("profring: the black box misses %s: %s\n", entry->name,
			profring_why_not(err));
	if (entry->boxed && entry->boxed->off == wanted) {
		WRITE_ONCE(entry->boxed->off, !wanted);
		profring_entry_update(entry);
	}
}

/* For a new site of an event that the box has. */
int profring_box_add_site(const struct profring_site_info *info)
{
	int err = profring_catalog_add_site(info, info->entry->boxed->index);

	profring_catalog_commit(err);
	return err;
}

static void offer_all(void)
{
	struct profring_entry *entry;

	for (entry = profring_entry_from(0); entry; entry = profring_entry_from(entry->type + 1))
		profring_box_offer(entry);
}

/* Copies the list without its white space.  Each glob must fit a name, and be able to match one. */
static int copy_globs(char *to, const char *from)
{
	size_t length = 0, start = 0;

	for (;; from++) {
		if (isspace(*from))
			continue;
		if (length == MAX_GLOBS_SIZE || length - start == PROFRING_NAME_SIZE)
			return -ENOSPC;
		to[length++] = *from;
		if (*from && *from != ',')
			continue;
		to[length - 1] = '\0';
		if (to[start] && !strpbrk(to + start, ":*?[")) {
			pr_err("profring: blackbox: \"%s\" is not SYSTEM:EVENT; try \"%s:*\"\n",
			       to + start, to + start);
			return -EINVAL;
		}
		if (!*from)
			return 0;
		to[length - 1] = ',';
		start = length;
	}
}

static int set_globs(const char *text, const struct kernel_param *param)
{
	/* The kernel sets a module's parameters one at a time. */
	static char checked[MAX_GLOBS_SIZE];
	int err = copy_globs(checked, text);

	if (err)
		return err;
	mutex_lock(&profring_registry_lock);
	memcpy(globs, checked, sizeof(globs));
	offer_all();
	mutex_unlock(&profring_registry_lock);
	return 0;
}

static int get_globs(char *to, const struct kernel_param *param)
{
	return scnprintf(to, PAGE_SIZE, "%s\n", globs);
}

static const struct kernel_param_ops globs_ops = { .set = set_globs, .get = get_globs };
module_param_cb(blackbox, &globs_ops, NULL, 0644);
MODULE_PARM_DESC(blackbox, "the events that the black box keeps: GLOB[,GLOB]...");

static int set_kb(const char *text, const struct kernel_param *param)
{
	unsigned int kb;
	int err = kstrtouint(text, 0, &kb);

	if (err || (kb && (kb < MIN_KB || kb > MAX_KB))) {
		pr_err("profring: blackbox_kb is 0, or from %zu to %u\n", MIN_KB, MAX_KB);
		return -EINVAL;
	}
	mutex_lock(&profring_registry_lock);
	if (box && kb != box_kb) {
		pr_err("profring: the black box has its memory; load profring again to change it\n");
		err = -EBUSY;
	} else {
		box_kb = kb;
		offer_all();
	}
	mutex_unlock(&profring_registry_lock);
	return err;
}

static const struct kernel_param_ops kb_ops = { .set = set_kb, .get = param_get_uint };
module_param_cb(blackbox_kb, &kb_ops, &box_kb, 0644);
MODULE_PARM_DESC(blackbox_kb, "the black box's memory on each CPU, in KiB; 0 for no box");

/* The slot that the count chooses changes only after the count has moved on. */
static struct profring_box_loss read_loss(const struct profring_box_loss *from)
{
	struct profring_box_loss loss = {};
	struct profring_box_last last;

	do {
		/* Pairs with count_in_box(), in overwrite.c. */
		loss.overwritten = smp_load_acquire(&from->overwritten);
		last.time = READ_ONCE(from->last[loss.overwritten & 1].time);
		last.end = READ_ONCE(from->last[loss.overwritten & 1].end);
		/* Pairs with the write barrier there. */
		smp_rmb();
	} while (loss.overwritten != READ_ONCE(from->overwritten));
	loss.last[loss.overwritten & 1] = last;
	/* Pairs with count_in_box(), in loss.c. */
	loss.dropped = smp_load_acquire(&from->dropped);
	loss.dropped_time = READ_ONCE(from->dropped_time);
	loss.first_time = READ_ONCE(from->first_time);
	return loss;
}

static int copy_losses(struct profring_session *session, struct profring_box_read *request)
{
	struct profring_box_loss __user *to = u64_to_user_ptr(request->losses);
	unsigned int count = profring_session_nr_sources(session);

	if (request->nr_events < count)
		return -ENOBUFS;
	request->nr_events = count;
	for (unsigned int i = 0; i < count; i++) {
		const struct profring_source *source = xa_load(&session->sources, i);
		struct profring_box_loss loss =
			read_loss(per_cpu_ptr(source->losses, request->cpu));

		if (copy_to_user(to + i, &loss, sizeof(loss)))
			return -EFAULT;
	}
	return 0;
}

/* Takes no lock.  overwrite.c has the barriers' letters. */
int profring_box_read(struct profring_box_read *request)
{
	void __user *to = u64_to_user_ptr(request->data);
	struct profring_session *session = profring_box();
	const struct profring_ring *ring;

	if (!session)
		return -ENODATA;
	if (task_active_pid_ns(current) != &init_pid_ns)
		return -EXDEV;
	ring = profring_session_ring(session, request->cpu);
	if (!ring)
		return -ENODEV;
	if (request->size < ring->size)
		return -ENOBUFS;
	/* The page faults come first, since a flood uses up history for as long as the copy takes. */
	if (clear_user(to, ring->size))
		return -EFAULT;
	profring_overwrite_read_ends(ring, &request->state);
	if (profring_ring_copy(ring, to, 0, ring->size))
		return -EFAULT;
	/* M */
	smp_rmb();
	/* N */
	request->state.oldest = smp_load_acquire(&ring->overwrite->state->oldest);
	return copy_losses(session, request);
}

int profring_box_init(void)
{
	int state = cpuhp_setup_state_nocalls(CPUHP_BP_PREPARE_DYN, "profring:prepare", prepare_cpu,
					      NULL);

	if (state < 0)
		return state;
	hotplug_state = state;
	mutex_lock(&profring_registry_lock);
	is_ready = true;
	offer_all();
	mutex_unlock(&profring_registry_lock);
	return 0;
}

void profring_box_exit(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
	mutex_lock(&profring_registry_lock);
	is_ready = false;
	mutex_unlock(&profring_registry_lock);
	if (box)
		profring_session_destroy(box);
	profring_catalog_destroy();
}
