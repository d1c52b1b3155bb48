// SPDX-License-Identifier: GPL-2.0
/* A session of LTTng's kernel tracer, set up through its own ioctls so that it needs no daemon. */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <lttng/abi.h>

#include "../ring_bench.h"
#include "../rings.h"

#define SAMPLE_POSITIONS _IO(0xf6, 0x0e)
#define FLUSH _IO(0xf6, 0x0c)
#define GET_PRODUCED _IOR(0xf6, 0x02, unsigned long)

static int session, metadata, channel, event, stream;
static unsigned long produced;
static size_t least_size;

static void lttng_open(const char *name, unsigned int size __attribute__((unused)))
{
	struct lttng_kernel_abi_channel small = { .subbuf_size = 65536, .num_subbuf = 2 };
	struct lttng_kernel_abi_channel large = { .subbuf_size = 16384,
						  .num_subbuf = BENCH_RING_SIZE / 16384 };
	struct lttng_kernel_abi_event wanted = { .instrumentation = LTTNG_KERNEL_ABI_TRACEPOINT };
	int root = must(open("/proc/lttng", O_RDWR), "/proc/lttng");

	snprintf(wanted.name, sizeof(wanted.name), "%s", strchr(name, '/') + 1);
	/* The fields, and the smaller of LTTng's two headers. */
	least_size = 4 + (strcmp(wanted.name, "sched_switch") ? 16 : 56);
	session = must(ioctl(root, LTTNG_KERNEL_ABI_SESSION), "LTTng's session");
	metadata = must(ioctl(session, LTTNG_KERNEL_ABI_METADATA, &small), "LTTng's metadata");
	channel = must(ioctl(session, LTTNG_KERNEL_ABI_CHANNEL, &large), "LTTng's channel");
	stream = must(ioctl(channel, LTTNG_KERNEL_ABI_STREAM), "LTTng's ring on CPU 0");
	event = must(ioctl(channel, LTTNG_KERNEL_ABI_EVENT, &wanted), wanted.name);
	must(ioctl(event, LTTNG_KERNEL_ABI_ENABLE), wanted.name);
	must(ioctl(session, LTTNG_KERNEL_ABI_SESSION_START), "starting LTTng");
	produced = 0;
	close(root);
}

/* The ring has room for all rounds, so it is enough that a batch's bytes have been added. */
static size_t lttng_drain(int cpu __attribute__((unused)))
{
	unsigned long before = produced;

	/* The head moves a sub-buffer at a time. */
	must(ioctl(stream, FLUSH), "flushing LTTng's ring");
	must(ioctl(stream, SAMPLE_POSITIONS), "LTTng's positions");
	must(ioctl(stream, GET_PRODUCED, &produced), "LTTng's head");
	return produced - before >= BENCH_BATCH * least_size ? BENCH_BATCH : 0;
}

static void lttng_close(void)
{
	close(event);
	close(stream);
	close(channel);
	close(metadata);
	close(session);
}

const struct ring lttng_ring = { lttng_open, lttng_drain, lttng_close };
