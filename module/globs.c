// SPDX-License-Identifier: GPL-2.0
/* Parses blackbox=, and matches the names of events and tracepoints against its globs. */
#include <linux/ctype.h>
#include <linux/glob.h>
#include <linux/module.h>

#include "blackbox.h"
#include "box_counter.h"
#include "compat.h"
#include "globs.h"
#include "tracepoint.h"

#define MAX_GLOBS_SIZE 1024
#define DEFAULT_GLOBS "*:printk"

/* Under the registry's lock. */
static char globs[MAX_GLOBS_SIZE] = DEFAULT_GLOBS;

/* Copies the next glob at *@at, and moves past it.  Returns false at the end of the list. */
static bool next_glob(const char **at, char glob[PROFRING_NAME_SIZE])
{
	size_t length;

	*at += strspn(*at, ",");
	length = strcspn(*at, ",");
	strscpy(glob, *at, length + 1);
	*at += length;
	return length;
}

/* "*" and "*:printk" are about drivers, and must not turn on all that the kernel can trace. */
static bool names_a_system(const char *glob)
{
	return !strchr("*?[", *glob);
}

static bool wants(const char *name, bool is_kernels)
{
	char glob[PROFRING_NAME_SIZE];

	for (const char *at = globs; next_glob(&at, glob);)
		if ((!is_kernels || names_a_system(glob)) && glob_match(glob, name))
			return true;
	return false;
}

/* A driver's tracepoints that are direct count among its own events. */
bool profring_globs_want(const struct profring_entry *entry)
{
	const struct profring_tracepoint *tracepoint = entry->tracepoint;

	return wants(entry->name,
		     tracepoint && !(tracepoint->probe && profring_call_module(tracepoint->call)));
}

bool profring_globs_want_tracepoint(const char *name)
{
	bool is_wanted;

	mutex_lock(&profring_registry_lock);
	is_wanted = profring_box_is_on() && wants(name, true);
	mutex_unlock(&profring_registry_lock);
	return is_wanted;
}

/* Whether any tracepoint could match. */
bool profring_globs_name_a_system(void)
{
	char glob[PROFRING_NAME_SIZE];
	bool found = false;

	mutex_lock(&profring_registry_lock);
	for (const char *at = globs; profring_box_is_on() && next_glob(&at, glob);)
		found |= names_a_system(glob);
	mutex_unlock(&profring_registry_lock);
	return found;
}

static bool keeps_a_match(const char *glob)
{
	struct profring_entry *entry;

	for (entry = profring_entry_from(0); entry; entry = profring_entry_from(entry->type + 1))
		if (entry->boxed && !entry->boxed->off && glob_match(glob, entry->name))
			return true;
	return false;
}

/* A glob that never will match cannot be told from one whose driver is still to come. */
static void log_idle_globs(void)
{
	char glob[PROFRING_NAME_SIZE];

	mutex_lock(&profring_registry_lock);
	for (const char *at = globs; profring_box_is_on() && next_glob(&at, glob);)
		if (strcmp(glob, DEFAULT_GLOBS) && !keeps_a_match(glob))
			pr_notice("profring: blackbox: \"%s\" matches no event so far%s\n", glob,
				  names_a_system(glob) ?
					  "" :
					  "; a tracepoint's glob must begin with its system");
	mutex_unlock(&profring_registry_lock);
}

/* Does what a change of the parameters needs, and that cannot be done under the registry's lock. */
void profring_globs_sync(void)
{
	profring_box_counters_sync();
	if (profring_tracepoints_sync())
		pr_warn("profring: the black box misses a tracepoint, whose probe was refused\n");
	log_idle_globs();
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
	profring_box_offer_all();
	mutex_unlock(&profring_registry_lock);
	profring_globs_sync();
	return 0;
}

static int get_globs(char *to, const struct kernel_param *param)
{
	return scnprintf(to, PAGE_SIZE, "%s\n", globs);
}

static const struct kernel_param_ops globs_ops = { .set = set_globs, .get = get_globs };
module_param_cb(blackbox, &globs_ops, NULL, 0644);
MODULE_PARM_DESC(blackbox, "the events that the black box keeps: GLOB[,GLOB]...");
