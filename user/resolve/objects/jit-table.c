// SPDX-License-Identifier: GPL-2.0
/*
 * An index of JIT functions by address.
 *
 * Functions are hashed by address, so that adding one costs the same however many there are. Each
 * level has buckets 16 times as wide as the one below. A function goes to the lowest level whose
 * buckets are as wide as it is, and so lies in one or two of them.
 */
#include "resolve/objects/jit-table.h"

#include "base/search.h"

#define NR_LEVELS 14
#define FIRST_ROOM 8
/* Of each level, in the search for a function that a very large one covers. */
#define MAX_PROBES 1024

static unsigned int level_shift(unsigned int level)
{
	return 10 + 4 * level;
}

static u64 bucket_key(unsigned int level, u64 index)
{
	return index * NR_LEVELS + level;
}

static const struct jit_bucket *find_bucket(const struct jit_table *table, unsigned int level,
					    u64 index)
{
	u64 key = bucket_key(level, index);

	return table->levels >> level & 1 ? table_find(&table->buckets, &key) : NULL;
}

static bool overlaps_bucket(const struct jit_bucket *bucket, const struct symbol *symbol)
{
	for (size_t i = bucket ? bucket->functions.len : 0; i--;) {
		const struct symbol *other = &bucket->functions.items[i]->symbol;

		if (other->start < symbol->end && symbol->start < other->end)
			return true;
	}
	return false;
}

static bool overlaps_any(const struct jit_table *table, const struct symbol *symbol)
{
	for (unsigned int level = 0; table->levels >> level; level++) {
		u64 first = symbol->start >> level_shift(level);
		u64 last = min((symbol->end - 1) >> level_shift(level), first + MAX_PROBES);

		for (u64 index = first; index <= last; index++)
			if (overlaps_bucket(find_bucket(table, level, index), symbol))
				return true;
	}
	return false;
}

/* Most buckets never outgrow their first room, and the arena gives that far quicker than malloc(). */
static void add_to_bucket(struct jit_table *table, struct jit_bucket *bucket,
			  const struct jit_function *function)
{
	typeof(bucket->functions) *list = &bucket->functions;

	if (list->len == list->room) {
		const struct jit_function **old = list->items;

		list->room = 2 * list->room ?: FIRST_ROOM;
		list->items = arena_alloc(&table->arena, list->room * sizeof(function));
		if (old)
			memcpy(list->items, old, list->len * sizeof(function));
	}
	list->items[list->len++] = function;
}

const struct jit_function *jit_table_take(struct jit_table *table,
					  const struct jit_function *function)
{
	u64 start = function->symbol.start, last = function->symbol.end - 1;
	struct jit_function *copy;
	unsigned int level = 0;

	if (start >= function->symbol.end)
		return NULL;
	copy = arena_alloc(&table->arena, sizeof(*copy));
	*copy = *function;
	copy->reuses = table->finds_reuse && overlaps_any(table, &copy->symbol);
	if (copy->reuses && copy->time)
		vec_push(&table->timed_reuses, copy);
	vec_push(&table->functions, copy);
	while (level < NR_LEVELS - 1 && (last - start) >> level_shift(level))
		level++;
	table->levels |= 1U << level;
	for (u64 index = start >> level_shift(level); index <= last >> level_shift(level);
	     index++) {
		u64 key = bucket_key(level, index);

		add_to_bucket(table, table_add(&table->buckets, &key), copy);
	}
	return copy;
}

const struct jit_function *jit_table_add(struct jit_table *table, const struct jit_function *from)
{
	struct jit_function copy = *from;
	struct jit_line *lines = NULL;

	copy.symbol.name =
		arena_strndup(&table->arena, from->symbol.name, strlen(from->symbol.name));
	if (from->nr_lines)
		copy.lines = lines = arena_alloc(&table->arena, from->nr_lines * sizeof(*lines));
	for (u32 i = 0; i < from->nr_lines; i++) {
		lines[i] = from->lines[i];
		lines[i].file = strings_add(&table->files, lines[i].file);
	}
	if (from->frames_size)
		copy.frames = memcpy(arena_alloc(&table->arena, from->frames_size), from->frames,
				     from->frames_size);
	return jit_table_take(table, &copy);
}

static size_t count_known(const struct jit_bucket *bucket, u64 known)
{
	return count_leading(i, bucket->functions.len, bucket->functions.items[i]->number <= known);
}

/* Narrows @around to addresses that have the same answer. */
static bool covers(const struct jit_function *function, u64 addr, struct range *around)
{
	const struct symbol *symbol = &function->symbol;

	if (symbol->end <= addr)
		around->start = max(around->start, symbol->end);
	else if (symbol->start > addr)
		around->end = min(around->end, symbol->start);
	else
		range_narrow(around, &(struct range){ symbol->start, symbol->end });
	return symbol->start <= addr && addr < symbol->end;
}

static const struct jit_function *last_known(const struct jit_bucket *bucket, u64 addr, u64 known,
					     struct range *around)
{
	for (size_t i = count_known(bucket, known); i--;) {
		if (covers(bucket->functions.items[i], addr, around))
			return bucket->functions.items[i];
	}
	return NULL;
}

static const struct jit_function *first_later(const struct jit_table *table, u64 addr, u64 known,
					      struct range *around)
{
	const struct jit_function *found = NULL;

	for (unsigned int level = 0; table->levels >> level; level++) {
		const struct jit_bucket *bucket =
			find_bucket(table, level, addr >> level_shift(level));

		for (size_t i = bucket ? count_known(bucket, known) : 0;
		     bucket && i < bucket->functions.len; i++) {
			const struct jit_function *function = bucket->functions.items[i];

			if (found && function->number > found->number)
				break;
			if (covers(function, addr, around))
				found = function;
		}
	}
	return found;
}

const struct jit_function *jit_table_find(const struct jit_table *table, u64 addr, u64 known,
					  struct range *around)
{
	const struct jit_function *found = NULL;
	struct range same = { 0, U64_MAX };

	for (unsigned int level = 0; table->levels >> level; level++) {
		u64 mask = (1ULL << level_shift(level)) - 1;
		const struct jit_bucket *bucket =
			find_bucket(table, level, addr >> level_shift(level));
		const struct jit_function *last =
			bucket ? last_known(bucket, addr, known, &same) : NULL;

		range_narrow(&same, &(struct range){ addr & ~mask, (addr | mask) + 1 ?: U64_MAX });
		if (last && (!found || last->number > found->number))
			found = last;
	}
	found = found ?: first_later(table, addr, known, &same);
	if (around)
		*around = found ? same : (struct range){ addr, addr + 1 };
	return found;
}

void jit_table_compact(struct jit_table *table)
{
	struct jit_table kept = {};

	vec_for_each(each, &table->functions) {
		struct jit_function function = **each;

		function.time = 0;
		if (jit_table_find(table, function.symbol.start, U64_MAX, NULL) == *each ||
		    jit_table_find(table, function.symbol.end - 1, U64_MAX, NULL) == *each)
			jit_table_add(&kept, &function);
	}
	kept.finds_reuse = table->finds_reuse;
	jit_table_free(table);
	*table = kept;
}

void jit_table_free(struct jit_table *table)
{
	table_free(&table->buckets);
	vec_free(&table->functions);
	vec_free(&table->timed_reuses);
	arena_free(&table->arena);
	strings_free(&table->files);
	*table = (struct jit_table){};
}
