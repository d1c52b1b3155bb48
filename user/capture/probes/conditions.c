// SPDX-License-Identifier: GPL-2.0
/* On both machines the conditions come in pairs, of which the second is the opposite of the first. */
#include "capture/probes/conditions.h"

/* No opcode of x86-64 is this large. */
static bool is_arm64(u32 condition)
{
	return condition >> 16;
}

/* CBZ and TBZ test a register of their own, where B.cond tests the flags. */
static bool tests_register(u32 condition)
{
	return condition >> 29 & 1;
}

u32 condition_negate(u32 condition)
{
	return condition ^ (tests_register(condition) ? 1 << 24 : 1);
}

const char *condition_register(u32 condition, struct strings *texts)
{
	if (!tests_register(condition))
		return is_arm64(condition) ? "%pstate" : "%flags";
	return condition % 32 == 31 ? "\\0" : strings_addf(texts, "%%x%u", condition % 32);
}

static bool holds_on_x86(u32 code, u64 flags)
{
	bool carry = flags & 1, parity = flags >> 2 & 1, zero = flags >> 6 & 1;
	bool sign = flags >> 7 & 1, overflow = flags >> 11 & 1, less = sign != overflow;
	bool pairs[] = { overflow, carry, zero, carry || zero, sign, parity, less, less || zero };

	return pairs[code / 2] != code % 2;
}

static bool holds_on_arm64(u32 code, u64 state)
{
	bool negative = state >> 31 & 1, zero = state >> 30 & 1, carry = state >> 29 & 1;
	bool overflow = state >> 28 & 1, less = negative != overflow;
	bool pairs[] = { zero, carry, negative, overflow, carry && !zero, !less, !less && !zero };

	return code / 2 == ARRAY_SIZE(pairs) || pairs[code / 2] != code % 2;
}

bool condition_holds(u32 condition, u64 value)
{
	u32 high = condition >> 31;

	if (!tests_register(condition))
		return (is_arm64(condition) ? holds_on_arm64 : holds_on_x86)(condition % 16, value);
	if (condition >> 25 & 1)
		value &= 1ULL << (32 * high + (condition >> 19 & 31));
	else if (!high)
		value = (u32)value;
	return (value != 0) == (condition >> 24 & 1);
}
