// SPDX-License-Identifier: GPL-2.0
#include <kselftest_harness.h>

#undef ARRAY_SIZE
#undef __printf
#include "base/escape.h"
#include "base/parse.h"
#include "base/reader.h"
#include "base/search.h"
#include "base/sort.h"
#include "base/strings.h"

#define EXPECT_ESCAPED(escape, text, expected)             \
	do {                                               \
		struct buffer out = {};                    \
		escape(&out, text, sizeof(text) - 1);      \
		EXPECT_STREQ(expected, buffer_text(&out)); \
		vec_free(&out);                            \
	} while (0)

static void csv(struct buffer *out, const char *text, size_t len)
{
	(void)len;
	escape_csv(out, text);
}

TEST(a_terminal_gets_no_control_bytes)
{
	EXPECT_ESCAPED(escape_terminal, "a\033[2J\n\177", "a\\x1b[2J\\x0a\\x7f");
	EXPECT_ESCAPED(escape_terminal, "caf\xc3\xa9 \xf0\x9f\x94\xa5",
		       "caf\xc3\xa9 \xf0\x9f\x94\xa5");
	/* CSI as a C1 control, an overlong slash, a surrogate and a cut sequence. */
	EXPECT_ESCAPED(escape_terminal, "\xc2\x9b\xc0\xaf\xed\xa0\x80\xe2\x82",
		       "\\xc2\\x9b\\xc0\\xaf\\xed\\xa0\\x80\\xe2\\x82");
}

TEST(json_is_valid_and_ends_no_script)
{
	EXPECT_ESCAPED(escape_json, "\"\\\n\xff\xc3\xa9", "\"\\\"\\\\\\u000a\\ufffd\xc3\xa9\"");
	EXPECT_ESCAPED(escape_json, "a<b></script><!--", "\"a<b>\\u003c/script>\\u003c!--\"");
}

/* Plain text is passed over eight bytes at a time. */
TEST(json_escapes_a_byte_alike_wherever_it_is)
{
	for (unsigned int c = 0; c < 256; c++) {
		const char pair[] = { (char)c, '/' };
		struct buffer alone = {};

		escape_json(&alone, pair, sizeof(pair));
		for (size_t at = 0; at < 18; at++) {
			char text[] = "abcdefghijklmnopqrstuvwx";
			struct buffer within = {};

			memcpy(text + at, pair, sizeof(pair));
			escape_json(&within, text, sizeof(text) - 1);
			ASSERT_EQ(alone.len + sizeof(text) - 1 - sizeof(pair), within.len);
			ASSERT_EQ(0, memcmp(within.items + 1 + at, alone.items + 1, alone.len - 2));
			vec_free(&within);
		}
		vec_free(&alone);
	}
}

TEST(a_csv_cell_is_no_formula)
{
	EXPECT_ESCAPED(csv, "plain", "plain");
	EXPECT_ESCAPED(csv, "=1+1", "'=1+1");
	EXPECT_ESCAPED(csv, " @a,\"b\"", "\"' @a,\"\"b\"\"\"");
}

TEST(lists_lose_their_blanks_and_keep_bracketed_commas)
{
	struct words words = {};

	words_split(&words, " a b ,, map<int, int>::at, operator<,z,");
	ASSERT_EQ(4U, words.len);
	EXPECT_STREQ("a b", words.items[0]);
	EXPECT_STREQ("map<int, int>::at", words.items[1]);
	EXPECT_STREQ("operator<", words.items[2]);
	words_free(&words);
}

TEST(the_search_counts_any_leading_part)
{
	for (size_t count = 0; count < 70; count++) {
		for (size_t part = 0; part <= count; part++) {
			size_t found = count_leading(i, count, i < part || i >= count);

			ASSERT_EQ(part, found);
		}
	}
}

TEST(the_sort_orders_by_the_masked_key_and_keeps_equals_in_place)
{
	const u64 mask = 0xc000f00300000f00ULL;
	VEC(struct {
		u64 place;
		u64 key;
	})
	items = {};

	for (u64 i = 0; i < 5000; i++)
		vec_push(&items, { i, hash_mix(1, i) });
	vec_sort_by_key(&items, sizeof(u64), mask);
	for (size_t i = 1; i < items.len; i++) {
		ASSERT_EQ(hash_mix(1, items.items[i].place), items.items[i].key);
		ASSERT_GT(0, compare(items.items[i - 1].key & mask, items.items[i].key & mask) ?:
				     compare(items.items[i - 1].place, items.items[i].place));
	}
	free(items.items);
}

TEST(numbers_and_lines_may_straddle_the_readers_buffer)
{
	FILE *file = tmpfile();
	struct buffer line = {};
	struct reader reader;
	u64 value;

	for (u64 i = 0; i < 9000; i++)
		fprintf(file, "0x%llx %llx name%s", i << 40, i,
			i % 3 ? "\r\n" :
			i % 2 ? "\r" :
				"\n");
	rewind(file);
	reader_init(&reader, fileno(file));
	for (u64 i = 0; i < 9000; i++) {
		ASSERT_TRUE(reader_hex(&reader, &value));
		ASSERT_EQ(i << 40, value);
		reader_blanks(&reader);
		ASSERT_TRUE(reader_hex(&reader, &value));
		ASSERT_EQ(i, value);
		ASSERT_TRUE(reader_line(&reader, &line));
		ASSERT_STREQ(" name", line.items);
	}
	EXPECT_FALSE(reader_line(&reader, &line));
	vec_free(&line);
	fclose(file);
}

TEST(the_reader_refuses_a_number_that_overflows)
{
	static const char text[] = "ffffffffffffffff 10000000000000000";
	struct reader reader;
	u64 value;

	reader_init_memory(&reader, text, strlen(text));
	EXPECT_TRUE(reader_hex(&reader, &value));
	reader_blanks(&reader);
	EXPECT_FALSE(reader_hex(&reader, &value));
}

TEST(an_address_ends_at_any_byte_that_is_no_digit)
{
	for (int place = 2; place <= 16; place++) {
		for (int byte = 0; byte < 256; byte++) {
			char text[] = "0123456789abcdef  ", *end;
			struct reader reader;
			u64 value;

			text[place] = (char)byte;
			reader_init_memory(&reader, text, sizeof(text));
			ASSERT_TRUE(reader_hex(&reader, &value));
			ASSERT_EQ(strtoull(text, &end, 16), value);
			ASSERT_EQ(end, reader.next);
		}
	}
}

TEST(the_reader_gives_up_on_a_silent_pipe)
{
	struct reader reader;
	int ends[2];

	ASSERT_EQ(0, pipe(ends));
	reader_init(&reader, ends[0]);
	reader.timeout = 1;
	EXPECT_EQ(READER_END, reader_char(&reader));
	EXPECT_EQ(ETIMEDOUT, reader.error);
}

TEST(pooled_strings_keep_their_addresses_as_the_pool_grows)
{
	struct strings pool = {};
	const char *first = strings_addn(&pool, "7 and more", 1);

	for (int i = 0; i < 50000; i++)
		strings_addf(&pool, "%d", i);
	EXPECT_EQ(50000U, pool.index.len);
	EXPECT_EQ(first, strings_add(&pool, "7"));
	strings_free(&pool);
}

TEST_HARNESS_MAIN
