// SPDX-License-Identifier: GPL-2.0
/*
 * The lines that loaded drivers can print, and /proc/profring_printk, which lists and switches them
 * as /proc/dynamic_debug/control does.  A query is also kept, for the drivers that load later.
 */
#include <linux/proc_fs.h>
#include <linux/seq_file.h>
#include <linux/slab.h>

#include "printk.h"
#include "printk_lines.h"
#include "printk_query.h"
#include "registry.h"
#include "stage.h"

#define FILE_NAME "profring_printk"
#define MAX_QUERIES 1024

/* The sites of one object file.  Their strings are packed in stages, to which it holds a reference. */
struct lines {
	struct list_head node;
	struct profring_printk_table *table;
};

/* Both are under the registry's lock.  The oldest query comes first. */
static LIST_HEAD(all_lines);
static LIST_HEAD(queries);

static bool is_switched_off(const struct profring_printk_site *site)
{
	const struct profring_query *query;
	bool is_off = false;

	list_for_each_entry(query, &queries, node)
		if (profring_query_matches(query, site))
			is_off = !query->turns_on;
	return is_off;
}

static const char *why_not(int err)
{
	if (err == -E2BIG)
		return "too many arguments";
	return err == -EINVAL ? "bad format" : profring_why_not(err);
}

void profring_printk_lines_add(struct profring_printk_table *table)
{
	struct lines *lines = kmalloc(sizeof(*lines), GFP_KERNEL);
	int err;

	if (!lines || profring_stages_get()) {
		pr_warn("profring: the printks of %s stay off: out of memory\n",
			table->start->file);
		kfree(lines);
		return;
	}
	lines->table = table;
	list_add_tail(&lines->node, &all_lines);
	for (struct profring_printk_site *site = table->start; site < table->stop; site++) {
		site->is_off = is_switched_off(site);
		err = profring_registry_add_printk(site);
		if (err)
			pr_warn_ratelimited("profring: the printk at %s:%u stays off: %s\n",
					    site->file, site->line, why_not(err));
	}
}

void profring_printk_lines_remove(struct profring_printk_table *table)
{
	struct lines *lines;

	list_for_each_entry(lines, &all_lines, node) {
		if (lines->table != table)
			continue;
		for (struct profring_printk_site *site = table->start; site < table->stop; site++)
			profring_registry_remove_printk(site);
		profring_stages_put();
		list_del(&lines->node);
		kfree(lines);
		return;
	}
}

/* Takes @query, in place of the earlier ones that it overrides for certain. */
static int apply(struct profring_query *query)
{
	struct profring_query *old, *next;
	const struct lines *lines;
	size_t count = 0;

	list_for_each_entry_safe(old, next, &queries, node) {
		if (profring_query_covers(query, old)) {
			list_del(&old->node);
			kfree(old);
		} else {
			count++;
		}
	}
	if (count == MAX_QUERIES) {
		kfree(query);
		return -ENOSPC;
	}
	list_add_tail(&query->node, &queries);
	list_for_each_entry(lines, &all_lines, node) {
		for (struct profring_printk_site *site = lines->table->start;
		     site < lines->table->stop; site++) {
			if (!profring_query_matches(query, site))
				continue;
			site->is_off = !query->turns_on;
			profring_printk_update(site);
		}
	}
	return 0;
}

/* A write with a bad query changes nothing. */
static ssize_t write_queries(struct file *file, const char __user *from, size_t size, loff_t *at)
{
	struct profring_query *query, *next;
	LIST_HEAD(parsed);
	char *text;
	int err;

	if (size >= PAGE_SIZE)
		return -E2BIG;
	text = memdup_user_nul(from, size);
	if (IS_ERR(text))
		return PTR_ERR(text);
	err = profring_queries_parse(text, &parsed);
	kfree(text);
	mutex_lock(&profring_registry_lock);
	list_for_each_entry_safe(query, next, &parsed, node) {
		if (err)
			kfree(query);
		else
			err = apply(query);
	}
	mutex_unlock(&profring_registry_lock);
	return err ?: size;
}

/* A line that was inlined has a site for each copy. */
static bool is_first_copy(const struct profring_printk_site *site,
			  const struct profring_printk_table *table)
{
	for (const struct profring_printk_site *other = table->start; other < site; other++)
		if (other->line == site->line && other->function == site->function &&
		    other->format == site->format)
			return false;
	return true;
}

static void show_heading(struct seq_file *file)
{
	const struct profring_query *query;

	list_for_each_entry(query, &queries, node)
		profring_query_show(query, file);
	seq_puts(file, "# filename:lineno [module]function flags format\n");
}

static int show_lines(struct seq_file *file, void *node)
{
	const struct profring_printk_table *table;

	if (node == &all_lines) {
		show_heading(file);
		return 0;
	}
	table = list_entry(node, struct lines, node)->table;
	for (struct profring_printk_site *site = table->start; site < table->stop; site++) {
		if (!is_first_copy(site, table))
			continue;
		seq_printf(file, "%s:%u [%s]%s =%c \"", site->file, site->line, site->module,
			   site->function, site->info && !site->is_off ? 'p' : '_');
		seq_escape(file, printk_skip_level(site->format), "\t\r\n\"");
		seq_puts(file, "\"\n");
	}
	return 0;
}

static void *start_lines(struct seq_file *file, loff_t *at)
{
	mutex_lock(&profring_registry_lock);
	return seq_list_start_head(&all_lines, *at);
}

static void *next_lines(struct seq_file *file, void *node, loff_t *at)
{
	return seq_list_next(node, &all_lines, at);
}

static void stop_lines(struct seq_file *file, void *node)
{
	mutex_unlock(&profring_registry_lock);
}

static int open_lines(struct inode *inode, struct file *file)
{
	static const struct seq_operations operations = {
		.start = start_lines, .next = next_lines, .stop = stop_lines, .show = show_lines
	};

	return seq_open(file, &operations);
}

int profring_printk_lines_init(void)
{
	static const struct proc_ops operations __maybe_unused = {
		.proc_open = open_lines,
		.proc_read = seq_read,
		.proc_write = write_queries,
		.proc_lseek = seq_lseek,
		.proc_release = seq_release,
	};

	if (IS_ENABLED(CONFIG_PROC_FS) && !proc_create(FILE_NAME, 0600, NULL, &operations))
		return -ENOMEM;
	return 0;
}

/* The producers have been let go by now. */
void profring_printk_lines_exit(void)
{
	struct profring_query *query, *next;

	remove_proc_entry(FILE_NAME, NULL);
	list_for_each_entry_safe(query, next, &queries, node)
		kfree(query);
	profring_printk_exit();
}
