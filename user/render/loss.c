// SPDX-License-Identifier: GPL-2.0
#include "render/loss.h"

#include "render/view.h"

/* What perf uses unless told otherwise; its files don't say. */
#define PERF_RING_PAGES 128
#define MOST_RING_PAGES (1 << 18)
#define RING_PAGE_SIZE 4096
#define USUAL_RECORD_SIZE 64
#define CPUS_SHOWN 16

static int by_cpu(const void *a, const void *b)
{
	return compare(((const struct cpu_loss *)a)->key, ((const struct cpu_loss *)b)->key);
}

void loss_by_cpu(const struct histogram *histogram, struct cpu_losses *cpus)
{
	TABLE(struct cpu_loss) sums = {};

	vec_for_each(gap, &histogram->gaps) {
		u64 cpu = gap->cpu;

		table_add(&sums, &cpu)->lost += gap->count;
	}
	table_for_each(sum, &sums)
		vec_push(cpus, *sum);
	vec_sort(cpus, by_cpu);
	table_free(&sums);
}

u64 loss_total(const struct report *report)
{
	u64 lost = 0;

	vec_for_each(histogram, &report->histograms)
		lost += histogram->lost;
	return lost;
}

static u64 recorded_pages(const struct report *report)
{
	u64 most = 0;

	vec_for_each(recording, &report->recordings) {
		const char *pages = recording_info(*recording, "ring_pages");

		most = max(most, pages ? strtoull(pages, NULL, 10) : 0);
	}
	return min(most, MOST_RING_PAGES) ?: PERF_RING_PAGES;
}

/* The ring should also have held each event's longest gap, as they may have come together. */
u64 loss_ring_pages(const struct report *report)
{
	u64 had = recorded_pages(report), pages = 2 * had, records = 0;
	u64 size = report->samples ? report->sample_bytes / report->samples : USUAL_RECORD_SIZE;

	vec_for_each(histogram, &report->histograms) {
		u64 longest = 0;

		vec_for_each(gap, &histogram->gaps)
			longest = max(longest, gap->count);
		records += min(longest, U32_MAX);
	}
	if (!records)
		return 0;
	while (pages < MOST_RING_PAGES && pages < had + records * size / RING_PAGE_SIZE)
		pages *= 2;
	return pages;
}

static void warn_of_event(const struct histogram *histogram, struct warnings *warnings)
{
	struct cpu_losses cpus = {};
	struct buffer where = {};

	loss_by_cpu(histogram, &cpus);
	vec_for_each(cpu, &cpus) {
		if (cpu->key == NO_ID)
			break;
		if (cpu - cpus.items == CPUS_SHOWN) {
			buffer_puts(&where, ", and more that --format json lists");
			break;
		}
		buffer_printf(&where, "%s%llu on CPU %llu", where.len ? ", " : ": ", cpu->lost,
			      cpu->key);
	}
	warnings_add(warnings, "%s lost %llu records (%.2f%%)%s", histogram->event->name,
		     histogram->lost,
		     percent(histogram->lost, histogram->lost + histogram->total.samples),
		     buffer_text(&where));
	vec_free(&where);
	vec_free(&cpus);
}

void loss_warn(const struct report *report, struct warnings *warnings)
{
	u64 lost = loss_total(report);

	if (!lost)
		return;
	warnings_add(
		warnings,
		"%llu records were lost, %.2f%% of all; record again with a larger ring (-m %llu) or at a lower rate",
		lost, percent(lost, lost + report->samples), loss_ring_pages(report));
	vec_for_each(histogram, &report->histograms)
		if (histogram->lost)
			warn_of_event(histogram, warnings);
}
