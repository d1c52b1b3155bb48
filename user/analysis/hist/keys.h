/* SPDX-License-Identifier: GPL-2.0 */
/* Sort keys. Each gives a word for an entry; entries with the same words fall in the same row. */
#ifndef PROFRING_ANALYSIS_HIST_KEYS_H
#define PROFRING_ANALYSIS_HIST_KEYS_H

#include "decode/fields.h"
#include "analysis/hist/catalog.h"
#include "resolve/space/spaces.h"

/* A code address, as far as the keys tell addresses apart. */
struct place {
	const struct known_site *site;
	/* In the object; where there is a symbol, only under NEEDS_ADDRESS. */
	u64 addr;
	/* "file:line", under NEEDS_LINE. */
	const char *line;
};

/* What a key may look at. Which members are set follows from its scope. */
struct entry {
	struct catalog *catalog;
	const struct task *task;

	const struct sample *sample;
	const struct thread_view *view;
	const struct known_site *parent;
	/* The format of the sample's event, or NULL; and room for a field's text. */
	const struct event_format *format;
	struct buffer *scratch;

	/* For a branch, @at is its target. */
	const struct place *at, *from;
	const struct branch *branch;
};

/* How often a key's word can change. It is worked out no more often than that. */
enum key_scope {
	SCOPE_TASK,
	SCOPE_SAMPLE,
	SCOPE_PLACE,
	SCOPE_BRANCH
};

enum {
	NEEDS_NAME = 1 << 0,
	NEEDS_ADDRESS = 1 << 1,
	NEEDS_LINE = 1 << 2,
	NEEDS_PARENT = 1 << 3,
	NEEDS_FORMAT = 1 << 4,
	/*
	 * A site for each address that has no symbol, rather than one for all those of an object.
	 */
	NEEDS_SITES = 1 << 5,
	/* The key is of a branch's source: it looks at @from where its twin looks at @at. */
	KEY_FROM = 1 << 6,
	/* Its cells carry a level. */
	KEY_SYMBOL = 1 << 7,
	KEY_NUMERIC = 1 << 8,
	/* A row shows the sum over its samples. */
	KEY_SUMMED = 1 << 9,
};

struct key {
	const char *name, *title;
	enum key_scope scope;
	unsigned int flags;
	u64 (*word)(const struct key *key, const struct entry *entry);
	/* NULL when the word is a string of the catalog, or an address: see word_is_address(). */
	void (*text)(struct buffer *out, u64 word);
};

/*
 * A stripped program has a row for each address, so those are not made into strings until they are
 * shown. Strings are aligned, and an odd word holds an address above its lowest bit.
 */
static inline bool word_is_address(u64 word)
{
	return word & 1;
}

static inline u64 word_address(u64 word)
{
	return (s64)word >> 1;
}

/* One of the keys that every recording has, in any letter case; or NULL. */
const struct key *key_find(const char *name);

/* Appends the names of those keys. */
void keys_list(struct buffer *out);

/* The field that "field" or "event.field" stands for in @format, or NULL. */
const struct field *key_field(const struct event_format *format, const char *name);

/* A key for a field of tracepoints and typed events. @name outlives it. */
struct key key_for_field(const char *name, bool numeric);

#endif
