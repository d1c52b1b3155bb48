// SPDX-License-Identifier: GPL-2.0
/* Finds the producers, by the descriptors that <linux/profring_link.h> puts among tracepoints. */
#include <linux/module.h>
#include <linux/tracepoint.h>

#include "producer.h"
#include "registry.h"

/* What a module's descriptors say of it as a whole. */
struct producer {
	bool offers_all;
	u32 layout;
};

struct walk {
	void (*visit)(struct profring_descriptor *descriptor, struct producer *producer);
	struct producer *producer;
};

static void visit_tracepoint(struct tracepoint *tracepoint, void *data)
{
	struct walk *walk = data;

	if (!strcmp(tracepoint->name, PROFRING_DESCRIPTOR_NAME))
		walk->visit(container_of(tracepoint, struct profring_descriptor, tracepoint),
			    walk->producer);
}

/* With no @module, walks the drivers that are built in. */
static void walk_descriptors(struct module *module, struct walk walk)
{
	if (!module)
		for_each_kernel_tracepoint(visit_tracepoint, &walk);
	for (unsigned int i = 0; module && i < module->num_tracepoints; i++)
		visit_tracepoint(tracepoint_ptr_deref(&module->tracepoints_ptrs[i]), &walk);
}

static void survey(struct profring_descriptor *descriptor, struct producer *producer)
{
	if (descriptor->layout != PROFRING_LAYOUT_VERSION)
		producer->layout = descriptor->layout;
	else if (descriptor->kind == PROFRING_DESCRIBES_MODULE)
		producer->offers_all = true;
}

static void attach(struct profring_descriptor *descriptor, struct producer *producer)
{
	struct profring_event *event = descriptor->event;
	int err;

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

static void producer_changed(struct module *module, bool is_coming)
{
	struct producer producer = { .layout = PROFRING_LAYOUT_VERSION };

	walk_descriptors(module, (struct walk){ survey, &producer });
	if (producer.layout != PROFRING_LAYOUT_VERSION) {
		if (is_coming)
			pr_warn("profring: the events of %s stay off: it was built for layout %u, not %u; rebuild it\n",
				module ? module->name : "the kernel", producer.layout,
				PROFRING_LAYOUT_VERSION);
		return;
	}
	mutex_lock(&profring_registry_lock);
	walk_descriptors(module, (struct walk){ is_coming ? attach : detach, &producer });
	mutex_unlock(&profring_registry_lock);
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

/* An event left behind, as by an init function that failed half-way, would dangle. */
static int module_changed(struct notifier_block *block, unsigned long state, void *module)
{
	struct profring_entry *entry;

	if (state != MODULE_STATE_GOING)
		return NOTIFY_DONE;
	mutex_lock(&profring_registry_lock);
	for (u32 type = 0; (entry = profring_entry_from(type)); type++) {
		type = entry->type;
		if (entry->event && within_module((unsigned long)entry->event, module))
			profring_registry_remove_event(entry->event);
	}
	mutex_unlock(&profring_registry_lock);
	return NOTIFY_OK;
}

static struct notifier_block module_notifier = {
	.notifier_call = module_changed,
};

int profring_producers_init(void)
{
	int err = register_module_notifier(&module_notifier);

	if (err)
		return err;
	err = register_tracepoint_module_notifier(&tracepoint_notifier);
	if (err)
		unregister_module_notifier(&module_notifier);
	else
		producer_changed(NULL, true);
	return err;
}

/* Writers may be under way until a grace period has passed. */
void profring_producers_exit(void)
{
	producer_changed(NULL, false);
	unregister_tracepoint_module_notifier(&tracepoint_notifier);
	unregister_module_notifier(&module_notifier);
}
