// SPDX-License-Identifier: GPL-2.0
/*
 * An input is what reserved memory holds: a description's items, and then a CPU's log. Random bytes
 * would never pass a checksum, so the input's frames are sealed here.
 */
#include "decode/module/mirror.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

#define SIZE (80U << 10)
#define KEY 1

static void seal(u64 *memory, u64 key, size_t at, size_t words)
{
	u64 sum = key + at * sizeof(u64);

	for (size_t i = 1; i < words; i++)
		sum = profring_checksum(sum, memory[at + i]);
	memory[at] = profring_frame_seal(sum, words);
}

/* Seals each frame that claims a length. A frame whose checksum is 1 stays spoiled. */
static void seal_area(u64 *memory, size_t at, size_t end)
{
	for (size_t words; at < end; at += words) {
		bool spoil = (memory[at] >> 16) == 1;

		words = memory[at] & 0xffff;
		if (words < 2 || words > end - at)
			words = 1;
		else if (!spoil)
			seal(memory, KEY, at, words);
	}
}

static void check_records(const struct buffer *out)
{
	for (size_t at = 0; at < out->len;) {
		const struct perf_event_header *header = (const void *)(out->items + at);

		if (header->size < sizeof(*header) || header->size > out->len - at)
			abort();
		at += header->size;
	}
}

static void fill(u64 *memory, const u8 *data, size_t size)
{
	struct profring_mirror_header header = { .key = KEY, .size = SIZE, .nr_cpus = 1 };
	size_t description = profring_mirror_description(SIZE),
	       part = profring_mirror_part(SIZE, 1);
	size_t items = min(size / 2, description - PROFRING_MIRROR_ITEMS);

	memcpy(header.magic, PROFRING_MIRROR_MAGIC, sizeof(header.magic));
	memcpy(memory + 2, &header, sizeof(header));
	seal(memory, 0, 0, 2 + sizeof(header) / sizeof(u64));
	memcpy((u8 *)memory + PROFRING_MIRROR_ITEMS, data, items);
	seal_area(memory, PROFRING_MIRROR_ITEMS / sizeof(u64), description / sizeof(u64));
	memcpy((u8 *)memory + description, data + items, min(size - items, part));
	for (size_t at = description; at < description + part / 32; at += sizeof(u64))
		memory[at / sizeof(u64)] = profring_sealed_word(KEY + at, memory[at / sizeof(u64)]);
	seal_area(memory, (description + part / 32) / sizeof(u64),
		  (description + part) / sizeof(u64));
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct mirror mirror = { .memory = { xcalloc(1, SIZE), SIZE, SIZE } };
	struct buffer out = {};
	struct box box = {};

	fill((u64 *)mirror.memory.items, data, size);
	if (!mirror_find_header(&mirror))
		abort();
	mirror_describe(&mirror, &box);
	mirror_decode(&mirror, &box, 0, &out);
	box_names_put(&box.names, &out);
	check_records(&out);
	box_free(&box);
	vec_free(&out);
	vec_free(&mirror.memory);
	return 0;
}
