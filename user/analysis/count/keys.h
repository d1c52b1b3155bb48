/* SPDX-License-Identifier: GPL-2.0 */
/* Sort keys. Each gives a word for an entry; entries with the same words fall in the same row. */
#ifndef PROFRING_ANALYSIS_COUNT_KEYS_H
#define PROFRING_ANALYSIS_COUNT_KEYS_H

#include "analysis/count/dictionary.h"
#include "decode/trace/fields.h"
#include "decode/perf/processes.h"
#include "resolve/space/spaces.h"

/* A code address, as far as the keys tell addresses apart. */
struct addr_location {
	const struct site_entry *site;
	/* In the object; where there is a symbol, only under NEEDS_ADDRESS. */
	u64 addr;
	/* "file:line" and the file's base name, under NEEDS_LINE. */
	const char *line, *file;
};

/* Spares the dictionary's lock for the texts that a thread meets again and again. Zero it first. */
struct text_cache {
	struct buffer scratch;
	const char *recent[256];
};

/* What a key may look at. Which members are set follows from its scope. */
struct entry {
	const struct profile *profile;
	struct dictionary *dictionary;
	struct text_cache *texts;
	const struct task *task;
	u32 input;

	const struct sample *sample;
	/* The sample's time, or the start of the part of a wait that is being counted. */
	u64 time;
	const struct thread_view *view;
	const struct processes *processes;
	/* The innermost callers that match -p, and that are the program's own; or NULL. */
	const struct site_entry *parent, *program;
	/* The format of the sample's event, and key_field() of it for this key. Either may be NULL. */
	const struct event_format *format;
	const struct field *field;

	/* For a branch, @at is its target. */
	const struct addr_location *at, *from;
	const struct branch *branch;
};

/* How often a key's word can change. It is worked out no more often than that. */
enum key_scope {
	SCOPE_TASK,
	SCOPE_SAMPLE,
	SCOPE_LOCATION,
	SCOPE_BRANCH
};

enum {
	NEEDS_NAME = 1 << 0,
	NEEDS_ADDRESS = 1 << 1,
	NEEDS_LINE = 1 << 2,
	NEEDS_PARENT = 1 << 3,
	/* A site for each address that has no symbol, rather than one for all those of an object. */
	NEEDS_SITES = 1 << 4,
	/* The key is of a branch's source: it looks at @from where its twin looks at @at. */
	KEY_FROM = 1 << 5,
	/* Its cells carry a level. */
	KEY_SYMBOL = 1 << 6,
	/* Its cells are decimal numbers. */
	KEY_NUMERIC = 1 << 7,
	/* A row shows the sum over its samples. */
	KEY_SUMMED = 1 << 8,
	NEEDS_PROGRAM = 1 << 9,
	/* The word is a number, and rows are told apart and ordered by that and not by its text. */
	KEY_NUMBER = 1 << 10,
	KEY_SIGNED = 1 << 11,
	/* The word is the lowest number of a range: a power of two, or a multiple of @quantum. */
	KEY_LOG2 = 1 << 12,
	KEY_TIME = 1 << 13,
	KEY_RANGES = KEY_LOG2 | KEY_TIME,
	/* An event's field of the same name goes first. */
	KEY_YIELDS = 1 << 14,
	KEY_NANOSECONDS = 1 << 15,
	/* The word is the id of a process or a thread. */
	KEY_TASK_ID = 1 << 16,
	NEEDS_PROCESSES = 1 << 17,
	/* The word is a text that has a dictionary_label(). */
	KEY_LABELLED = 1 << 18,
	/* The word is a system call's number, with COMPAT_SYSCALL for that of a 32-bit program. */
	KEY_SYSCALL = 1 << 19,
	/* The word is a quantity, so a field in network order is turned round first. */
	KEY_AS_SHOWN = 1 << 20,
	/* One word may stand for two numbers: a negative one, and one past 2^63. */
	KEY_EITHER_SIGN = 1 << 21,
};

#define COMPAT_SYSCALL (1ULL << 32)

struct key {
	const char *name, *title;
	enum key_scope scope;
	unsigned int flags;
	u64 (*word)(const struct key *key, const struct entry *entry);
	/* NULL when the word is a string of the dictionary, or an address: see word_is_address(). */
	void (*text)(struct buffer *out, u64 word);
	/* "field" or "event.field", for a key that reads one. */
	const char *field;
	u64 quantum;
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

/* An event that keys will be applied to. @format may be NULL. */
struct keyed_event {
	const struct event *event;
	const struct event_format *format;
};

struct keyed_events {
	struct keyed_event *items;
	size_t len, room;
};

/* One of the keys that every recording has, in any letter case; or NULL. */
const struct key *key_find(const char *name);

/* Appends the names of those keys. */
void keys_list(struct buffer *out);

/* Such a key, a field of @events, or NUMBER.log2. The key's strings are put in @pool. */
int key_parse(struct key *key, const char *name, const struct keyed_events *events,
	      struct strings *pool, struct error *err);

/* As key_parse(), for --value: a numeric field, or a number that samples have, such as "period". */
int key_parse_number(struct key *key, const char *name, const struct keyed_events *events,
		     struct strings *pool, struct error *err);

/* The field of @format that @key reads, or NULL. */
const struct field *key_field(const struct key *key, const struct event_format *format);

/* The lowest number of a range. That of a negative number mirrors its magnitude's: -7 to -4. */
static inline u64 log2_range(u64 number, bool is_signed)
{
	bool negative = is_signed && (s64)number < 0;
	u64 power = number ? 1ULL << (63 - __builtin_clzll(negative ? -number : number)) : 0;

	return !negative || (s64)power < 0 ? power : 1 - 2 * power;
}

/* Whether the number that @key has for @entry has a sign. Its events and its records may differ. */
static inline bool key_is_signed(const struct key *key, const struct entry *entry)
{
	return key->word ? key->flags & KEY_SIGNED : field_is_signed(entry->field, entry->sample);
}

/* False if the key is of a number that @entry lacks, or that lies beyond the key's ranges. */
static __always_inline bool key_word(const struct key *key, const struct entry *entry, u64 *word)
{
	const struct field *field = entry->field;

	*word = 0;
	if (key->word) {
		*word = key->word(key, entry);
	} else if (field && field->kind < FIELD_STRING && field->place == FIELD_FIXED &&
		   field_is_present(field, entry->sample)) {
		*word = field_integer(field, entry->sample->raw + field->offset);
		if (unlikely(field->reversed) && key->flags & KEY_AS_SHOWN)
			*word = field_shown_number(field, *word);
	} else {
		return false;
	}
	if (key->flags & KEY_LOG2 && key->flags & KEY_SIGNED && (s64)*word < 0 &&
	    !key_is_signed(key, entry))
		return false;
	if (key->flags & KEY_LOG2)
		*word = log2_range(*word, key->flags & KEY_SIGNED);
	else if (unlikely(key->flags & KEY_SYSCALL) &&
		 entry->sample->user_abi == PERF_SAMPLE_REGS_ABI_32)
		*word |= COMPAT_SYSCALL;
	return true;
}

static inline bool word_is_compat_syscall(const struct key *key, u64 word)
{
	return key->flags & KEY_SYSCALL && (word & ~(u64)U32_MAX) == COMPAT_SYSCALL;
}

void key_text(const struct key *key, u64 word, struct buffer *out);

/* @entry->texts->scratch as a word. */
u64 key_pool_scratch(const struct entry *entry);

#endif
