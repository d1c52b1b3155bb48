// SPDX-License-Identifier: GPL-2.0
/* From the places of an event's values, in tracefs's syntax, to a program that reads them. */
#include "capture/probes/fetcher.h"

#include <errno.h>

#include "base/table.h"
#include "capture/options/system.h"
#include "capture/probes/arguments.h"

#define MAX_PIECES (MAX_STRING / PIECE_BLOCK + 2)
/* A file is mapped by pages, so these bits of an instruction's address are the same everywhere. */
#define PAGE_OFFSET 0xfff

/* The program's stack has a piece, a word, and how much of a string is still wanted. */
#define PIECE (-(int)sizeof(struct piece) - PIECE_BLOCK - 8)
#define IN_PIECE(member) (PIECE + (int)offsetof(struct piece, member))
#define WORD (PIECE - (int)sizeof(u64))
#define WANTED (WORD - (int)sizeof(u64))

/* The registers that last across calls of helpers. */
enum {
	ADDRESS = BPF_REG_7,
	INDEX = BPF_REG_8,
	RESULT = BPF_REG_9,
};

/* One of the places that a column has at its sites. */
struct source {
	struct {
		/* Equal texts have one address. */
		const char *place, *length;
		/* Of the site, if the place is relative to the file. */
		u64 offset;
	} key;
	u32 piece_key;
	/* It is read at every hit, as all sites have it, or as the program cannot tell its site. */
	bool everywhere;
};

/*
 * At the instructions with this page offset, the program reads that source. Where two sites have
 * one page offset, it reads both their sources in turn, and each site's sample names its own key.
 */
struct choice {
	struct {
		u32 page_offset, source;
	} key;
	u32 turn;
};

struct fetcher {
	struct assembly out;
	struct fetched *fetched;
	bool kernel;
	/* The program may wait for a page, which Linux 6.0 allows a uprobe's. */
	bool sleeps;
	/* Some place names a register that there is not. */
	bool malformed;

	/* Of the column that is being assembled. */
	const struct value *column;
	TABLE(struct source) sources;
	TABLE(struct choice) choices;
	u32 turns;
};

static bool has_one_place(const struct sites *sites, const struct value *column)
{
	vec_for_each(site, sites) {
		if (strcmp(site_place(site, column) ?: "", column->place) != 0 ||
		    strcmp(values_find(&site->values, column->name)->length ?: "",
			   column->length ?: "") != 0)
			return false;
	}
	return true;
}

/*
 * Before Linux 6.16 a kprobe stores a program's empty string as one that it cannot read, and most
 * numbers end in an empty string. Nothing says which pointers of a function are a program's.
 */
enum fetcher_need fetcher_need(const struct values *columns, bool kernel)
{
	size_t in_memory = 0, texts = 0;

	vec_for_each(column, columns) {
		in_memory += column->witnessed;
		texts += column->witnessed && (is_string(column) || column->may_be_in_text);
	}
	if (in_memory && (!kernel || texts > 1))
		return FETCHER_REQUIRED;
	return in_memory && kernel_is_before("6.16") ? FETCHER_BETTER : FETCHER_NEEDLESS;
}

/* Copies from ADDRESS to the stack at @to, as many bytes as the second register says. */
static void copy(struct assembly *out, int helper, int to)
{
	set_sum(out, BPF_REG_1, STACK, to);
	set_sum(out, BPF_REG_3, ADDRESS, 0);
	call(out, helper);
}

static void copy_word(struct fetcher *fetcher, int helper)
{
	set(&fetcher->out, BPF_REG_2, sizeof(u64));
	copy(&fetcher->out, helper, WORD);
}

/* Calls @assemble for each helper that ADDRESS may need. The kernel's addresses are negative. */
static void for_either_space(struct fetcher *fetcher,
			     void (*assemble)(struct fetcher *fetcher, int helper))
{
	struct assembly *out = &fetcher->out;
	size_t low, done = 0;

	if (fetcher->kernel) {
		low = jump_if(out, BPF_JSGE, ADDRESS, 0);
		assemble(fetcher, BPF_FUNC_probe_read_kernel);
		done = jump(out);
		land(out, low);
	}
	assemble(fetcher, fetcher->sleeps ? BPF_FUNC_copy_from_user : BPF_FUNC_probe_read_user);
	if (fetcher->kernel)
		land(out, done);
}

static void add_wide(struct assembly *out, u8 to, u64 constant)
{
	set_wide(out, BPF_REG_1, 0, constant);
	combine(out, BPF_ADD, to, BPF_REG_1);
}

static void dereference(struct fetcher *fetcher)
{
	struct assembly *out = &fetcher->out;
	size_t good;

	for_either_space(fetcher, copy_word);
	load(out, ADDRESS, STACK, WORD);
	good = jump_if(out, BPF_JEQ, BPF_REG_0, 0);
	set_wide(out, ADDRESS, 0, NOWHERE_ADDRESS);
	land(out, good);
}

static bool is_in_memory(const char *place)
{
	return !strchr("%,\\", *place);
}

/* Loads the register whose name starts @text. Returns what follows that name. */
static const char *load_named(struct fetcher *fetcher, u8 to, const char *text)
{
	size_t len = strcspn(text, ",)");
	int offset = register_offset(text, len);

	fetcher->malformed |= offset < 0;
	load(&fetcher->out, to, CONTEXT, offset);
	return text + len;
}

/* @text is a register or nothing, and then perhaps ",INDEX,SCALE". */
static void add_registers(struct fetcher *fetcher, const char *text)
{
	struct assembly *out = &fetcher->out;

	if (*text == '%')
		text = load_named(fetcher, ADDRESS, text);
	else
		set(out, ADDRESS, 0);
	if (*text != ',')
		return;
	text = load_named(fetcher, BPF_REG_1, text + 1);
	operate(out, BPF_MUL, BPF_REG_1, (s32)strtol(text + 1, NULL, 10));
	combine(out, BPF_ADD, ADDRESS, BPF_REG_1);
}

/* The vtable of the object at ADDRESS has the distance to the base at @slot. */
static void go_to_virtual_base(struct fetcher *fetcher, u64 slot)
{
	set_sum(&fetcher->out, RESULT, ADDRESS, 0);
	dereference(fetcher);
	add_wide(&fetcher->out, ADDRESS, slot);
	dereference(fetcher);
	combine(&fetcher->out, BPF_ADD, ADDRESS, RESULT);
}

/* Sets ADDRESS to the address of a place in memory, or to the value of a register or a constant. */
// NOLINTNEXTLINE(misc-no-recursion): a place has at most a few dozen characters
static void locate(struct fetcher *fetcher, const char *place, u64 site_offset)
{
	struct assembly *out = &fetcher->out;
	char *base;
	u64 number;

	switch (*place) {
	case ',':
		if (place[1] != '%') {
			number = strtoull(place + 1, &base, 0);
			locate(fetcher, base, site_offset);
			go_to_virtual_base(fetcher, number);
			break;
		}
		fallthrough;
	case '%':
		add_registers(fetcher, place);
		break;
	case '\\':
		set_wide(out, ADDRESS, 0, strtoull(place + 1, NULL, 0));
		break;
	case '@':
		load_register(out, ADDRESS, INSTRUCTION_POINTER);
		add_wide(out, ADDRESS, strtoull(place + strlen("@+"), NULL, 0) - site_offset);
		break;
	default:
		number = strtoull(place, &base, 0);
		locate(fetcher, base + 1, site_offset);
		if (is_in_memory(base + 1))
			dereference(fetcher);
		add_wide(out, ADDRESS, number);
	}
}

static void store_half(struct assembly *out, int offset, u8 from)
{
	emit(out, BPF_STX | BPF_MEM | BPF_W, STACK, from, offset, 0);
}

static void note_overflow(struct assembly *out, const struct fetched_maps *maps)
{
	size_t none, noted;

	call(out, BPF_FUNC_get_smp_processor_id);
	store_half(out, WORD, BPF_REG_0);
	set_wide(out, BPF_REG_1, BPF_PSEUDO_MAP_FD, maps->overflows);
	set_sum(out, BPF_REG_2, STACK, WORD);
	call(out, BPF_FUNC_map_lookup_elem);
	none = jump_if(out, BPF_JEQ, BPF_REG_0, 0);
	load(out, BPF_REG_1, BPF_REG_0, 0);
	noted = jump_if(out, BPF_JNE, BPF_REG_1, 0);
	load(out, BPF_REG_1, STACK, IN_PIECE(time));
	emit(out, BPF_STX | BPF_MEM | BPF_DW, BPF_REG_0, BPF_REG_1, 0, 0);
	land(out, none);
	land(out, noted);
}

/*
 * Writes the piece, with as much text as RESULT says. A full ring ends the program. No two paths
 * meet here, as in a loop the kernel's verifier would follow every combination of them.
 */
static void write_piece(struct assembly *out, const struct fetched_maps *maps)
{
	size_t written;

	store_half(out, IN_PIECE(index), INDEX);
	set_wide(out, BPF_REG_1, BPF_PSEUDO_MAP_FD, maps->ring);
	set(out, BPF_REG_2, BPF_RB_AVAIL_DATA);
	call(out, BPF_FUNC_ringbuf_query);
	/* Past the watermark, the sign makes this BPF_RB_FORCE_WAKEUP. */
	set(out, BPF_REG_4, (s32)maps->watermark);
	combine(out, BPF_SUB, BPF_REG_4, BPF_REG_0);
	operate(out, BPF_RSH, BPF_REG_4, 63);
	operate(out, BPF_ADD, BPF_REG_4, BPF_RB_NO_WAKEUP);

	set_wide(out, BPF_REG_1, BPF_PSEUDO_MAP_FD, maps->ring);
	set_sum(out, BPF_REG_2, STACK, PIECE);
	set_sum(out, BPF_REG_3, RESULT, sizeof(struct piece));
	call(out, BPF_FUNC_ringbuf_output);
	written = jump_if(out, BPF_JEQ, BPF_REG_0, 0);
	note_overflow(out, maps);
	finish(out, true);
	land(out, written);
}

static void write_number(struct fetcher *fetcher, int helper)
{
	struct assembly *out = &fetcher->out;

	set(out, BPF_REG_2, (s32)number_size(fetcher->column));
	copy(out, helper, IN_PIECE(text));
	store_half(out, IN_PIECE(error), BPF_REG_0);
	set(out, RESULT, (s32)number_size(fetcher->column) + 1);
	store_half(out, IN_PIECE(unused), RESULT);
	write_piece(out, fetched_maps(fetcher->fetched));
}

/* Sets @to to the bytes from ADDRESS to the end of its block, and @more. */
static void set_block_left(struct assembly *out, u8 to, s32 more)
{
	set_sum(out, to, ADDRESS, 0);
	operate(out, BPF_XOR, to, -1);
	operate(out, BPF_AND, to, PIECE_BLOCK - 1);
	operate(out, BPF_ADD, to, 1 + more);
}

/* The helper for strings cannot wait for a page, so it only measures what another has copied. */
static void write_string(struct fetcher *fetcher, int helper)
{
	struct assembly *out = &fetcher->out;
	size_t start = out->code.len, ended[2];

	set_block_left(out, BPF_REG_2, 0);
	copy(out, helper, IN_PIECE(text));
	store_half(out, IN_PIECE(error), BPF_REG_0);
	set_sum(out, BPF_REG_1, STACK, IN_PIECE(text));
	set_block_left(out, BPF_REG_2, 1);
	set_sum(out, BPF_REG_3, BPF_REG_1, 0);
	call(out, BPF_FUNC_probe_read_kernel_str);
	finish_unless(out, BPF_JLE, BPF_REG_0, PIECE_BLOCK + 1, true);
	set_sum(out, RESULT, BPF_REG_0, 0);
	set_block_left(out, BPF_REG_1, 1);
	combine(out, BPF_SUB, BPF_REG_1, RESULT);
	store_half(out, IN_PIECE(unused), BPF_REG_1);
	write_piece(out, fetched_maps(fetcher->fetched));

	emit(out, BPF_LDX | BPF_MEM | BPF_W, BPF_REG_0, STACK, IN_PIECE(unused), 0);
	ended[0] = jump_if(out, BPF_JNE, BPF_REG_0, 0);
	load(out, BPF_REG_0, STACK, WANTED);
	set_block_left(out, BPF_REG_1, 0);
	combine(out, BPF_SUB, BPF_REG_0, BPF_REG_1);
	store(out, WANTED, BPF_REG_0);
	ended[1] = jump_if(out, BPF_JSLE, BPF_REG_0, 0);
	operate(out, BPF_OR, ADDRESS, PIECE_BLOCK - 1);
	operate(out, BPF_ADD, ADDRESS, 1);
	operate(out, BPF_ADD, INDEX, 1);
	aim(out, jump_if(out, BPF_JLT, INDEX, MAX_PIECES), start);
	land(out, ended[0]);
	land(out, ended[1]);
}

/* Writes the pieces of the column's value at ADDRESS. */
static void write_value(struct fetcher *fetcher)
{
	set(&fetcher->out, INDEX, 0);
	for_either_space(fetcher, is_string(fetcher->column) ? write_string : write_number);
}

/* The sample has a string's exact length. This one only spares reading far beyond it. */
static void set_wanted(struct fetcher *fetcher, const struct source *source)
{
	const char *length = source->key.length ?: "\\-1";

	locate(fetcher, length, source->key.offset);
	if (is_in_memory(length))
		dereference(fetcher);
	store_half(&fetcher->out, WANTED, ADDRESS);
	emit(&fetcher->out, BPF_ST | BPF_MEM | BPF_W, STACK, 0, WANTED + (int)sizeof(u32), 0);
}

static void take_source(struct fetcher *fetcher, const struct source *source)
{
	emit(&fetcher->out, BPF_ST | BPF_MEM | BPF_W, STACK, 0, IN_PIECE(key),
	     (s32)source->piece_key);
	if (is_string(fetcher->column))
		set_wanted(fetcher, source);
	locate(fetcher, source->key.place, source->key.offset);
}

/* Writes the value of the source that the instruction has at this @turn, if it has one. */
static void choose_source(struct fetcher *fetcher, u32 turn)
{
	struct assembly *out = &fetcher->out;
	VEC(size_t) chosen = {}, located = {};

	load_register(out, INDEX, INSTRUCTION_POINTER);
	operate(out, BPF_AND, INDEX, PAGE_OFFSET);
	table_for_each(source, &fetcher->sources) {
		size_t other;

		chosen.len = 0;
		table_for_each(choice, &fetcher->choices) {
			if (choice->turn == turn &&
			    choice->key.source == table_index(&fetcher->sources, source))
				vec_push(&chosen, jump_if(out, BPF_JEQ, INDEX,
							  (s32)choice->key.page_offset));
		}
		if (!chosen.len)
			continue;
		other = jump(out);
		vec_for_each(from, &chosen)
			land(out, *from);
		take_source(fetcher, source);
		vec_push(&located, jump(out));
		land(out, other);
	}
	size_t none = jump(out);

	vec_for_each(from, &located)
		land(out, *from);
	write_value(fetcher);
	land(out, none);
	vec_free(&chosen);
	vec_free(&located);
}

/* On x86-64 a kprobe's program sees the address behind its int3, which may follow an endbr64. */
static void add_choices(struct fetcher *fetcher, const struct site *site, u32 source, u16 *turns_at)
{
	bool behind = fetcher->kernel && RETURN_POPS;

	for (u32 past = behind; past <= (behind ? 5 : 0); past += 4) {
		struct choice choice = { .key = { (site->offset + past) & PAGE_OFFSET, source } };

		if (table_find(&fetcher->choices, &choice.key))
			continue;
		choice.turn = turns_at[choice.key.page_offset]++;
		*table_add(&fetcher->choices, &choice.key) = choice;
		fetcher->turns = max(fetcher->turns, choice.turn + 1);
	}
}

/* Lists the column's sources and choices, and gives its values their keys. */
static void list_sources(struct fetcher *fetcher, struct sites *sites, struct strings *texts)
{
	bool one_place = has_one_place(sites, fetcher->column);
	u16 turns_at[PAGE_OFFSET + 1] = {};

	fetcher->turns = 0;
	vec_for_each(site, sites) {
		const char *place = site_witnessed_place(site, fetcher->column);
		struct value *value = values_find(&site->values, fetcher->column->name);
		struct source wanted = {}, *source;

		if (!place)
			continue;
		wanted.key.place = strings_add(texts, place);
		wanted.key.length = value->length ? strings_add(texts, value->length) : NULL;
		wanted.key.offset =
			strchr(place, '@') || strchr(value->length ?: "", '@') ? site->offset : 0;
		source = table_add(&fetcher->sources, &wanted.key);
		source->piece_key = source->piece_key ?: fetched_new_key(fetcher->fetched);
		value->key = source->piece_key;
		source->everywhere |= !site->offset || (one_place && !wanted.key.offset);
		if (!source->everywhere)
			add_choices(fetcher, site, table_index(&fetcher->sources, source),
				    turns_at);
	}
}

static void assemble_column(struct fetcher *fetcher, struct sites *sites)
{
	struct strings texts = {};

	list_sources(fetcher, sites, &texts);
	table_for_each(source, &fetcher->sources) {
		if (!source->everywhere)
			continue;
		take_source(fetcher, source);
		write_value(fetcher);
	}
	for (u32 turn = 0; turn < fetcher->turns; turn++)
		choose_source(fetcher, turn);
	table_free(&fetcher->sources);
	table_free(&fetcher->choices);
	strings_free(&texts);
}

static void begin_pieces(struct assembly *out)
{
	size_t named;

	/* The verifier takes no notice of what a helper has written, unless its size is constant. */
	for (int at = PIECE; at < 0; at += sizeof(u64))
		emit(out, BPF_ST | BPF_MEM | BPF_DW, STACK, 0, at, 0);
	call(out, BPF_FUNC_ktime_get_ns);
	store(out, IN_PIECE(time), BPF_REG_0);
	call(out, BPF_FUNC_get_current_pid_tgid);
	named = jump_if(out, BPF_JNE, BPF_REG_0, 0);
	call(out, BPF_FUNC_get_smp_processor_id);
	operate(out, BPF_XOR, BPF_REG_0, -1);
	land(out, named);
	store_half(out, IN_PIECE(thread), BPF_REG_0);
}

void fetcher_write_word(struct assembly *out, struct fetched *fetched, u8 key, u8 value)
{
	begin_pieces(out);
	store_half(out, IN_PIECE(key), key);
	store(out, IN_PIECE(text), value);
	set(out, INDEX, 0);
	set(out, RESULT, sizeof(u64) + 1);
	store_half(out, IN_PIECE(unused), RESULT);
	write_piece(out, fetched_maps(fetched));
}

static int try_load(struct fetcher fetcher, struct sites *sites, const struct values *columns)
{
	int ret;

	set_sum(&fetcher.out, CONTEXT, BPF_REG_1, 0);
	begin_pieces(&fetcher.out);
	vec_for_each(column, columns) {
		fetcher.column = column;
		if (column->witnessed)
			assemble_column(&fetcher, sites);
	}
	finish(&fetcher.out, true);
	ret = fetcher.malformed ? -EINVAL :
				  bpf_new_program(&fetcher.out, "profring_fetch",
						  fetcher.sleeps ? BPF_F_SLEEPABLE : 0);
	vec_free(&fetcher.out.code);
	return ret;
}

/* A kernel that lets no uprobe's program sleep has fetched the fields, and so their pages, before. */
int fetcher_load(struct fetched *fetched, struct sites *sites, const struct values *columns,
		 bool kernel)
{
	struct fetcher fetcher = { .fetched = fetched, .kernel = kernel, .sleeps = !kernel };
	int ret = try_load(fetcher, sites, columns);

	fetcher.sleeps = false;
	return ret == -EINVAL && !kernel ? try_load(fetcher, sites, columns) : ret;
}
