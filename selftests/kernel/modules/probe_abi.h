/* SPDX-License-Identifier: GPL-2.0 */
/* How the tests make profring_probe.ko produce. */
#ifndef PROBE_ABI_H
#define PROBE_ABI_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define PROBE_DEVICE "/dev/profring_probe"
#define PROBE_CPUS 2 /* those that the tests use */
#define PROBE_MANY 1000

/* Events whose records number themselves on each CPU.  A flood writes each from its context. */
enum probe_event {
	PROBE_TASK,
	PROBE_SOFTIRQ,
	PROBE_IRQ,
	PROBE_NMI,
	PROBE_TYPED, /* from tasks; a struct probe_payload with no bytes */
	PROBE_SHARED, /* the same from every context, so its numbers may be out of order */
	PROBE_EVENTS
};

#define PROBE_NAMES                                                                     \
	{                                                                               \
		"probe:task", "probe:softirq", "probe:irq", "probe:nmi", "probe:typed", \
			"probe:shared"                                                  \
	}

struct probe_payload {
	__u64 seq;
	__u32 check;
	__u16 size; /* with the bytes */
	__u16 depth; /* records that were open on this CPU when this one began */
	__u8 bytes[];
};

static inline __u32 probe_check(__u64 seq)
{
	return seq * 0x9e3779b1U + 1;
}

/* Never 0, and with a period that no page size is a multiple of. */
#define PROBE_PERIOD 251
static inline __u8 probe_byte(__u64 seq, __u32 index)
{
	return (seq + index) % PROBE_PERIOD + 1;
}

enum probe_flaw {
	PROBE_SOUND,
	PROBE_STOP_SHORT, /* copy no bytes */
	PROBE_SKIP_HALF, /* skip the first half of the bytes */
	PROBE_OVERRUN, /* first try to copy one byte too many */
};

struct probe_write {
	__u32 event;
	__u32 size;
	__u32 count;
	__u32 piece; /* bytes per copy; 0 for all at once */
	__u32 flaw;
};

/* The arguments of "probe:kinds". */
struct probe_kinds {
	__s32 number;
	__u32 data_size;
	__u32 in_place; /* reserve, and fill in only the number */
	char text[64]; /* "" stands for NULL */
};

struct probe_totals {
	__u64 produced[PROBE_EVENTS][PROBE_CPUS];
};

struct probe_name {
	char name[160];
};

enum probe_hang_mode {
	PROBE_IRQS_ON,
	PROBE_IRQS_OFF,
	PROBE_IN_A_RECORD, /* of "probe:task", behind which an interrupt has written "probe:irq" */
};

/* The records of "probe:task" before a hang, and those of that interrupt. */
#define PROBE_LAST_WORDS 5

struct probe_hang {
	__u32 mode;
	__u32 milliseconds; /* at most; 0 ends a hang */
};

/* The formats of profring_printk() that the probe has.  One more prints @text twice. */
#define PROBE_MESSAGES 10

struct probe_message {
	__u32 index;
	__s32 number;
	char text[2048]; /* out: what snprintf() gives */
};

/* Those that write fail with the error of their last record. */
#define PROBE_WRITE _IOW('p', 0, struct probe_write)
#define PROBE_KINDS _IOW('p', 1, struct probe_kinds)
#define PROBE_TOTALS _IOR('p', 2, struct probe_totals)
#define PROBE_TRY_NAME _IOW('p', 3, struct probe_name)
#define PROBE_FLOOD _IO('p', 4) /* argument: on or off */
#define PROBE_REGISTER _IO('p', 5) /* argument: whether the numbered events are to be */
#define PROBE_TRIGGER _IO('p', 6)
#define PROBE_CLOCK _IO('p', 7) /* argument: how many "probe:clock", which hold ktime_get_ns() */
#define PROBE_REGISTER_MANY _IO('p', 8) /* "many:0" and so on */
#define PROBE_WRITE_MANY _IO('p', 9) /* one record of each, which holds its number */
#define PROBE_HANG _IOW('p', 10, struct probe_hang) /* on CPU 1 */
#define PROBE_IS_HUNG _IO('p', 11)
#define PROBE_MESSAGE _IOWR('p', 12, struct probe_message)
#define PROBE_HIT _IO('p', 13) /* argument: the size of the data of "hits:probe_hit" */
#define PROBE_HITS _IOR('p', 14, struct probe_totals) /* by context */

#endif
