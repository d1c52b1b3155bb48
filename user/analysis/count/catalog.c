// SPDX-License-Identifier: GPL-2.0
#include "analysis/count/catalog.h"

#include "analysis/count/program-code.h"
#include "analysis/model/function.h"

size_t address_text(char *text, u64 addr)
{
	/* perf's "%#.16llx" gives 0 no prefix. */
	size_t len = addr ? 2 : 0;

	text[0] = '0';
	text[1] = 'x';
	for (int shift = 60; shift >= 0; shift -= 4)
		text[len++] = "0123456789abcdef"[addr >> shift & 15];
	text[len] = 0;
	return len;
}

const char *catalog_string(struct catalog *catalog, const char *text, size_t len)
{
	pthread_mutex_lock(&catalog->lock);
	text = strings_addn(&catalog->strings, text, len);
	pthread_mutex_unlock(&catalog->lock);
	return text;
}

const char *catalog_label(struct catalog *catalog, const struct event_format *format,
			  const char *text, const char *label)
{
	struct label_slot sought = { .key.text = text }, *slot;

	pthread_mutex_lock(&catalog->lock);
	sought.key.event = strings_add(&catalog->strings, format->name ?: "");
	slot = table_add(&catalog->labels, &sought.key);
	label = slot->label = slot->label ?: label;
	pthread_mutex_unlock(&catalog->lock);
	return label;
}

static char *site_name(const struct catalog *catalog, const struct site_key *key)
{
	char *name, *marked;

	if (key->cut)
		return xstrdup(cut_text(key->cut)->frame);
	if (!key->symbol && catalog->fold_unnamed)
		return xstrdup("[unknown]");
	if (!key->symbol) {
		name = xmalloc(ADDRESS_TEXT_SIZE);
		address_text(name, key->addr);
		return name;
	}
	name = symbol_demangle(key->object, key->symbol);
	if (!key->inlined)
		return name;
	marked = xasprintf("%s (inlined)", name);
	free(name);
	return marked;
}

/* The slow part, done without the lock. The caller frees the name. */
static struct known_site describe_site(const struct catalog *catalog, const struct site_key *key)
{
	struct known_site known = { .input = catalog->input };

	known.site = (struct site){
		.dso = key->object ? key->object->desc.name : "[unknown]",
		.sym = catalog->needs_names ? site_name(catalog, key) : xstrdup(""),
		.object = key->object,
		.symbol = key->symbol,
		.addr = key->addr	  ?:
				key->file ? U64_MAX :
			key->symbol	  ? key->symbol->start :
					    0,
		.file = key->file,
		.line = key->line,
		.kernel = key->cpumode == PERF_RECORD_MISC_KERNEL,
		.inlined = key->inlined,
		.level = cpumode_level(key->cpumode),
		.cut = key->cut,
	};
	known.hidden = !key->cut && catalog->filter && !filter_site(catalog->filter, &known.site);
	known.parent = catalog->parent && key->symbol && !key->inlined &&
		       !regexec(catalog->parent, known.site.sym, 0, NULL, 0);
	known.program = catalog->needs_program && is_program_code(&known.site);
	return known;
}

/* Called with the lock held. */
static struct known_site *note_address(struct known_site *known, const struct site_key *key,
				       u64 addr)
{
	if (key->file && !key->addr)
		known->site.addr = min(known->site.addr, addr);
	return known;
}

const struct known_site *catalog_site(struct catalog *catalog, const struct site_key *key, u64 addr)
{
	struct known_site *known, fresh;
	struct site_slot *slot;

	pthread_mutex_lock(&catalog->lock);
	slot = table_find(&catalog->sites, key);
	known = slot ? note_address(slot->known, key, addr) : NULL;
	pthread_mutex_unlock(&catalog->lock);
	if (known)
		return known;

	fresh = describe_site(catalog, key);
	pthread_mutex_lock(&catalog->lock);
	slot = table_add(&catalog->sites, key);
	if (!slot->known) {
		slot->known =
			memcpy(arena_alloc(&catalog->arena, sizeof(fresh)), &fresh, sizeof(fresh));
		slot->known->site.dso = strings_add(&catalog->strings, fresh.site.dso);
		slot->known->site.sym = strings_add(&catalog->strings, fresh.site.sym);
	}
	known = note_address(slot->known, key, addr);
	pthread_mutex_unlock(&catalog->lock);
	free((char *)fresh.site.sym);
	return known;
}

const struct known_task *catalog_task(struct catalog *catalog, const char *host, const char *comm,
				      u32 pid, u32 tid)
{
	struct task task = { .host = host, .pid = pid, .tid = tid };
	struct known_task *known;
	struct task_slot *slot;

	pthread_mutex_lock(&catalog->lock);
	task.comm = comm ? strings_add(&catalog->strings, comm) :
			   strings_addf(&catalog->strings, ":%d", (int)tid);
	slot = table_add(&catalog->tasks, &task);
	if (!slot->known) {
		slot->known = arena_alloc(&catalog->arena, sizeof(*known));
		slot->known->task = task;
	}
	known = slot->known;
	pthread_mutex_unlock(&catalog->lock);
	return known;
}

static int order_objects(const struct object *left, const struct object *right)
{
	const struct object_desc *a, *b;
	int order;

	if (left == right || !left || !right)
		return compare(!!left, !!right);
	a = &left->desc;
	b = &right->desc;
	order = strcmp(a->path, b->path);
	order = order ?: memcmp(&a->build_id, &b->build_id, sizeof(a->build_id));
	order = order ?: compare(a->inode, b->inode);
	order = order ?: compare(a->major, b->major);
	order = order ?: compare(a->minor, b->minor);
	return order ?: compare(a->anchor, b->anchor);
}

/* Sites are met in an order that differs from run to run, so that order must decide nothing. */
static int by_site(const void *left, const void *right)
{
	const struct known_site *a = ((const struct site_slot *)left)->known;
	const struct known_site *b = ((const struct site_slot *)right)->known;
	int order = function_order(&a->site, &b->site);

	order = order ?: strcmp(a->site.dso, b->site.dso);
	order = order ?: compare(a->input, b->input);
	order = order ?: order_objects(a->site.object, b->site.object);
	order = order ?: compare(a->site.addr, b->site.addr);
	order = order ?: compare(a->site.line, b->site.line);
	return order ?: strcmp(a->site.file ?: "", b->site.file ?: "");
}

static int by_task(const void *left, const void *right)
{
	const struct task *a = &((const struct task_slot *)left)->key;
	const struct task *b = &((const struct task_slot *)right)->key;
	int order = strcmp(a->host, b->host) ?: strcmp(a->comm, b->comm);

	return order ?: compare(a->pid, b->pid) ?: compare(a->tid, b->tid);
}

/* Sorting the entries spoils the tables for lookups, of which there are no more. */
void catalog_publish(struct catalog *catalog, struct report *report)
{
	vec_sort(&catalog->sites, by_site);
	table_for_each(slot, &catalog->sites) {
		slot->known->index = report->sites.len;
		vec_push(&report->sites, slot->known->site);
	}
	vec_sort(&catalog->tasks, by_task);
	table_for_each(slot, &catalog->tasks) {
		slot->known->index = report->tasks.len;
		vec_push(&report->tasks, slot->key);
	}
}

void catalog_free(struct catalog *catalog)
{
	strings_free(&catalog->strings);
	arena_free(&catalog->arena);
	table_free(&catalog->sites);
	table_free(&catalog->tasks);
	table_free(&catalog->labels);
}
