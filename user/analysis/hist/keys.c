// SPDX-License-Identifier: GPL-2.0
#include "analysis/hist/keys.h"

#include <strings.h>

#include "analysis/hist/mem-names.h"

#define DEFINE_WORD(name, value)                                          \
	static u64 name(const struct key *key, const struct entry *entry) \
	{                                                                 \
		(void)key;                                                \
		return (u64)(value);                                      \
	}

static const struct place *place_of(const struct key *key, const struct entry *entry)
{
	return key->flags & KEY_FROM ? entry->from : entry->at;
}

static u64 pooled(const struct entry *entry, const char *text)
{
	return (uintptr_t)catalog_string(entry->catalog, text, strlen(text));
}

DEFINE_WORD(comm, (uintptr_t)entry->task->comm)
DEFINE_WORD(host, (uintptr_t)entry->task->host)
DEFINE_WORD(pid, (s32)entry->task->pid)
DEFINE_WORD(tid, (s32)entry->task->tid)
DEFINE_WORD(cpu, (s32)entry->sample->cpu)
DEFINE_WORD(parent, (uintptr_t)(entry->parent ? entry->parent->site.sym : NULL))
DEFINE_WORD(dso, (uintptr_t)place_of(key, entry)->site->site.dso)

DEFINE_WORD(srcline, (uintptr_t)place_of(key, entry)->line)
DEFINE_WORD(prediction, entry->branch->flags &(BRANCH_MISPREDICTED | BRANCH_PREDICTED))
DEFINE_WORD(in_tx, entry->branch->flags &BRANCH_IN_TX)
DEFINE_WORD(aborted, entry->branch->flags &BRANCH_ABORT)
DEFINE_WORD(cycles, BRANCH_CYCLES(entry->branch->flags))
DEFINE_WORD(data_src, entry->sample->data_src)
DEFINE_WORD(weight, entry->sample->weight)
DEFINE_WORD(insn_latency, entry->sample->insn_latency)
DEFINE_WORD(phys_addr, entry->sample->phys_addr)
DEFINE_WORD(cache_line, entry->sample->addr & ~63ULL)

static u64 address_word(const struct entry *entry, u64 addr)
{
	char text[ADDRESS_TEXT_SIZE];

	if (word_address(addr << 1 | 1) == addr)
		return addr << 1 | 1;
	address_text(text, addr);
	return pooled(entry, text);
}

static u64 sym(const struct key *key, const struct entry *entry)
{
	const struct place *place = place_of(key, entry);

	return place->site->site.symbol ? (uintptr_t)place->site->site.sym :
					  address_word(entry, place->addr);
}

static u64 symoff(const struct key *key, const struct entry *entry)
{
	const struct place *place = place_of(key, entry);
	const struct site *site = &place->site->site;

	entry->scratch->len = 0;
	buffer_puts(entry->scratch, site->sym);
	if (site->symbol && !site->inlined)
		buffer_printf(entry->scratch, "+0x%llx", place->addr - site->addr);
	return pooled(entry, buffer_text(entry->scratch));
}

static const struct map *data_map(const struct entry *entry)
{
	return maps_find(entry->view->user, entry->sample->addr) ?:
		       maps_find(entry->view->kernel, entry->sample->addr);
}

static u64 data_symbol(const struct key *key, const struct entry *entry)
{
	const struct map *map = data_map(entry);
	u64 addr = entry->sample->addr + (map ? map->shift : 0);
	const struct symbol *symbol = map ? object_symbol(map->object, addr) : NULL;
	char *name;

	(void)key;
	if (!symbol)
		return address_word(entry, addr);
	name = symbol_demangle(map->object, symbol);
	entry->scratch->len = 0;
	buffer_printf(entry->scratch, "%s+0x%llx", name, addr - symbol->start);
	free(name);
	return pooled(entry, buffer_text(entry->scratch));
}

DEFINE_WORD(data_object, (uintptr_t)(data_map(entry) ?: &(struct map){})->object)

static u64 field(const struct key *key, const struct entry *entry)
{
	const struct field *found = key_field(entry->format, key->name);

	entry->scratch->len = 0;
	if (!found || !field_text(found, entry->sample, entry->scratch))
		buffer_puts(entry->scratch, "N/A");
	return pooled(entry, buffer_text(entry->scratch));
}

static u64 all_fields(const struct key *key, const struct entry *entry)
{
	struct buffer *text = entry->scratch;

	(void)key;
	if (!entry->format)
		return pooled(entry, "N/A");
	text->len = 0;
	vec_for_each(each, &entry->format->fields) {
		if (each->common)
			continue;
		buffer_printf(text, "%s%s=", text->len ? " " : "", each->name);
		field_text(each, entry->sample, text);
	}
	return pooled(entry, buffer_text(text));
}

static void signed_text(struct buffer *out, u64 word)
{
	buffer_printf(out, "%lld", (s64)word);
}

static void hex_text(struct buffer *out, u64 word)
{
	char text[ADDRESS_TEXT_SIZE];

	buffer_add(out, text, address_text(text, word));
}

static void parent_text(struct buffer *out, u64 word)
{
	buffer_puts(out, (const char *)(uintptr_t)word ?: "[other]");
}

static void object_text(struct buffer *out, u64 word)
{
	buffer_puts(out, word ? ((const struct object *)(uintptr_t)word)->desc.name : "[unknown]");
}

static void mispredict_text(struct buffer *out, u64 word)
{
	buffer_puts(out, word & BRANCH_PREDICTED ? "N" : word ? "Y" : "N/A");
}

static void transaction_text(struct buffer *out, u64 word)
{
	buffer_putc(out, word & BRANCH_IN_TX ? 'T' : word & BRANCH_ABORT ? 'A' : '.');
}

#define NAMED (NEEDS_NAME | KEY_SYMBOL)
#define LINED (NEEDS_NAME | NEEDS_ADDRESS | NEEDS_LINE)

static const struct key keys[] = {
	{ "comm", "Command", SCOPE_TASK, 0, comm, NULL },
	{ "pid", "Pid", SCOPE_TASK, KEY_NUMERIC, pid, signed_text },
	{ "tid", "Tid", SCOPE_TASK, KEY_NUMERIC, tid, signed_text },
	{ "host", "Host", SCOPE_TASK, 0, host, NULL },
	{ "cpu", "CPU", SCOPE_SAMPLE, KEY_NUMERIC, cpu, signed_text },
	{ "parent", "Parent symbol", SCOPE_SAMPLE, NEEDS_NAME | NEEDS_PARENT, parent, parent_text },
	{ "trace", "Trace output", SCOPE_SAMPLE, NEEDS_FORMAT, all_fields, NULL },
	{ "dso", "Shared Object", SCOPE_PLACE, 0, dso, NULL },
	{ "sym", "Symbol", SCOPE_PLACE, NAMED, sym, NULL },
	{ "symoff", "Symbol Offset", SCOPE_PLACE, NAMED | NEEDS_ADDRESS, symoff, NULL },
	{ "srcline", "Source:Line", SCOPE_PLACE, LINED, srcline, NULL },

	{ "dso_from", "Source Shared Object", SCOPE_BRANCH, KEY_FROM, dso, NULL },
	{ "dso_to", "Target Shared Object", SCOPE_BRANCH, 0, dso, NULL },
	{ "sym_from", "Source Symbol", SCOPE_BRANCH, KEY_FROM | NAMED, sym, NULL },
	{ "sym_to", "Target Symbol", SCOPE_BRANCH, NAMED, sym, NULL },
	{ "symbol_from", "Source Symbol", SCOPE_BRANCH, KEY_FROM | NAMED, sym, NULL },
	{ "symbol_to", "Target Symbol", SCOPE_BRANCH, NAMED, sym, NULL },
	{ "addr_from", "Source Address", SCOPE_BRANCH, KEY_FROM | NAMED | NEEDS_ADDRESS, symoff,
	  NULL },
	{ "addr_to", "Target Address", SCOPE_BRANCH, NAMED | NEEDS_ADDRESS, symoff, NULL },
	{ "srcline_from", "From Source:Line", SCOPE_BRANCH, KEY_FROM | LINED, srcline, NULL },
	{ "srcline_to", "To Source:Line", SCOPE_BRANCH, LINED, srcline, NULL },
	{ "mispredict", "Branch Mispredicted", SCOPE_BRANCH, 0, prediction, mispredict_text },
	{ "in_tx", "Branch in transaction", SCOPE_BRANCH, 0, in_tx, transaction_text },
	{ "abort", "Transaction abort", SCOPE_BRANCH, 0, aborted, transaction_text },
	{ "cycles", "Basic Block Cycles", SCOPE_BRANCH, KEY_NUMERIC, cycles, buffer_decimal },

	{ "mem", "Memory access", SCOPE_SAMPLE, 0, data_src, mem_level_text },
	{ "tlb", "TLB access", SCOPE_SAMPLE, 0, data_src, mem_tlb_text },
	{ "snoop", "Snoop", SCOPE_SAMPLE, 0, data_src, mem_snoop_text },
	{ "locked", "Locked", SCOPE_SAMPLE, 0, data_src, mem_lock_text },
	{ "blocked", "Blocked", SCOPE_SAMPLE, 0, data_src, mem_blocked_text },
	{ "local_weight", "Local Weight", SCOPE_SAMPLE, KEY_NUMERIC, weight, buffer_decimal },
	{ "weight", "Weight", SCOPE_SAMPLE, KEY_NUMERIC | KEY_SUMMED, weight, buffer_decimal },
	{ "local_ins_lat", "Local INSTR Latency", SCOPE_SAMPLE, KEY_NUMERIC, insn_latency,
	  buffer_decimal },
	{ "ins_lat", "INSTR Latency", SCOPE_SAMPLE, KEY_NUMERIC | KEY_SUMMED, insn_latency,
	  buffer_decimal },
	{ "symbol_daddr", "Data Symbol", SCOPE_SAMPLE, 0, data_symbol, NULL },
	{ "dso_daddr", "Data Object", SCOPE_SAMPLE, 0, data_object, object_text },
	{ "dcacheline", "Data Cacheline", SCOPE_SAMPLE, 0, cache_line, hex_text },
	{ "phys_daddr", "Data Physical Address", SCOPE_SAMPLE, 0, phys_addr, hex_text },
};

const struct key *key_find(const char *name)
{
	if (!strcasecmp(name, "symbol"))
		name = "sym";
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		if (!strcasecmp(keys[i].name, name))
			return &keys[i];
	}
	return NULL;
}

void keys_list(struct buffer *out)
{
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		buffer_printf(out, "%s%s", i ? ", " : "", keys[i].name);
}

static bool names_event(const char *whole, const char *name, size_t len)
{
	const char *colon = strchr(whole, ':');

	if (colon && !memchr(name, ':', len))
		whole = colon + 1;
	return !strncasecmp(whole, name, len) && !whole[len];
}

const struct field *key_field(const struct event_format *format, const char *name)
{
	const char *dot = strrchr(name, '.');

	if (!format || (dot && !names_event(format->name, name, dot - name)))
		return NULL;
	return format_field(format, dot ? dot + 1 : name);
}

struct key key_for_field(const char *name, bool numeric)
{
	return (struct key){ name,  name, SCOPE_SAMPLE, NEEDS_FORMAT | (numeric ? KEY_NUMERIC : 0),
			     field, NULL };
}
