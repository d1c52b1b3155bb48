// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "lib/dense.h"
#include "lib/ring_reader.h"

static const struct site *find_site(struct expander *expander, __u32 number)
{
	struct profring_get_site request = { .site = number };
	struct profring_get_event event = {};
	struct site *site = &expander->sites[number];

	REQUIRE(number < MAX_SITES);
	if (site->known)
		return site;
	REQUIRE(!call(expander->fd, PROFRING_IOC_GET_SITE, &request));
	event.id = request.id;
	REQUIRE(!call(expander->fd, PROFRING_IOC_GET_EVENT, &event));
	*site = (struct site){ true,	     event.event.flags, event.event.type,
			       request.size, request.id,	request.ip };
	return site;
}

static void put_common(unsigned char *raw, const struct site *site, __u64 info)
{
	__u32 words[] = { site->type | profring_dense_common(info), profring_dense_tid(info), 0 };

	memcpy(raw, words, sizeof(words));
}

const void *expand(struct expander *expander, int cpu, const void *record, size_t *length)
{
	static __u64 buffer[65536 / sizeof(__u64)];
	const struct perf_event_header *header = record;
	struct profring_sample *sample = (void *)buffer;
	unsigned char *raw = (unsigned char *)buffer + RAW_OFFSET;
	const struct profring_dense *dense = record;
	const __u64 *payload = (const __u64 *)(dense + 1);
	const struct site *site;
	size_t size, before, total;
	__u32 raw_size;
	__u64 ip;

	if (!(header->type & PROFRING_DENSE)) {
		REQUIRE(header->size >= sizeof(*sample) && header->size % 8 == 0);
		*length = header->size;
		return record;
	}
	site = find_site(expander, profring_dense_site(dense->info));
	size = site->size;
	ip = site->ip;
	if (size == PROFRING_SIZE_VARIES) {
		size = profring_extent_size(*payload);
		ip = profring_extent_ip(*payload++);
	}
	*length = (const char *)payload - (const char *)record + (size + 7) / 8 * 8;
	for (size_t i = size; i % 8; i++)
		REQUIRE(!((const char *)payload)[i]);

	before = site->flags & PROFRING_EVENT_TYPED ? FIELDS_OFFSET : 0;
	total = (RAW_OFFSET + before + size + 7) / 8 * 8;
	raw_size = total - RAW_OFFSET;
	memset((char *)buffer + total - 8, 0, 8);
	*sample = (struct profring_sample){
		.header = { PERF_RECORD_SAMPLE,
			    PERF_RECORD_MISC_KERNEL |
				    (site->flags & PROFRING_EVENT_TRACEPOINT ? EXPANDED_HIT : 0),
			    total },
		.id = site->id,
		.ip = ip,
		.pid = profring_dense_pid(dense->info),
		.tid = profring_dense_tid(dense->info),
		.time = dense->time,
		.cpu = cpu,
		.reserved = profring_dense_context(dense->info),
	};
	memcpy(sample + 1, &raw_size, sizeof(raw_size));
	if (site->flags & PROFRING_EVENT_TYPED)
		put_common(raw, site, dense->info);
	memcpy(raw + before, payload, size);
	return sample;
}
