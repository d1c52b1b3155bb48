// SPDX-License-Identifier: GPL-2.0
#include "analysis/hist/plan.h"

#include <strings.h>

#include "base/parallel.h"

#define DEFAULT_MAX_STACK 127

static const char *const default_keys[] = {
	[MODE_NORMAL] = "comm,dso,sym",
	[MODE_CUMULATIVE] = "comm,dso,sym",
	[MODE_BRANCH] = "comm,dso_from,sym_from,sym_to,cycles",
	[MODE_MEM] =
		"local_weight,mem,sym,dso,symbol_daddr,dso_daddr,snoop,tlb,locked,blocked,local_ins_lat",
};

int plan_init(struct plan *plan, const struct report_options *options, struct error *err)
{
	plan->options = options;
	plan->jobs = options->jobs ?: parallel_cpus();
	plan->max_stack = options->max_stack ?: DEFAULT_MAX_STACK;
	if (options->mem_mode && options->branches == CHOICE_YES)
		return error_set(err, EUSAGE, "-b and --mem-mode exclude each other; give one");
	return filter_init(&plan->filter, options, err);
}

void plan_free(struct plan *plan)
{
	filter_free(&plan->filter);
	words_free(&plan->typed);
}

static int settle_mode(struct plan *plan, const struct recording *recording, struct error *err)
{
	const struct report_options *options = plan->options;
	bool branches = false;
	u64 has = 0;

	vec_for_each(event, &recording->events) {
		const struct perf_event_attr *attr = &(*event)->attr;

		has |= attr->sample_type;
		branches |= attr->sample_type & PERF_SAMPLE_BRANCH_STACK &&
			    !attr_has_branch_calls(attr);
	}
	plan->has_chains = has & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER);
	if (options->cpus && recording->events.len && !(has & PERF_SAMPLE_CPU))
		return error_set(
			err, EINVAL,
			"-C needs each sample's CPU, which this recording lacks; record with -a or -C");
	if (options->branches == CHOICE_YES && !(has & PERF_SAMPLE_BRANCH_STACK))
		return error_set(
			err, EINVAL,
			"-b needs branch stacks, which this recording lacks; record with perf record -b");
	if (options->mem_mode && !(has & PERF_SAMPLE_DATA_SRC))
		return error_set(
			err, EINVAL,
			"--mem-mode needs data sources, which this recording lacks; record with perf mem record");

	if (options->mem_mode)
		plan->mode = MODE_MEM;
	else if (options->branches == CHOICE_YES || (branches && options->branches != CHOICE_NO))
		plan->mode = MODE_BRANCH;
	else if (options->children == CHOICE_YES ||
		 (plan->has_chains && options->children != CHOICE_NO))
		plan->mode = MODE_CUMULATIVE;
	return 0;
}

/* False if no event has the field. It is numeric if it is a plain integer in all of them. */
static bool find_field(const struct recording *recording, const struct formats *formats,
		       const char *name, struct key *key)
{
	bool numeric = true;
	const char *spelling = NULL;

	vec_for_each(event, &recording->events) {
		const struct field *field = key_field(formats_find(formats, *event), name);

		numeric &= !field || field->kind == FIELD_INTEGER;
		if (field && !spelling)
			spelling = strchr(name, '.') ? name : field->name;
	}
	*key = key_for_field(spelling, numeric);
	return spelling;
}

static int unknown_key(const char *name, struct error *err)
{
	struct buffer known = {};
	int ret;

	keys_list(&known);
	ret = error_set(err, EUSAGE,
			"unknown sort key '%s'; use a field of a recorded event, or one of %s",
			name, buffer_text(&known));
	vec_free(&known);
	return ret;
}

static int add_key(struct plan *plan, const struct key *key, struct error *err)
{
	for (size_t i = 0; i < plan->nr_keys; i++) {
		if (!strcmp(plan->keys[i].name, key->name))
			return 0;
	}
	if (key->scope == SCOPE_BRANCH && plan->mode != MODE_BRANCH)
		return error_set(err, EUSAGE,
				 "the sort key %s needs -b, and a recording with branch stacks",
				 key->name);
	if (plan->nr_keys == MAX_KEYS)
		return error_set(err, EUSAGE, "more than %d sort keys", MAX_KEYS);
	plan->keys[plan->nr_keys++] = *key;
	plan->needs |= key->flags;
	plan->scopes |= 1U << key->scope;
	return 0;
}

static int settle_keys(struct plan *plan, const struct recording *recording,
		       const struct formats *formats, struct error *err)
{
	const char *sort = plan->options->sort ?: "+";

	sort += strspn(sort, " \t");
	if (*sort == '+')
		words_split(&plan->typed, default_keys[plan->mode]);
	words_split(&plan->typed, sort + (*sort == '+'));
	if (!plan->typed.len)
		return error_set(err, EUSAGE, "--sort takes at least one key");
	if (plan->options->parent)
		words_split(&plan->typed, "parent");

	vec_for_each(name, &plan->typed) {
		const struct key *key = key_find(*name);
		struct key field;
		int ret;

		/* Rows are in the order of their overhead anyway. */
		if (!strcasecmp(*name, "overhead"))
			continue;
		if (!key && !find_field(recording, formats, *name, &field))
			return unknown_key(*name, err);
		ret = add_key(plan, key ?: &field, err);
		if (ret)
			return ret;
	}
	return 0;
}

int plan_settle(struct plan *plan, const struct recording *recording, const struct formats *formats,
		struct error *err)
{
	const struct report_options *options = plan->options;
	int ret = settle_mode(plan, recording, err) ?: settle_keys(plan, recording, formats, err);

	plan->gather = options->gather;
	if (plan->gather & GATHER_TIMELINE || (plan->gather & GATHER_CHAINS && plan->has_chains))
		plan->gather |= GATHER_STACKS;
	if (plan->gather & GATHER_ADDRESSES)
		plan->needs |= NEEDS_ADDRESS;
	if (options->exclude_other) {
		plan->needs |= NEEDS_PARENT | NEEDS_NAME;
		plan->scopes |= 1U << SCOPE_SAMPLE;
	}
	if (plan->gather & (GATHER_STACKS | GATHER_ADDRESSES) || options->symbols)
		plan->needs |= NEEDS_NAME | NEEDS_SITES;
	if (plan->mode == MODE_BRANCH)
		plan->needs |= NEEDS_SITES;
	plan->follows_stacks = plan->mode == MODE_CUMULATIVE || plan->gather & GATHER_STACKS;
	plan->inlines = plan->follows_stacks && plan->has_chains && options->inlines != CHOICE_NO;
	plan->screens =
		plan->filter.cpus || plan->filter.times.len || plan->gather & GATHER_TOTALS_ONLY;
	plan->plain = !plan->screens && !plan->follows_stacks && !options->hide_unresolved &&
		      !(plan->scopes >> SCOPE_SAMPLE & 1) && !(plan->gather & GATHER_ADDRESSES);
	return ret;
}
