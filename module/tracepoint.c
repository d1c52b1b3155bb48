// SPDX-License-Identifier: GPL-2.0
/* Enters direct tracepoints in the registry, and keeps a probe on each one that somebody has. */
#include "tracepoint.h"
#include "registry.h"

/* Changing the list takes this lock and then the registry's, so either is enough to walk it. */
static DEFINE_MUTEX(tracepoints_lock);
static HLIST_HEAD(tracepoints);

/* Returns -EEXIST if a tracepoint of this name is there already.  Adding one twice does nothing. */
int profring_tracepoint_add(struct profring_tracepoint *tracepoint)
{
	int err = 0;

	mutex_lock(&tracepoints_lock);
	mutex_lock(&profring_registry_lock);
	if (hlist_unhashed(&tracepoint->node)) {
		err = profring_registry_add_tracepoint(tracepoint);
		if (!err)
			hlist_add_head(&tracepoint->node, &tracepoints);
	}
	mutex_unlock(&profring_registry_lock);
	mutex_unlock(&tracepoints_lock);
	return err;
}

static int set_probe(struct profring_tracepoint *tracepoint, bool on)
{
	int err;

	if (!tracepoint->probe || on == tracepoint->is_probed)
		return 0;
	if (on)
		err = tracepoint_probe_register(tracepoint->call->tp, tracepoint->probe,
						tracepoint);
	else
		err = tracepoint_probe_unregister(tracepoint->call->tp, tracepoint->probe,
						  tracepoint);
	if (!err)
		tracepoint->is_probed = on;
	return err;
}

/* The probe may be running until tracepoint_synchronize_unregister(). */
void profring_tracepoint_remove(struct profring_tracepoint *tracepoint)
{
	mutex_lock(&tracepoints_lock);
	mutex_lock(&profring_registry_lock);
	hlist_del_init(&tracepoint->node);
	profring_registry_remove_event(&tracepoint->event);
	tracepoint->event.tag = 0;
	mutex_unlock(&profring_registry_lock);
	set_probe(tracepoint, false);
	mutex_unlock(&tracepoints_lock);
}

/* Returns the first error, after trying all the other tracepoints too. */
int profring_tracepoints_sync(void)
{
	struct profring_tracepoint *tracepoint;
	int result = 0;

	mutex_lock(&tracepoints_lock);
	hlist_for_each_entry(tracepoint, &tracepoints, node) {
		int err = set_probe(tracepoint, READ_ONCE(tracepoint->is_wanted));

		result = result ?: err;
	}
	mutex_unlock(&tracepoints_lock);
	return result;
}

/* The direct tracepoint that has @id in tracefs, or NULL. */
struct profring_entry *profring_tracepoint_find(u64 id)
{
	struct profring_tracepoint *tracepoint;

	hlist_for_each_entry(tracepoint, &tracepoints, node)
		if (tracepoint->probe && tracepoint->call->event.type == id)
			return tracepoint->event.entry;
	return NULL;
}
