// SPDX-License-Identifier: GPL-2.0
/* The conditions of branches, against the comparisons that they stand for. */
#include <kselftest_harness.h>

#undef ARRAY_SIZE
#undef __printf
#include "capture/probes/conditions.h"
#include "capture/probes/instructions.h"

static const int8_t numbers[] = { -128, -127, -3, -1, 0, 1, 2, 100, 127 };

static u32 x86_condition(const char *bytes)
{
	struct instructions code = {};
	u32 condition;

	decode_x86_64(&code, (const u8 *)bytes, strlen(bytes), 0);
	condition = code.items->condition;
	vec_free(&code);
	return condition;
}

static u32 arm64_condition(u32 word)
{
	struct instructions code = {};
	u32 condition;

	decode_arm64(&code, (const u8 *)&word, sizeof(word), 0);
	condition = code.items->condition;
	vec_free(&code);
	return condition;
}

TEST(the_flags_of_a_comparison_decide_on_both_machines)
{
	for (size_t i = 0; i < ARRAY_SIZE(numbers) * ARRAY_SIZE(numbers); i++) {
		int8_t a = numbers[i / ARRAY_SIZE(numbers)], b = numbers[i % ARRAY_SIZE(numbers)];
		u32 below = (u8)a < (u8)b, zero = a == b, sign = (int8_t)(a - b) < 0;
		u32 overflow = a - b != (int8_t)(a - b);
		u64 flags = below | zero << 6 | sign << 7 | overflow << 11;
		u64 state = sign << 31 | zero << 30 | !below << 29 | overflow << 28;
		const struct {
			const char *x86;
			u32 arm64;
			bool holds;
		} cases[] = {
			{ "\x74\x01", 0, a == b },
			{ "\x72\x01", 3, (u8)a < (u8)b },
			{ "\x77\x01", 8, (u8)a > (u8)b },
			{ "\x78\x01", 4, sign },
			{ "\x70\x01", 6, overflow },
			{ "\x7c\x01", 11, a < b },
			{ "\x0f\x8f\x01\x01\x01\x01", 12, a > b },
		};

		for (size_t j = 0; j < ARRAY_SIZE(cases); j++) {
			u32 x86 = x86_condition(cases[j].x86);
			u32 arm64 = arm64_condition(0x54000040 | cases[j].arm64);

			EXPECT_EQ(cases[j].holds, condition_holds(x86, flags));
			EXPECT_EQ(cases[j].holds, condition_holds(arm64, state));
			EXPECT_NE(cases[j].holds, condition_holds(condition_negate(x86), flags));
			EXPECT_NE(cases[j].holds, condition_holds(condition_negate(arm64), state));
		}
	}
}

TEST(arm64_tests_a_register_or_one_of_its_bits)
{
	u32 cbz_w3 = arm64_condition(0x34000043), cbnz_x3 = arm64_condition(0xb5000043);
	u32 tbnz_x7_33 = arm64_condition(0xb7080047);
	struct strings texts = {};

	EXPECT_STREQ("%x3", condition_register(cbz_w3, &texts));
	EXPECT_STREQ("%x7", condition_register(tbnz_x7_33, &texts));
	EXPECT_TRUE(condition_holds(cbz_w3, 1ULL << 32));
	EXPECT_FALSE(condition_holds(cbz_w3, 1));
	EXPECT_TRUE(condition_holds(cbnz_x3, 1ULL << 32));
	EXPECT_TRUE(condition_holds(condition_negate(cbnz_x3), 0));
	EXPECT_TRUE(condition_holds(tbnz_x7_33, 1ULL << 33));
	EXPECT_FALSE(condition_holds(tbnz_x7_33, ~(1ULL << 33)));
	strings_free(&texts);
}

TEST_HARNESS_MAIN
