/* SPDX-License-Identifier: GPL-2.0 */
/* Queries that choose printk lines, in dynamic debug's language. */
#ifndef _PROFRING_PRINTK_QUERY_H
#define _PROFRING_PRINTK_QUERY_H

#include <linux/list.h>
#include <linux/profring.h>

struct seq_file;

enum profring_query_term {
	PROFRING_QUERY_MODULE,
	PROFRING_QUERY_FILE,
	PROFRING_QUERY_FUNCTION,
	PROFRING_QUERY_FORMAT,
	PROFRING_QUERY_TERMS,
};

/**
 * struct profring_query - some lines, and what to do with them; one allocation
 * @node: in a list of queries
 * @terms: each a glob, but for a part of the format; NULL matches any line
 * @first_line: the least line number that matches
 * @last_line: the greatest
 * @turns_on: else it turns the lines off
 * @text: what @terms point into
 */
struct profring_query {
	struct list_head node;
	const char *terms[PROFRING_QUERY_TERMS];
	u32 first_line;
	u32 last_line;
	bool turns_on;
	char text[];
};

int profring_queries_parse(char *text, struct list_head *queries);
bool profring_query_matches(const struct profring_query *query,
			    const struct profring_printk_site *site);
bool profring_query_covers(const struct profring_query *query, const struct profring_query *other);
void profring_query_show(const struct profring_query *query, struct seq_file *file);

#endif /* _PROFRING_PRINTK_QUERY_H */
