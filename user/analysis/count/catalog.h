/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The names, sites and tasks that workers have met, shared so that each is made once. Its
 * strings are pooled: equal names have equal addresses, in every worker. Workers cache what they
 * get, so the lock is taken once for each distinct thing rather than for each sample.
 */
#ifndef PROFRING_ANALYSIS_COUNT_CATALOG_H
#define PROFRING_ANALYSIS_COUNT_CATALOG_H

#include <regex.h>

#include "analysis/filter/filter.h"
#include "base/strings.h"

struct site_key {
	struct object *object;
	const struct symbol *symbol;
	/* 0 for a whole function, a whole source line, or all of an object's unnamed addresses. */
	u64 addr;
	/* A string of the catalog. */
	const char *file;
	u32 line;
	u8 cpumode, inlined, cut, unused;
};

struct known_site {
	struct site site;
	/* The first input that it was met in. */
	u32 input;
	/* In report.sites, once they are sorted. */
	u32 index;
	/* A filter rejects it. */
	bool hidden;
	/* It matches -p. */
	bool parent;
	/* It is the program's own code: see is_program_code(). */
	bool program;
};

struct known_task {
	struct task task;
	/* In report.tasks, once they are sorted. */
	u32 index;
};

struct site_slot {
	struct site_key key;
	struct known_site *known;
};

struct task_slot {
	struct task key;
	struct known_task *known;
};

struct label_slot {
	/* Both are strings of the catalog. */
	struct {
		const char *event, *text;
	} key;
	const char *label;
};

/* A zeroed one is empty, and hides nothing. */
struct catalog {
	pthread_mutex_t lock;
	struct strings strings;
	struct arena arena;
	TABLE(struct site_slot) sites;
	TABLE(struct task_slot) tasks;
	TABLE(struct label_slot) labels;

	const struct filter *filter;
	/* -p, or NULL. */
	const regex_t *parent;
	u32 input;
	bool needs_names, needs_program, fold_unnamed;
};

const char *catalog_string(struct catalog *catalog, const char *text, size_t len);

/* What people read in place of @text, of an event of @format. If it has none yet, it gets @label. */
const char *catalog_label(struct catalog *catalog, const struct event_format *format,
			  const char *text, const char *label);

/* @addr is the address that led to the site. A source line's site keeps the lowest. */
const struct known_site *catalog_site(struct catalog *catalog, const struct site_key *key,
				      u64 addr);

/* @comm is NULL for a thread with no name; @host is pooled already. */
const struct known_task *catalog_task(struct catalog *catalog, const char *host, const char *comm,
				      u32 pid, u32 tid);

/* Fills in report.sites and report.tasks, and the index of each. */
void catalog_publish(struct catalog *catalog, struct report *report);

void catalog_free(struct catalog *catalog);

#define ADDRESS_TEXT_SIZE sizeof("0x0123456789abcdef")

/* As perf prints an address that has no symbol. Returns the length. */
size_t address_text(char *text, u64 addr);

#endif
