// SPDX-License-Identifier: GPL-2.0
#include "decode/event-names.h"

const char *event_generic_name(u32 type, u64 config)
{
	static const char *const hardware[] = {
		"cycles",
		"instructions",
		"cache-references",
		"cache-misses",
		"branches",
		"branch-misses",
		"bus-cycles",
		"stalled-cycles-frontend",
		"stalled-cycles-backend",
		"ref-cycles",
	};
	static const char *const software[] = {
		"cpu-clock",	    "task-clock",   "page-faults",  "context-switches",
		"cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
		"emulation-faults", "dummy",	    "bpf-output",   "cgroup-switches",
	};

	if (type == PERF_TYPE_HARDWARE && config < ARRAY_SIZE(hardware))
		return hardware[config];
	if (type == PERF_TYPE_SOFTWARE && config < ARRAY_SIZE(software))
		return software[config];
	return NULL;
}

static bool describe_cache(struct buffer *name, u64 config)
{
	static const char *const caches[] = { "L1-dcache", "L1-icache", "LLC", "dTLB",
					      "iTLB",	   "branch",	"node" };
	static const char *const outcomes[][2] = {
		{ "loads", "load-misses" },
		{ "stores", "store-misses" },
		{ "prefetches", "prefetch-misses" },
	};
	u8 cache = config, operation = config >> 8, result = config >> 16;

	if (cache >= ARRAY_SIZE(caches) || operation >= ARRAY_SIZE(outcomes) || result > 1)
		return false;
	buffer_printf(name, "%s-%s", caches[cache], outcomes[operation][result]);
	return true;
}

void event_describe(struct buffer *name, const struct perf_event_attr *attr)
{
	/* On a hybrid machine, the upper half of a hardware event's config names its PMU. */
	const char *generic = event_generic_name(attr->type, (u32)attr->config);
	bool excludes = attr->exclude_kernel || attr->exclude_user || attr->exclude_hv;

	if (generic)
		buffer_puts(name, generic);
	else if (attr->type == PERF_TYPE_RAW)
		buffer_printf(name, "raw 0x%llx", attr->config);
	else if (attr->type == PERF_TYPE_TRACEPOINT)
		buffer_printf(name, "tracepoint %llu", attr->config);
	else if (attr->type != PERF_TYPE_HW_CACHE || !describe_cache(name, attr->config))
		buffer_printf(name, "type %u, config 0x%llx", attr->type, attr->config);

	if (excludes || attr->precise_ip)
		buffer_putc(name, ':');
	if (excludes)
		buffer_printf(name, "%s%s%s", attr->exclude_kernel ? "" : "k",
			      attr->exclude_user ? "" : "u", attr->exclude_hv ? "" : "h");
	buffer_add(name, "ppp", attr->precise_ip);
}
