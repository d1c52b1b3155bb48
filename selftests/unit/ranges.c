// SPDX-License-Identifier: GPL-2.0
#include <kselftest_harness.h>

#undef ARRAY_SIZE
#undef __printf
#include "resolve/elf/list.h"
#include "resolve/objects/jit-table.h"

#define ROUNDS 200
#define SPAN 400

/* Near 0, near the top, and spread so widely that most of the directory is empty. */
static u64 place(int round, u64 at)
{
	static const u64 bases[] = { 0, U64_MAX - 2 * SPAN, 0 }, scales[] = { 1, 1, 1ULL << 50 };

	return bases[round % 3] + at * scales[round % 3];
}

static void fill_at_random(struct symbol_list *list, int round)
{
	srandom(round);
	for (int i = 0; i < round / 2; i++) {
		u64 start = random() % SPAN, size = random() % (i % 7 ? 12 : SPAN);

		list_add(list, place(round, start), place(round, start + size), "", 0);
	}
	list_finish(list);
}

static const struct symbol *search(const struct symbol_list *list, u64 addr, size_t known)
{
	const struct symbol *found = NULL;

	vec_for_each(symbol, &list->symbols)
		if (symbol->start <= addr && addr < symbol->end &&
		    (!found || symbol < list->symbols.items + known))
			found = symbol;
	return found;
}

/* NOLINTBEGIN(bugprone-suspicious-semicolon): the harness's assertions end in a for */
TEST(last_range_wins_and_holds_as_far_as_it_says)
{
	for (int round = 0; round < ROUNDS; round++) {
		struct symbol_list list = {};

		fill_at_random(&list, round);
		for (u64 at = 0; at < 2 * SPAN; at++) {
			u64 addr = place(round, at);
			const struct symbol *wanted = search(&list, addr, list.symbols.len);
			struct range around;

			ASSERT_EQ(wanted, list_find(&list, addr, &around));
			ASSERT_TRUE(around.start <= addr && addr < around.end);
			ASSERT_EQ(wanted, search(&list, around.start, list.symbols.len));
			ASSERT_EQ(wanted, search(&list, around.end - 1, list.symbols.len));
		}
		list_free(&list);
	}
}

static u64 number_of(const struct symbol_list *list, const struct symbol *symbol)
{
	return symbol ? symbol - list->symbols.items + 1 : 0;
}

static u64 number_at(const struct jit_table *table, u64 addr, u64 known, struct range *around)
{
	const struct jit_function *function = jit_table_find(table, addr, known, around);

	return function ? function->number : 0;
}

TEST(jit_table_gives_the_function_that_was_current)
{
	for (int round = 0; round < ROUNDS; round++) {
		struct symbol_list list = {};
		struct jit_table table = {};

		fill_at_random(&list, round);
		vec_for_each(symbol, &list.symbols)
			jit_table_add(&table,
				      &(struct jit_function){ .symbol = *symbol,
							      .number = number_of(&list, symbol) });
		for (u64 at = 0; at < 2 * SPAN; at++) {
			size_t known = random() % (list.symbols.len + 1);
			u64 addr = place(round, at);
			const struct symbol *wanted = search(&list, addr, known);
			struct range around;

			ASSERT_EQ(number_of(&list, wanted),
				  number_at(&table, addr, known, &around));
			ASSERT_EQ(wanted, search(&list, around.start, known));
			ASSERT_EQ(wanted, search(&list, around.end - 1, known));
		}
		jit_table_free(&table);
		list_free(&list);
	}
}

TEST(jit_table_forgets_functions_that_were_replaced)
{
	struct jit_table table = {};

	for (u64 i = 0; i < 1000; i++) {
		struct symbol symbol = { 64 * (i % 10), 64 * (i % 10 + 1), "" };

		jit_table_add(&table, &(struct jit_function){ .symbol = symbol, .number = i + 1 });
	}
	jit_table_compact(&table);
	EXPECT_EQ(10U, table.functions.len);
	EXPECT_EQ(991U, number_at(&table, 0, U64_MAX, NULL));
	jit_table_free(&table);
}

/* NOLINTEND(bugprone-suspicious-semicolon) */

TEST_HARNESS_MAIN
