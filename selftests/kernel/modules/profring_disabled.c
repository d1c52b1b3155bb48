// SPDX-License-Identifier: GPL-2.0
/* Every call of the API, compiled out: traced() must be no larger than untraced(). */
#define PROFRING_DISABLE
#include <linux/module.h>
#include <linux/profring.h>

PROFRING_MODULE();
PROFRING_EVENT(typed, "disabled:typed", PROFRING_INT(int, n), PROFRING_STRING(text));
static DEFINE_PROFRING_EVENT(blob, "disabled:blob");

static int calls;

static noinline __used int traced(int n)
{
	struct profring_handle handle;
	struct typed_fields *fields;

	profring_event_register(&blob);
	profring_emit(typed, calls++, "disabled:text");
	profring_printk("disabled:%d", calls++);
	profring_trigger(&typed);
	fields = profring_reserve(&handle, typed);
	if (fields) {
		fields->n = n;
		profring_output_end(&handle);
	}
	if (profring_enabled(&blob) || !profring_output_begin(&handle, &blob, sizeof(n))) {
		profring_output_copy(&handle, &n, sizeof(n));
		profring_output_skip(&handle, 0);
		profring_output_end(&handle);
	}
	profring_event_unregister(&blob);
	return n + 1;
}

static noinline __used int untraced(int n)
{
	return n + 2;
}

MODULE_DESCRIPTION("A producer that is built without profring");
MODULE_LICENSE("GPL");
