// SPDX-License-Identifier: GPL-2.0
/*
 * Block requests. The kernel's tracepoints know a request only by its device and its first sector,
 * which a front merge and a partial completion change. A request that is merged into another gets
 * no end, and one that is requeued begins twice.
 */
#include "analysis/span/pairer.h"

#define SECTOR_BITS 48
/* The most that a merge is taken to move a request's start, and how many begins are searched. */
#define MERGE_REACH 4096
#define MERGE_SEARCH 256
/* See suspect_merge(). */
#define MERGE_PATIENCE (50 * NSEC_PER_MSEC)

/* In open_span.note, above the request's sectors, or above its deadline if it is a suspect. */
#define REQUEUED (1ULL << 63)
#define SUSPECT (1ULL << 62)

enum {
	DEV,
	SECTOR,
	NR_SECTOR
};

enum role {
	OTHER,
	START,
	INSERT,
	ISSUE,
	REQUEUE,
	COMPLETE,
	DONE,
	FRONT_MERGE,
	MERGE
};

static const char *const role_names[] = {
	[START] = "block:block_io_start",
	[INSERT] = "block:block_rq_insert",
	[ISSUE] = "block:block_rq_issue",
	[REQUEUE] = "block:block_rq_requeue",
	[COMPLETE] = "block:block_rq_complete",
	[DONE] = "block:block_io_done",
	[FRONT_MERGE] = "block:block_bio_frontmerge",
	[MERGE] = "block:block_rq_merge",
};

struct device {
	u64 key;
};

struct requests {
	TABLE(struct device) devices;
};

static bool has(const struct pairer *pairer, enum role role)
{
	return pairer_find_event(pairer, role_names[role]);
}

static int choose(struct pairer *pairer, struct error *err)
{
	if (has(pairer, START) && has(pairer, DONE))
		return pairer_spell(pairer, "block:block_io_start,block:block_io_done,dev,sector",
				    err);
	if (has(pairer, ISSUE) && has(pairer, COMPLETE))
		return pairer_spell(pairer,
				    "block:block_rq_issue,block:block_rq_complete,dev,sector", err);
	return error_set(err, ENOENT, "--span block needs a recording of -a -e 'block:*'");
}

static bool find_role(struct paired_event *event)
{
	static const char *const fields[] = { "dev", "sector", "nr_sector" };

	for (enum role role = START; role < ARRAY_SIZE(role_names); role++) {
		if (!strcmp(event->side.event->name, role_names[role]))
			event->role = role;
	}
	if (!paired_event_find_fields(event, fields, ARRAY_SIZE(fields)))
		event->role = OTHER;
	return event->role;
}

static bool is_keyed_by_sector(const struct pairer *pairer, int side)
{
	const struct paired_event *event = pairer->first[side];
	bool sector = false;

	for (u32 i = 0; i < pairer->nr_keys; i++) {
		const struct field *field = event->keys[side][i].field;

		sector |= field == event->fields[SECTOR];
		if (field != event->fields[SECTOR] && field != event->fields[DEV])
			return false;
	}
	return sector;
}

static void follow(struct pairer *pairer, enum role role)
{
	const struct event *event = pairer_find_event(pairer, role_names[role]);

	if (event)
		find_role(pairer_add_event(pairer, event));
}

static bool adopt(struct pairer *pairer)
{
	struct paired_event *begin = pairer->first[SPAN_BEGIN], *end = pairer->first[SPAN_END];

	vec_for_each(event, &pairer->events) {
		if (*event && !find_role(*event))
			return false;
	}
	if (begin->role >= end->role || begin->role > ISSUE || end->role > DONE ||
	    !is_keyed_by_sector(pairer, SPAN_BEGIN) || !is_keyed_by_sector(pairer, SPAN_END))
		return false;
	if (begin->role != START && end->role > REQUEUE)
		follow(pairer, REQUEUE);
	/* A request that has been issued is merged no more. */
	if (begin->role == ISSUE)
		return true;
	follow(pairer, FRONT_MERGE);
	follow(pairer, MERGE);
	if (!has(pairer, FRONT_MERGE) || !has(pairer, MERGE))
		pairer->counts.advice =
			"a request that was merged has no partner unless the merges are recorded too: add -e 'block:block_*merge'";
	return true;
}

/* The keys of one device are in the order of their sectors. A flush has the sector 0 or -1. */
static u64 key_of(struct pairer *pairer, const struct paired_event *event,
		  const struct sample *sample)
{
	struct requests *requests = pairer->state;
	u64 dev = paired_field(event, DEV, sample), sector = paired_field(event, SECTOR, sample);
	const struct device *device = table_add(&requests->devices, &dev);

	return (u64)table_index(&requests->devices, device) << SECTOR_BITS |
	       (sector >> SECTOR_BITS ? 0 : sector);
}

/* The open request that begins the least above @key, and less than @reach sectors above it. */
static struct open_span *next_above(const struct pairer *pairer, u64 key, u64 reach)
{
	struct open_span *span = pairer->open.newest, *found = NULL;

	for (int left = MERGE_SEARCH; span && left; span = span->older, left--) {
		if (span->key - key < reach) {
			found = span;
			reach = span->key - key;
		}
	}
	return found;
}

/*
 * An end where no request began, with no record of merges, may be that of the request above it. Or
 * its request began before the recording did, and then the request above will soon end by itself.
 */
static void suspect_merge(struct pairer *pairer, u64 key, u64 time)
{
	struct open_span *above = next_above(pairer, key, MERGE_REACH);

	if (above && key << (64 - SECTOR_BITS))
		above->note = SUSPECT | (time + MERGE_PATIENCE);
}

static void take_end(struct pairer *pairer, const struct paired_event *event,
		     const struct sample *sample, u64 key, struct open_span *begin)
{
	u64 sectors = paired_field(event, NR_SECTOR, sample);

	if (begin && begin->note & SUSPECT &&
	    sample->time > (begin->note & ~(SUSPECT | REQUEUED))) {
		pairer_drop(pairer, begin, &pairer->counts.unended);
		begin = NULL;
	}
	if (!begin && pairer->counts.advice)
		begin = next_above(pairer, key, sectors);
	if (!begin) {
		pairer->counts.unbegun++;
		if (pairer->counts.advice)
			suspect_merge(pairer, key, sample->time);
	} else if (event->role == COMPLETE && sectors && sectors < begin->note &&
		   begin->note <= U32_MAX) {
		begin->note -= sectors;
		open_spans_move(&pairer->open, begin, key + sectors);
	} else {
		pairer_end(pairer, begin, event, sample);
	}
}

static void take(struct pairer *pairer, const struct paired_event *event,
		 const struct record *record, const struct sample *sample)
{
	struct open_span *begin;
	u64 key, sectors;

	if (!event->role)
		return;
	key = key_of(pairer, event, sample);
	sectors = paired_field(event, NR_SECTOR, sample);
	begin = open_spans_top(&pairer->open, event->role == FRONT_MERGE ? key + sectors : key);
	if (event->is[SPAN_END])
		take_end(pairer, event, sample, key, begin);
	else if (event->is[SPAN_BEGIN] && begin && begin->note & REQUEUED)
		begin->note &= ~REQUEUED;
	else if (event->is[SPAN_BEGIN])
		open_spans_push(&pairer->open, key, sample->time, record)->note = sectors;
	else if (begin && event->role == REQUEUE)
		begin->note |= REQUEUED;
	else if (begin && event->role == FRONT_MERGE)
		open_spans_move(&pairer->open, begin, key);
	else if (begin)
		pairer_drop(pairer, begin, &pairer->counts.cancelled);
}

static bool is_open(struct pairer *pairer __maybe_unused, const struct open_span *begin)
{
	return !(begin->note & SUSPECT);
}

/* A request is the device's, whichever thread happens to complete it. */
static void complete(struct pairer *pairer __maybe_unused,
		     const struct open_span *begin __maybe_unused, struct span *span)
{
	span->thread = NO_ID;
}

static void free_requests(void *state)
{
	table_free(&((struct requests *)state)->devices);
}

const struct pair_kind block_pairs = {
	.name = "block",
	.choose = choose,
	.adopt = adopt,
	.take = take,
	.is_open = is_open,
	.complete = complete,
	.state_size = sizeof(struct requests),
	.free_state = free_requests,
};
