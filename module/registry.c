// SPDX-License-Identifier: GPL-2.0
/*
 * The producers' events, and which session has each.  A session holds an entry, never the
 * producer's own memory, so a producer may go, and come back, at any time.
 */
#include <linux/hashtable.h>
#include <linux/jhash.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/xarray.h>

#include "format.h"
#include "registry.h"

/* common_type has 16 bits, and the kernel numbers its tracepoints from the bottom. */
#define TYPES XA_LIMIT(0x8000, 0xffff)

/* Covers the tables and every entry.  Taken after a session's lock. */
static DEFINE_MUTEX(registry_lock);
static DEFINE_XARRAY_ALLOC(by_type);
static DEFINE_HASHTABLE(by_name, 10);
static u32 next_type;

static u32 hash_name(const char *name)
{
	return jhash(name, strlen(name), 0);
}

static struct profring_entry *find_name(const char *name)
{
	struct profring_entry *entry;

	hash_for_each_possible(by_name, entry, by_name, hash_name(name))
		if (!strcmp(entry->name, name))
			return entry;
	return NULL;
}

/* Turns the producer's event on or off, to match its entry. */
static void update_event(struct profring_entry *entry)
{
	if (!entry->event)
		return;
	/* Writers reach the streams through this pointer, and must find them set up. */
	smp_store_release(&entry->event->streams, entry->streams);
}

static void drop_if_unused(struct profring_entry *entry)
{
	if (entry->event || entry->claimed)
		return;
	hash_del(&entry->by_name);
	xa_erase(&by_type, entry->type);
	kfree(entry->format);
	kfree(entry);
}

static struct profring_entry *create_entry(const struct profring_event *event)
{
	struct profring_entry *entry = kzalloc(sizeof(*entry), GFP_KERNEL);
	int err;

	if (!entry)
		return ERR_PTR(-ENOMEM);
	err = xa_alloc_cyclic(&by_type, &entry->type, entry, TYPES, &next_type, GFP_KERNEL);
	if (err < 0) {
		kfree(entry);
		return ERR_PTR(err == -EBUSY ? -ENOSPC : err);
	}
	if (event->fields) {
		entry->format = profring_format_create(event, entry->type);
		if (!entry->format) {
			drop_if_unused(entry);
			return ERR_PTR(-ENOMEM);
		}
	}
	strscpy(entry->name, event->name, sizeof(entry->name));
	hash_add(by_name, &entry->by_name, hash_name(entry->name));
	return entry;
}

/* Whether the session that has the entry could decode this event's records. */
static bool same_format(const struct profring_entry *entry, const struct profring_event *event)
{
	char *format;
	bool same;

	if (!entry->format || !event->fields)
		return !entry->format && !event->fields;
	format = profring_format_create(event, entry->type);
	same = format && !strcmp(format, entry->format);
	kfree(format);
	return same;
}

static int add_event(struct profring_event *event)
{
	struct profring_entry *entry = find_name(event->name);

	if (event->entry || (entry && entry->event))
		return -EEXIST;
	if (entry && !same_format(entry, event)) {
		hash_del(&entry->by_name);
		entry = NULL;
	}
	entry = entry ?: create_entry(event);
	if (IS_ERR(entry))
		return PTR_ERR(entry);
	entry->event = event;
	event->entry = entry;
	update_event(entry);
	return 0;
}

/* No grace period: a writer under way holds the session's memory, which outlives it. */
static void remove_event(struct profring_entry *entry)
{
	WRITE_ONCE(entry->event->streams, NULL);
	entry->event->entry = NULL;
	entry->event = NULL;
	drop_if_unused(entry);
}

int profring_event_register(struct profring_event *event)
{
	int err;

	if (!profring_format_valid(event))
		return -EINVAL;
	mutex_lock(&registry_lock);
	err = add_event(event);
	mutex_unlock(&registry_lock);
	return err;
}
EXPORT_SYMBOL_GPL(profring_event_register);

void profring_event_unregister(struct profring_event *event)
{
	mutex_lock(&registry_lock);
	if (event->entry)
		remove_event(event->entry);
	mutex_unlock(&registry_lock);
}
EXPORT_SYMBOL_GPL(profring_event_unregister);

/* Fills in the request, and returns a copy of the format. */
static char *describe_next(struct profring_next_event *request)
{
	struct profring_entry *entry;
	unsigned long type;

	xa_for_each_start(&by_type, type, entry, request->type) {
		if (!entry->event)
			continue;
		request->type = type;
		request->flags = (entry->format ? PROFRING_EVENT_TYPED : 0) |
				 (entry->claimed ? PROFRING_EVENT_BUSY : 0);
		memcpy(request->name, entry->name, sizeof(request->name));
		return kstrdup(entry->format ?: "", GFP_KERNEL) ?: ERR_PTR(-ENOMEM);
	}
	return ERR_PTR(-ENOENT);
}

int profring_registry_next(struct profring_next_event *request)
{
	size_t room = request->format_size;
	char *format;
	int err = 0;

	/* A page fault can take as long as the reader likes, so it must not hold the lock. */
	mutex_lock(&registry_lock);
	format = describe_next(request);
	mutex_unlock(&registry_lock);
	if (IS_ERR(format))
		return PTR_ERR(format);
	request->format_size = strlen(format);
	if (copy_to_user(u64_to_user_ptr(request->format), format,
			 min_t(size_t, room, request->format_size)))
		err = -EFAULT;
	kfree(format);
	return err;
}

struct profring_entry *profring_registry_claim(u32 type)
{
	struct profring_entry *entry;

	mutex_lock(&registry_lock);
	entry = xa_load(&by_type, type);
	if (!entry || !entry->event)
		entry = ERR_PTR(-ENOENT);
	else if (entry->claimed)
		entry = ERR_PTR(-EBUSY);
	else
		entry->claimed = true;
	mutex_unlock(&registry_lock);
	return entry;
}

void profring_registry_enable(struct profring_entry *entry,
			      struct profring_stream __percpu *streams)
{
	mutex_lock(&registry_lock);
	entry->streams = streams;
	update_event(entry);
	mutex_unlock(&registry_lock);
}

/* The streams may be freed after a grace period. */
void profring_registry_release(struct profring_entry *entry)
{
	mutex_lock(&registry_lock);
	entry->streams = NULL;
	update_event(entry);
	entry->claimed = false;
	drop_if_unused(entry);
	mutex_unlock(&registry_lock);
}

/* An event left behind, as by an init function that failed half-way, would dangle. */
static int module_changed(struct notifier_block *block, unsigned long state, void *module)
{
	struct profring_entry *entry;
	unsigned long type;

	if (state != MODULE_STATE_GOING)
		return NOTIFY_DONE;
	mutex_lock(&registry_lock);
	xa_for_each(&by_type, type, entry)
		if (entry->event && within_module((unsigned long)entry->event, module))
			remove_event(entry);
	mutex_unlock(&registry_lock);
	return NOTIFY_OK;
}

static struct notifier_block module_notifier = {
	.notifier_call = module_changed,
};

int profring_registry_init(void)
{
	return register_module_notifier(&module_notifier);
}

void profring_registry_exit(void)
{
	unregister_module_notifier(&module_notifier);
	xa_destroy(&by_type);
}
