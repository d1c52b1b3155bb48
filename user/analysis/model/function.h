/* SPDX-License-Identifier: GPL-2.0 */
/*
 * When two addresses are the same function: when they have the same name and the same level. So
 * overloads and static namesakes are one function, and the kernel's is never a program's. A view
 * that shows objects tells functions apart by their object too.
 */
#ifndef PROFRING_ANALYSIS_MODEL_FUNCTION_H
#define PROFRING_ANALYSIS_MODEL_FUNCTION_H

#include "analysis/model/report.h"

struct function_name {
	const char *sym;
	/* NULL stands for the function in every object. */
	const char *dso;
	/* As cell.level. */
	char level;
};

/* As perf marks a symbol. */
static inline char cpumode_level(u32 cpumode)
{
	static const char levels[PERF_RECORD_MISC_CPUMODE_MASK + 1] = {
		[PERF_RECORD_MISC_KERNEL] = 'k',
		[PERF_RECORD_MISC_HYPERVISOR] = 'H',
		[PERF_RECORD_MISC_GUEST_KERNEL] = 'g',
		[PERF_RECORD_MISC_GUEST_USER] = 'u',
	};

	return (char)(levels[cpumode] ?: '.');
}

static inline struct function_name site_function(const struct site *site)
{
	return (struct function_name){ site->sym, site->dso, site->level };
}

/* 0 if the sites are of one function, in whatever objects. */
static inline int function_order(const struct site *a, const struct site *b)
{
	return strcmp(a->sym, b->sym) ?: compare(a->level, b->level);
}

/* How @site is ordered against the sites of @function: 0 if it is one of them. */
static inline int site_order(const struct site *site, struct function_name function)
{
	return function_order(site, &(struct site){ .sym = function.sym, .level = function.level }) ?:
		       strcmp(site->dso, function.dso ?: site->dso);
}

#endif
