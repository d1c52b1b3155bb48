// SPDX-License-Identifier: GPL-2.0
/* Swaps attrs and records that were written in the other byte order. */
#include "decode/perf/swap.h"

#include <byteswap.h>

#include "decode/perf/sample.h"

/*
 * @widths has a digit for each field: its bytes. A '.' is four bytes left alone, and '*' says that
 * 8-byte fields fill the rest.
 */
static void swap_fields(u8 *data, size_t size, const char *widths)
{
	for (; *widths; widths += *widths != '*') {
		size_t width = *widths == '*' ? 8 : *widths == '.' ? 4 : *widths - '0';

		if (width > size)
			return;
		for (size_t i = 0; *widths != '.' && i < width / 2; i++) {
			u8 low = data[i];

			data[i] = data[width - 1 - i];
			data[width - 1 - i] = low;
		}
		data += width;
		size -= width;
	}
}

/*
 * A little-endian compiler fills a word with bit fields from the bottom, a big-endian one from
 * the top. Fields of one bit follow those that @widths lists.
 */
static u64 mirror_bit_fields(u64 word, const u8 *widths, size_t count)
{
	u64 mirrored = 0;

	for (unsigned int i = 0, low = 0, width; low < 64; i++, low += width) {
		unsigned int high;

		width = i < count ? widths[i] : 1;
		high = 64 - low - width;
		if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
			mirrored |= (word >> high & ((1ULL << width) - 1)) << low;
		else
			mirrored |= (word >> low & ((1ULL << width) - 1)) << high;
	}
	return mirrored;
}

u64 swap_branch_flags(u64 flags)
{
	/* mispred, predicted, in_tx, abort, cycles, type, spec, new_type, priv */
	static const u8 widths[] = { 1, 1, 1, 1, 16, 4, 2, 4, 3 };

	return mirror_bit_fields(flags, widths, ARRAY_SIZE(widths));
}

void swap_attr(struct perf_event_attr *attr)
{
	/* Fifteen flags, then precise_ip. */
	static const u8 widths[] = { 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2 };
	unaligned_u64 *flags =
		(unaligned_u64 *)((u8 *)attr + offsetof(struct perf_event_attr, read_format) +
				  sizeof(u64));

	swap_fields((u8 *)attr, sizeof(*attr), "448888844888844842244*");
	*flags = mirror_bit_fields(*flags, widths, ARRAY_SIZE(widths));
}

/*
 * The fields ahead of each record's strings and trailer. Those that nothing here reads are left
 * out.
 */
static const char *const record_fields[RECORD_TYPES] = {
	[PERF_RECORD_MMAP] = "44888",
	[PERF_RECORD_LOST] = "*",
	[PERF_RECORD_COMM] = "44",
	[PERF_RECORD_EXIT] = "44448",
	[PERF_RECORD_THROTTLE] = "*",
	[PERF_RECORD_UNTHROTTLE] = "*",
	[PERF_RECORD_FORK] = "44448",
	[PERF_RECORD_READ] = "44*",
	[PERF_RECORD_MMAP2] = "44888448844",
	[PERF_RECORD_AUX] = "*",
	[PERF_RECORD_ITRACE_START] = "44",
	[PERF_RECORD_LOST_SAMPLES] = "*",
	[PERF_RECORD_SWITCH_CPU_WIDE] = "44",
	[PERF_RECORD_NAMESPACES] = "44*",
	[PERF_RECORD_KSYMBOL] = "8422",
	[PERF_RECORD_BPF_EVENT] = "224",
	[PERF_RECORD_CGROUP] = "8",
	[PERF_RECORD_TEXT_POKE] = "822",
	[PERF_RECORD_AUX_OUTPUT_HW_ID] = "8",
	[RECORD_HEADER_EVENT_TYPE] = "8",
	[RECORD_HEADER_TRACING_DATA] = "4",
	[RECORD_HEADER_BUILD_ID] = "4",
	[RECORD_ID_INDEX] = "*",
	[RECORD_AUXTRACE] = "888444",
	[RECORD_EVENT_UPDATE] = "88",
	[RECORD_HEADER_FEATURE] = "8",
	[RECORD_COMPRESSED2] = "8",
};

void swap_record(const struct recording *recording, struct record *record)
{
	const char *fields;
	int size;

	record->type = bswap_32(record->type);
	record->misc = bswap_16(record->misc);
	size = sample_swap(recording, record);
	fields = record->type < RECORD_TYPES ? record_fields[record->type] : NULL;
	if (record->type == PERF_RECORD_MMAP2 && record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
		fields = "44888......44";
	if (fields && size > 0)
		swap_fields(record->body, size, fields);
}
