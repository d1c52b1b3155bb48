/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The BPF program that reads a probe's strings, and its numbers in memory.
 *
 * The kernel can fetch strings itself, but nothing bounds their sum. A uprobe has one page for them,
 * and a kprobe two. Past that the kernel warns, and before Linux 6.12 a uprobe may overrun its page.
 * So only a kprobe with at most one long string is left to a kernel that is new enough, which then
 * needs no BPF, filters by the string, and spends nothing on the tasks that are not recorded.
 */
#ifndef PROFRING_CAPTURE_PROBES_FETCHER_H
#define PROFRING_CAPTURE_PROBES_FETCHER_H

#include "capture/probes/bpf.h"
#include "capture/probes/fetched.h"
#include "capture/probes/sites.h"

enum fetcher_need {
	FETCHER_NEEDLESS,
	/* The kernel's own fetching is safe, but may take an empty string for an absent one. */
	FETCHER_BETTER,
	FETCHER_REQUIRED,
};

enum fetcher_need fetcher_need(const struct values *columns, bool kernel);

/* Gives each value in memory its key. Returns the program's descriptor or a negative errno. */
int fetcher_load(struct fetched *fetched, struct sites *sites, const struct values *columns,
		 bool kernel);

/*
 * For the end of another program, whose stack and registers it overwrites: writes the word in the
 * register @value under the key in the register @key. Both must last across calls of helpers.
 */
void fetcher_write_word(struct assembly *out, struct fetched *fetched, u8 key, u8 value);

#endif
