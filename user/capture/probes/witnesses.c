// SPDX-License-Identifier: GPL-2.0
/* Telling from where the kernel has put a payload's strings which of them it could read. */
#include "capture/probes/witnesses.h"

#include "capture/probes/payload.h"

static u32 start_of(const struct witness *witness, const u8 *raw)
{
	return payload_u32(raw + witness->string->offset, false) & 0xffff;
}

static u32 length_of(const struct witness *witness, const u8 *raw)
{
	return payload_u32(raw + witness->string->offset, false) >> 16;
}

static bool may_be_empty(const struct witness *witness, const u8 *raw)
{
	return !length_of(witness, raw) &&
	       !(raw[witness->value->absent_offset] & witness->value->absent_bit);
}

/*
 * Before Linux 6.16 a kprobe stores an empty string of user memory just as one that it cannot read,
 * but has set a byte aside for it. The length of PROBE_END counts such bytes, unless it is always 0.
 */
static bool are_all_empty(const struct witnesses *witnesses, const u8 *raw)
{
	const struct witness *end = vec_last(&witnesses->all);
	u32 count = 0;

	for (const struct witness *witness = witnesses->all.items; witness < end; witness++)
		count += may_be_empty(witness, raw);
	return count == length_of(end, raw);
}

/* The string that has taken the last of the record's room, or NULL. */
static const struct witness *find_cut(const struct witnesses *witnesses, const u8 *raw)
{
	const struct witness *end = vec_last(&witnesses->all), *witness = end;

	while (witness > witnesses->all.items && start_of(witness - 1, raw) == start_of(end, raw))
		witness--;
	return witnesses->has_room && witness < end && witness > witnesses->all.items ?
		       witness - 1 :
		       NULL;
}

void witnesses_apply(const struct witnesses *witnesses, u8 *raw, u32 size)
{
	const struct witness *end = vec_last(&witnesses->all);
	const struct witness *cut = find_cut(witnesses, raw);
	bool empty = !cut && are_all_empty(witnesses, raw);

	for (const struct witness *witness = witnesses->all.items; witness <= end; witness++) {
		u32 start = min(start_of(witness, raw), size);
		u32 next = witness < end ? min(start_of(witness + 1, raw), size) : size;
		bool dropped = witness->string->common ||
			       (witness == cut && next < start + sizeof(CUT_MARK));
		bool read = next > start ? witness->string->common || !dropped :
					   empty && may_be_empty(witness, raw);

		if (!read && witness < end)
			set_absent(witness->value, raw);
		if (dropped && next > start)
			memset(raw + start, 0, next - start);
		if (dropped || next <= start)
			set_empty(witness->string, raw);
		else if (witness == cut)
			memcpy(raw + next - sizeof(CUT_MARK), CUT_MARK, sizeof(CUT_MARK));
	}
}
