// SPDX-License-Identifier: GPL-2.0
/*
 * A --filter. What compiles jumps only forward, and its text for the kernel compiles to the same.
 */
#include "decode/trace/filter.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static struct field_label labels[] = { { 0, "off" }, { U32_MAX, "broken" } };
static struct field fields[] = {
	{ .name = "a", .size = 1 },
	{ .name = "b", .offset = 8, .size = 8, .is_signed = true },
	{ .name = "c", .kind = FIELD_BOOL, .offset = 1, .size = 1 },
	{ .name = "e",
	  .kind = FIELD_ENUM,
	  .size = 4,
	  .is_signed = true,
	  .labels = { labels, 2, 2 } },
	{ .name = "s", .kind = FIELD_STRING, .offset = 16, .size = 16 },
	{ .name = "t", .kind = FIELD_STRING, .place = FIELD_DATA_LOC, .offset = 32, .size = 4 },
	{ .name = "x", .kind = FIELD_ARRAY, .offset = 36, .size = 12 },
};
static const struct event_format format = {
	.name = "a:b", .fields = { .items = fields, .len = ARRAY_SIZE(fields) }
};

static bool leads_forward(const struct field_filter *filter, size_t from, u16 to)
{
	return to >= PROFRING_FILTER_REJECT || (to > from && to < filter->tests.len);
}

static void check(const struct field_filter *filter)
{
	struct field_filter again = {};
	struct error err;

	for (size_t i = 0; i < filter->tests.len; i++) {
		if (!leads_forward(filter, i, filter->tests.items[i].on_true) ||
		    !leads_forward(filter, i, filter->tests.items[i].on_false))
			abort();
	}
	/* The text has one more level of brackets than was typed. */
	if (field_filter_compile(&again, filter->text.items, &format, &err) ?
		    !strstr(err.text, "nest") :
		    again.tests.len != filter->tests.len ||
			    memcmp(again.tests.items, filter->tests.items,
				   again.tests.len * sizeof(*again.tests.items)) != 0)
		abort();
	field_filter_free(&again);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char *text = xstrndup((const char *)data, size);
	struct field_filter filter = {};
	struct error err;

	if (!field_filter_compile(&filter, text, &format, &err))
		check(&filter);
	field_filter_free(&filter);
	free(text);
	return 0;
}
