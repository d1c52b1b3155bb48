// SPDX-License-Identifier: GPL-2.0
/* Running line number programs (DWARF 5, 6.2), with the headers of versions 2 to 5. */
#include "resolve/elf/line-table.h"

#include <dwarf.h>

#include "base/search.h"
#include "resolve/elf/texts.h"

struct line_program {
	struct line_table *table;
	const struct line_sections *sections;
	struct cursor code;
	bool wide;
	u8 instruction_size, line_range, opcode_base;
	int8_t line_base;
	const u8 *operand_counts;
	VEC(const char *) folders;

	u64 addr;
	u32 file, line;
	struct line_sequence sequence;
};

static u64 take_offset(const struct line_program *program, struct cursor *cursor)
{
	return program->wide ? cursor_u64(cursor) : cursor_u32(cursor);
}

/* Sets @text or @number, by the kind of @form. */
static void take_form(const struct line_program *program, struct cursor *header, u64 form,
		      const char **text, u64 *number)
{
	struct cursor texts =
		form == DW_FORM_strp ? program->sections->strings : program->sections->line_strings;

	if (form == DW_FORM_string) {
		*text = cursor_text(header);
	} else if (form == DW_FORM_strp || form == DW_FORM_line_strp) {
		cursor_take(&texts, take_offset(program, header));
		*text = cursor_text(&texts);
	} else if (form == DW_FORM_udata) {
		*number = cursor_leb128(header, false);
	} else if (form == DW_FORM_data1 || form == DW_FORM_data2) {
		*number = form == DW_FORM_data1 ? cursor_u8(header) : cursor_u16(header);
	} else if (form == DW_FORM_data4 || form == DW_FORM_data8 || form == DW_FORM_data16) {
		cursor_take(header, form == DW_FORM_data4 ? 4 : form == DW_FORM_data8 ? 8 : 16);
	} else {
		cursor_take(header, form == DW_FORM_block ? cursor_leb128(header, false) : U64_MAX);
	}
}

static void add_file(struct line_program *program, const char *name, u64 folder)
{
	vec_push(&program->table->files,
		 { name, folder < program->folders.len ? program->folders.items[folder] : NULL,
		   NULL });
}

/* Version 5 first says which members each entry has, and in what form. */
static void take_entries(struct line_program *program, struct cursor *header, bool files)
{
	u8 nr_members = cursor_u8(header);
	const struct cursor formats = *header;

	for (int i = 0; i < 2 * nr_members; i++)
		cursor_leb128(header, false);
	for (u64 count = cursor_leb128(header, false); count-- && nr_members && !header->overrun;) {
		struct cursor format = formats;
		const char *name = NULL, *other_text;
		u64 folder = 0, other_number;

		for (int i = 0; i < nr_members; i++) {
			u64 member = cursor_leb128(&format, false);

			take_form(program, header, cursor_leb128(&format, false),
				  member == DW_LNCT_path ? &name : &other_text,
				  member == DW_LNCT_directory_index ? &folder : &other_number);
		}
		if (files)
			add_file(program, name, folder);
		else
			vec_push(&program->folders, name);
	}
}

/* Before version 5, both lists count from 1 and end with an empty name. */
static void take_old_entries(struct line_program *program, struct cursor *header)
{
	const char *name;

	vec_push(&program->folders, NULL);
	while ((name = cursor_text(header)) && *name)
		vec_push(&program->folders, name);
	add_file(program, NULL, 0);
	while ((name = cursor_text(header)) && *name) {
		add_file(program, name, cursor_leb128(header, false));
		/* The file's time and size. */
		cursor_leb128(header, false);
		cursor_leb128(header, false);
	}
}

static bool take_header(struct line_program *program, struct cursor all)
{
	u64 size = cursor_u32(&all);
	struct cursor header;
	u16 version;

	program->wide = size == U32_MAX;
	program->code = cursor_part(&all, program->wide ? cursor_u64(&all) : size);
	version = cursor_u16(&program->code);
	/* The sizes of an address and of a segment. */
	cursor_take(&program->code, version >= 5 ? 2 : 0);
	header = cursor_part(&program->code, take_offset(program, &program->code));
	program->instruction_size = cursor_u8(&header);
	/* From version 4 the operations in an instruction, and the first value of is_stmt. */
	cursor_take(&header, version >= 4 ? 2 : 1);
	program->line_base = (int8_t)cursor_u8(&header);
	program->line_range = cursor_u8(&header);
	program->opcode_base = cursor_u8(&header);
	program->operand_counts = cursor_take(&header, (u8)(program->opcode_base - 1));
	if (version >= 5) {
		take_entries(program, &header, false);
		take_entries(program, &header, true);
	} else {
		take_old_entries(program, &header);
	}
	return version >= 2 && version <= 5 && program->line_range && program->opcode_base &&
	       !header.overrun;
}

static inline void add_row(struct line_program *program)
{
	struct line_sequence *sequence = &program->sequence;
	struct line_table *table = program->table;
	u32 offset;

	if (!sequence->nr_rows)
		*sequence = (struct line_sequence){ program->addr, 0, table->rows.len, 0 };
	offset = program->addr - sequence->start;
	/* Of several rows at one address, the last holds. */
	if (sequence->nr_rows && vec_last(&table->rows)->offset == offset)
		table->rows.len--;
	else
		sequence->nr_rows++;
	vec_push(&table->rows, { offset, program->file, program->line });
}

static void start_sequence(struct line_program *program)
{
	program->addr = program->sequence.nr_rows = 0;
	program->file = program->line = 1;
}

static void run_extended(struct line_program *program)
{
	struct cursor operands = cursor_part(&program->code, cursor_leb128(&program->code, false));
	struct line_sequence *sequence = &program->sequence;
	u8 opcode = cursor_u8(&operands);

	if (opcode == DW_LNE_set_address)
		program->addr = operands.left == 8 ? cursor_u64(&operands) : cursor_u32(&operands);
	if (opcode != DW_LNE_end_sequence)
		return;
	sequence->end = program->addr;
	/* What the linker has discarded is left at address 0. */
	if (sequence->nr_rows && sequence->start > 1 && sequence->end > sequence->start)
		vec_push(&program->table->sequences, *sequence);
	else
		program->table->rows.len -= sequence->nr_rows;
	start_sequence(program);
}

static inline void run_opcode(struct line_program *program, u8 opcode)
{
	u8 special = (opcode == DW_LNS_const_add_pc ? 255 : opcode) - program->opcode_base;
	struct cursor *code = &program->code;

	if (opcode >= program->opcode_base) {
		program->addr += (u64)(special / program->line_range) * program->instruction_size;
		program->line += program->line_base + special % program->line_range;
		add_row(program);
	} else if (!opcode) {
		run_extended(program);
	} else if (opcode == DW_LNS_copy) {
		add_row(program);
	} else if (opcode == DW_LNS_advance_pc) {
		program->addr += cursor_leb128(code, false) * program->instruction_size;
	} else if (opcode == DW_LNS_advance_line) {
		program->line += cursor_leb128(code, true);
	} else if (opcode == DW_LNS_set_file) {
		program->file = cursor_leb128(code, false);
	} else if (opcode == DW_LNS_const_add_pc) {
		program->addr += (u64)(special / program->line_range) * program->instruction_size;
	} else if (opcode == DW_LNS_fixed_advance_pc) {
		program->addr += cursor_u16(code);
	} else {
		for (int i = 0; i < program->operand_counts[opcode - 1]; i++)
			cursor_leb128(code, false);
	}
}

static int by_start(const void *left, const void *right)
{
	const struct line_sequence *a = left, *b = right;

	return compare(a->start, b->start) ?: compare(a->first_row, b->first_row);
}

void line_table_read(struct line_table *table, const struct line_sections *sections, u64 offset)
{
	struct line_program program = { .table = table, .sections = sections };
	struct cursor all = sections->lines;

	cursor_take(&all, offset);
	start_sequence(&program);
	if (take_header(&program, all))
		while (program.code.left && !program.code.overrun)
			run_opcode(&program, cursor_u8(&program.code));
	vec_sort(&table->sequences, by_start);
	vec_free(&program.folders);
}

void line_table_free(struct line_table *table)
{
	vec_free(&table->files);
	vec_free(&table->rows);
	vec_free(&table->sequences);
}

const struct line_row *line_table_find(const struct line_table *table, u64 addr)
{
	const struct line_sequence *sequence = table->sequences.items;
	const struct line_row *row;

	if (!table->sequences.len)
		return NULL;
	sequence += count_leading(i, table->sequences.len - 1, sequence[i + 1].start <= addr);
	if (addr < sequence->start || addr >= sequence->end)
		return NULL;
	row = table->rows.items + sequence->first_row;
	return row +
	       count_leading(i, sequence->nr_rows - 1, row[i + 1].offset <= addr - sequence->start);
}

const char *line_table_path(struct line_table *table, u64 file, const char *base,
			    struct strings *pool)
{
	struct line_file *entry = file < table->files.len ? &table->files.items[file] : NULL;
	const char *folder;

	if (!entry || !entry->name || entry->path)
		return entry ? entry->path : NULL;
	entry->path = entry->name;
	folder = entry->folder ?: base;
	if (entry->path[0] != '/' && folder)
		entry->path = strings_addf(pool, "%s/%s", folder, entry->path);
	if (entry->path[0] != '/' && base && base[0] == '/')
		entry->path = strings_addf(pool, "%s/%s", base, entry->path);
	return entry->path;
}
