// SPDX-License-Identifier: GPL-2.0
/* Finds the producers, by the descriptors that <linux/profring_link.h> puts among tracepoints. */
#include <linux/module.h>
#include <linux/tracepoint.h>

#include "printk_lines.h"
#include "producer.h"
#include "registry.h"
#include "tracepoint.h"

/* What a module's descriptors say of it as a whole. */
struct producer {
	bool offers_all;
	bool registers;
	bool has_tracepoints;
	bool is_unseen;
	u32 layout;
};

struct walk {
	void (*visit)(struct profring_descriptor *descriptor, struct producer *producer);
	struct producer *producer;
	void (*visit_printks)(struct profring_printk_table *table, struct producer *producer);
};

/* The notifier is being told of the modules that were loaded before profring.ko. */
static bool is_catching_up = true;

static void visit_tracepoint(struct tracepoint *tracepoint, void *data)
{
	struct walk *walk = data;

	if (str_has_prefix(tracepoint->name, PROFRING_DESCRIPTOR_NAME))
		walk->visit(container_of(tracepoint, struct profring_descriptor, tracepoint),
			    walk->producer);
	if (walk->visit_printks && str_has_prefix(tracepoint->name, PROFRING_PRINTK_TABLE_NAME))
		walk->visit_printks((struct profring_printk_table *)tracepoint - 1, walk->producer);
	BUILD_BUG_ON(sizeof(*tracepoint) > PROFRING_TRACEPOINT_ROOM);
}

/* With no @module, walks the drivers that are built in. */
static void walk_descriptors(struct module *module, struct walk walk)
{
	if (!module)
		for_each_kernel_tracepoint(visit_tracepoint, &walk);
	for (unsigned int i = 0; module && i < module->num_tracepoints; i++)
		visit_tracepoint(tracepoint_ptr_deref(&module->tracepoints_ptrs[i]), &walk);
}

static void note(struct profring_descriptor *descriptor, struct producer *producer)
{
	if (descriptor->layout != PROFRING_LAYOUT_VERSION) {
		producer->layout = descriptor->layout;
		return;
	}
	producer->offers_all |= descriptor->kind == PROFRING_DESCRIBES_MODULE;
	producer->registers |= descriptor->kind == PROFRING_DESCRIBES_LAYOUT;
	producer->has_tracepoints |= descriptor->kind == PROFRING_DESCRIBES_TRACEPOINT;
	producer->is_unseen |= !descriptor->is_seen;
}

static void note_printks(struct profring_printk_table *table, struct producer *producer)
{
	if (table->layout != PROFRING_LAYOUT_VERSION)
		producer->layout = table->layout;
	else
		producer->is_unseen |= !table->is_seen;
}

static struct producer survey(struct module *module)
{
	struct producer producer = { .layout = PROFRING_LAYOUT_VERSION };

	walk_descriptors(module, (struct walk){ note, &producer, note_printks });
	return producer;
}

static struct profring_tracepoint *tracepoint_of(struct profring_descriptor *descriptor)
{
	if (descriptor->kind != PROFRING_DESCRIBES_TRACEPOINT)
		return NULL;
	return container_of(descriptor, struct profring_tracepoint, descriptor);
}

/*
 * A tracepoint that is left out still comes through a counter.  So does one that has its own check
 * of perf's attr.
 */
static void add_tracepoint(struct profring_descriptor *descriptor, struct producer *producer)
{
	struct profring_tracepoint *tracepoint = tracepoint_of(descriptor);

	if (tracepoint && tracepoint->call->event.type && !tracepoint->call->perf_perm)
		profring_tracepoint_add(tracepoint);
}

static void remove_tracepoint(struct profring_descriptor *descriptor, struct producer *producer)
{
	if (tracepoint_of(descriptor))
		profring_tracepoint_remove(tracepoint_of(descriptor));
}

/* The black box may take a tracepoint as it comes. */
static void add_tracepoints(struct module *module)
{
	walk_descriptors(module, (struct walk){ add_tracepoint, NULL });
	if (profring_tracepoints_sync())
		pr_warn("profring: out of memory: the black box misses some tracepoints\n");
}

static void attach(struct profring_descriptor *descriptor, struct producer *producer)
{
	struct profring_event *event = descriptor->event;
	int err;

	descriptor->is_seen = true;
	if (descriptor->kind == PROFRING_DESCRIBES_SITE)
		profring_registry_add_site(
			container_of(descriptor, struct profring_site, descriptor));
	if (descriptor->kind != PROFRING_DESCRIBES_EVENT || !producer->offers_all || event->offered)
		return;
	err = profring_registry_add_event(event);
	event->offered = !err;
	if (err)
		pr_warn("profring: the event \"%s\" stays off: %s\n", event->name,
			profring_why_not(err));
}

static void detach(struct profring_descriptor *descriptor, struct producer *producer)
{
	struct profring_event *event = descriptor->event;

	if (descriptor->kind == PROFRING_DESCRIBES_SITE)
		profring_registry_remove_site(
			container_of(descriptor, struct profring_site, descriptor));
	if (descriptor->kind != PROFRING_DESCRIBES_EVENT || !producer->offers_all)
		return;
	profring_registry_remove_event(event);
	event->offered = false;
	event->tag = 0;
}

static void attach_printks(struct profring_printk_table *table, struct producer *producer)
{
	table->is_seen = true;
	profring_printk_lines_add(table);
}

static void detach_printks(struct profring_printk_table *table, struct producer *producer)
{
	profring_printk_lines_remove(table);
}

static void producer_changed(struct module *module, bool is_coming)
{
	struct producer producer = survey(module);

	if (producer.layout != PROFRING_LAYOUT_VERSION) {
		if (is_coming)
			pr_warn("profring: the events of %s stay off: it was built for layout %u, not %u; rebuild it\n",
				module ? module->name : "the kernel", producer.layout,
				PROFRING_LAYOUT_VERSION);
		return;
	}
	mutex_lock(&profring_registry_lock);
	walk_descriptors(module, is_coming ? (struct walk){ attach, &producer, attach_printks } :
					     (struct walk){ detach, &producer, detach_printks });
	mutex_unlock(&profring_registry_lock);
	if (producer.has_tracepoints && !is_coming)
		walk_descriptors(module, (struct walk){ remove_tracepoint, NULL });
	else if (producer.has_tracepoints && READ_ONCE(is_catching_up))
		add_tracepoints(module);
}

/* Also called for each module that is there when the notifier is registered or unregistered. */
static int tracepoints_changed(struct notifier_block *block, unsigned long state, void *data)
{
	producer_changed(((struct tp_module *)data)->mod, state == MODULE_STATE_COMING);
	return NOTIFY_OK;
}

static struct notifier_block tracepoint_notifier = {
	.notifier_call = tracepoints_changed,
};

/* A producer of another layout has had its line in the log, and runs with its events off. */
int __profring_event_register(struct profring_event *event, u32 layout)
{
	int err = 0;

	mutex_lock(&profring_registry_lock);
	if (layout == PROFRING_LAYOUT_VERSION && !(event->offered && event->entry))
		err = profring_registry_add_event(event);
	mutex_unlock(&profring_registry_lock);
	return err;
}
EXPORT_SYMBOL_GPL(__profring_event_register);

void __profring_event_unregister(struct profring_event *event, u32 layout)
{
	mutex_lock(&profring_registry_lock);
	if (layout == PROFRING_LAYOUT_VERSION)
		profring_registry_remove_event(event);
	mutex_unlock(&profring_registry_lock);
}
EXPORT_SYMBOL_GPL(__profring_event_unregister);

/* The kernel tells of no tracepoint in a module that is proprietary or was loaded by force. */
static void warn_if_unseen(const struct module *module, const struct producer *producer)
{
	if (producer->is_unseen && !producer->registers)
		pr_warn("profring: the events of %s stay off: it is tainted (%#lx), by its licence or a forced load\n",
			module->name, module->taints);
}

static void warn_of_earlier_modules(void)
{
	struct kset *modules = THIS_MODULE->mkobj.kobj.kset;
	struct kobject *kobject;

	if (!modules)
		return;
	/* A module stays in memory for as long as it is in this list. */
	spin_lock(&modules->list_lock);
	list_for_each_entry(kobject, &modules->list, entry) {
		struct module *module = container_of(kobject, struct module_kobject, kobj)->mod;
		struct producer producer;

		if (!module || module->state != MODULE_STATE_LIVE)
			continue;
		producer = survey(module);
		warn_if_unseen(module, &producer);
	}
	spin_unlock(&modules->list_lock);
}

static void module_coming(struct module *module)
{
	struct producer producer = survey(module);

	if (producer.layout != PROFRING_LAYOUT_VERSION)
		return;
	warn_if_unseen(module, &producer);
	if (producer.has_tracepoints && !producer.is_unseen)
		add_tracepoints(module);
}

/* An event left behind, as by an init function that failed half-way, would dangle. */
static void module_going(struct module *module)
{
	struct profring_entry *entry;

	mutex_lock(&profring_registry_lock);
	for (u32 type = 0; (entry = profring_entry_from(type)); type++) {
		type = entry->type;
		if (entry->event && within_module((unsigned long)entry->event, module))
			profring_registry_remove_event(entry->event);
	}
	mutex_unlock(&profring_registry_lock);
}

static int module_changed(struct notifier_block *block, unsigned long state, void *module)
{
	if (state == MODULE_STATE_COMING)
		module_coming(module);
	else if (state == MODULE_STATE_GOING)
		module_going(module);
	return NOTIFY_OK;
}

/*
 * Runs after the kernel has shown the tracepoints, and put numbers for the enums in their formats.
 */
static struct notifier_block module_notifier = {
	.notifier_call = module_changed,
	.priority = -1,
};

int profring_producers_init(void)
{
	int err = register_tracepoint_module_notifier(&tracepoint_notifier);

	if (err)
		return err;
	err = register_module_notifier(&module_notifier);
	if (err) {
		unregister_tracepoint_module_notifier(&tracepoint_notifier);
		return err;
	}
	producer_changed(NULL, true);
	WRITE_ONCE(is_catching_up, false);
	warn_of_earlier_modules();
	return 0;
}

/* Writers may be under way until a grace period has passed. */
void profring_producers_exit(void)
{
	producer_changed(NULL, false);
	unregister_module_notifier(&module_notifier);
	unregister_tracepoint_module_notifier(&tracepoint_notifier);
}
