/* SPDX-License-Identifier: GPL-2.0 */
/* The sites of a probe: the instructions that it is on, and the values that each can record. */
#ifndef PROFRING_CAPTURE_PROBES_SITES_H
#define PROFRING_CAPTURE_PROBES_SITES_H

#include "base/buffer.h"
#include "base/parse.h"
#include "base/strings.h"
#include "capture/probes/clobbers.h"
#include "capture/probes/types.h"

/* arg1 to arg6. */
#define NR_ARGUMENTS 6
/* Each field of an event has a bit in its PROBE_ABSENT, which is a field too. */
#define MAX_FIELDS 65
/* Longer strings are cut. A span's two records may each have one, and together 64 KiB. */
#define MAX_STRING 32000
/* Added to a length that is only the most that a string may have, as an array's size is. */
#define AT_MOST (1ULL << 62)
/* An integer's PROBE_SIZE is its bits, plus its first bit times this; negated if it has a sign. */
#define FIRST_BIT_UNIT 128
/* The kernel refuses this address at a glance, where 0 would cost a page fault. */
#define NOWHERE_ADDRESS 0x8080000000000000

/* A structure is found in at most this many registers or places in memory. */
#define MAX_PARTS 4

/* Where some bytes of a structure are. A place in memory is that of the first. */
struct part {
	u32 offset, size;
	const char *place;
};

/* The one of MAX_PARTS @parts that has the @size bytes at @offset, or NULL. */
const struct part *parts_find(const struct part *parts, u64 offset, u64 size);

struct value {
	const char *name;
	/*
	 * In tracefs's syntax, such as "%di" or "+8(%sp)"; NULL if the site does not have it. Only a
	 * fetcher can read a place with an index and its scale, such as "+8(%ax,%di,4)". Nor can
	 * tracefs read ",-24+16(%di)": the address of a virtual base of the object at "+16(%di)", whose
	 * vtable has the distance at -24.
	 */
	const char *place;
	/* The kernel's name for the field's type, such as "s32" or "string". */
	const char *fetched_as;
	/* As in the source, for --field to find members by. A column keeps only an enum or a bool. */
	struct data_type type;
	struct part parts[MAX_PARTS];
	/* Unless @bits is 0, the value is only those bits of what is at @place. */
	u8 first_bit, bits;
	/* It is from --field, and so is never left out. */
	bool asked;
	/* Of a text that need not end in a NUL: the place and the type of its length; or NULL. */
	const char *length, *length_as;
	/* Of a column: the kernel may fail to read it, which capture/probes/amendments.h then tells. */
	bool witnessed;
	/* An unsigned value of 64 bits in a field that other sites make signed; or the column of one. */
	bool either_sign;
	/* A number in memory that is no member of a structure, and so may have a long text behind it. */
	bool may_be_in_text;
	/* What capture/probes/fetcher.h calls the value, or 0. */
	u32 key;
};

static inline bool is_string(const struct value *value)
{
	return !strcmp(value->fetched_as, "string");
}

/* In bytes. */
static inline u32 number_size(const struct value *value)
{
	return strtoul(value->fetched_as + 1, NULL, 10) / 8;
}

struct values {
	struct value *items;
	size_t len, room;
};

struct site {
	/* In tracefs's syntax: "PATH:OFFSET", or a function of the kernel. */
	const char *where;
	/* That OFFSET, or the address in the kernel. 0 if that is unknown, and at a kretprobe. */
	u64 offset;
	/* For messages. */
	const char *function;
	struct values values;
	/* The module whose types say where those are, if the site comes back with any build of it. */
	const char *typed_by;
	/* Of an entry: what the call may have done before it. */
	struct clobbers clobbers;
	/* Of a uretprobe's exit: how many calls it ends before that of this site. */
	u32 level;
	/* The exit is the instruction that the call returns to. */
	bool in_caller;
};

struct sites {
	struct site *items;
	size_t len, room;
};

struct value *values_find(const struct values *values, const char *name);
/* A value of the same name is replaced. */
void values_set(struct values *values, struct value value);

/* Whether the kernel takes @name for a field, and it is none of our own. */
bool is_field_name(const char *name);

void sites_free(struct sites *sites);

/*
 * Gives integers of one name and different types one wide field. Gives each site the bits that it has
 * of such a field or of a bit field, and likewise a string's length, if any has one.
 */
void sites_add_sizes(struct sites *sites, struct strings *texts);

/*
 * Puts in @columns the fields of an event that has all of @sites: each value that some site has,
 * with a mask of those that a record lacks if some site may lack any, or has PROBE_ABSENT.
 */
void sites_columns(const struct sites *sites, struct values *columns);

/* The place of @column at @site, or NULL. */
const char *site_place(const struct site *site, const struct value *column);
/* Likewise, but NULL too unless the kernel may fail to read it. */
const char *site_witnessed_place(const struct site *site, const struct value *column);

/* Appends the arguments of @site's definition. With @keyed, the event has a fetcher. */
void site_arguments(const struct site *site, const struct values *columns, bool keyed,
		    struct buffer *out);

/*
 * Rewrites the kernel's @format of an event with @columns, so that it prints none of our own
 * fields, and prints an enum by its constants and "function" by its name in @functions. The addresses
 * of a probe in the @kernel are printed by name.
 */
void format_for_readers(struct buffer *format, const struct values *columns,
			const struct words *functions, bool kernel);

#endif
