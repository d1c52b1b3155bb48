// SPDX-License-Identifier: GPL-2.0
/* "user:marker": text that is written to the device.  profring.ko is its producer. */
#include <linux/profring.h>
#include <linux/slab.h>

#include "marker.h"

PROFRING_EVENT(marker, "user:marker", PROFRING_STRING(message));

/* Succeeds whether or not anyone records the event, so that a program may always leave its marks. */
ssize_t profring_marker_write(struct file *file, const char __user *from, size_t size, loff_t *at)
{
	ssize_t result = size;
	char *text;

	if (!size)
		return 0;
	if (size > PROFRING_MAX_MARKER)
		return -EMSGSIZE;
	text = memdup_user_nul(from, size);
	if (IS_ERR(text))
		return PTR_ERR(text);
	if (text[size - 1] == '\n' || !text[size - 1])
		text[--size] = '\0';
	if (strlen(text) == size)
		profring_emit(marker, text);
	else
		result = -EINVAL;
	kfree(text);
	return result;
}

int profring_marker_init(void)
{
	return profring_event_register(&marker);
}

void profring_marker_exit(void)
{
	profring_event_unregister(&marker);
}
