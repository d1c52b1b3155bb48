// SPDX-License-Identifier: GPL-2.0
#include <kselftest_harness.h>

#undef ARRAY_SIZE
#undef __printf
#include "decode/perf/order.h"

#define COUNT 40000
#define PLENTY (1UL << 30)

struct numbered {
	struct perf_event_header header;
	u32 number;
	u8 fill[60000];
} __packed;

/* Sizes are odd, and now and then near the largest. */
static u16 size_of(u32 number)
{
	return offsetof(struct numbered, fill) + (number % 997 ? number % 61 : 60000);
}

static int add(struct order *order, u32 number, u64 time)
{
	static struct numbered record;
	struct error err;

	record.header.size = size_of(number);
	record.number = number;
	memset(record.fill, (u8)number, size_of(number) - offsetof(struct numbered, fill));
	return order_add(order, (struct record *)&record, time, &err);
}

/* The next record's number, or -1 if there is none or it is damaged. */
static long next(struct order *order, u64 *time)
{
	const struct numbered *numbered;
	const struct record *record;
	struct error err;

	if (order_next(order, &record, time, &err) != 1)
		return -1;
	numbered = (const struct numbered *)record;
	for (size_t i = 0; i < record->size - offsetof(struct numbered, fill); i++) {
		if (numbered->fill[i] != (u8)numbered->number)
			return -1;
	}
	return record->size == size_of(numbered->number) ? (long)numbered->number : -1;
}

/* Random times below @spread come back in order and whole, and ties as they came. */
static void check_shuffled(struct __test_metadata *_metadata, size_t memory, u32 spread)
{
	struct order *order = order_new(memory);
	static u64 times[COUNT];
	unsigned int seed = 1;
	u64 time, last_time = 0;
	bool in_order = true;
	long last = -1;

	for (u32 i = 0; i < COUNT; i++) {
		times[i] = rand_r(&seed) % spread;
		in_order &= !add(order, i, times[i]);
	}
	order_release(order, U64_MAX);
	for (u32 i = 0; i < COUNT; i++) {
		long number = next(order, &time);

		in_order &= number >= 0 && times[number] == time &&
			    (time > last_time || (time == last_time && number > last));
		last_time = time;
		last = number;
	}
	EXPECT_TRUE(in_order);
	EXPECT_EQ(-1, next(order, &time));
	order_free(order);
}

TEST(records_are_sorted_stably_in_memory)
{
	check_shuffled(_metadata, PLENTY, 1000000);
	check_shuffled(_metadata, PLENTY, 7);
}

TEST(records_are_sorted_stably_through_a_file)
{
	check_shuffled(_metadata, 512 << 10, 1000000);
	check_shuffled(_metadata, 0, 7);
}

TEST(a_round_releases_only_what_the_round_before_it_reached)
{
	struct order *order = order_new(PLENTY);
	u64 time;

	add(order, 1, 10);
	add(order, 2, 30);
	order_finish_round(order);
	EXPECT_EQ(-1, next(order, &time));
	add(order, 3, 40);
	add(order, 4, 20);
	order_finish_round(order);
	EXPECT_EQ(1, next(order, &time));
	EXPECT_EQ(4, next(order, &time));
	EXPECT_EQ(2, next(order, &time));
	EXPECT_EQ(-1, next(order, &time));
	order_free(order);
}

TEST(a_temporary_folder_that_is_missing_is_an_error)
{
	struct order *order = order_new(0);
	int ret = 0;

	setenv("TMPDIR", "/no/such/folder", 1);
	for (u32 i = 0; i < COUNT && !ret; i++)
		ret = add(order, i, i);
	EXPECT_EQ(-ENOENT, ret);
	order_free(order);
}

TEST_HARNESS_MAIN
