// SPDX-License-Identifier: GPL-2.0
/* Reading the functions, the code and the imports of a file that is to be probed. */
#include "capture/probes/program.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/search.h"
#include "capture/probes/libdw-memory.h"
#include "resolve/elf/cfi-rules.h"
#include "resolve/elf/symtab.h"
#include "resolve/objects/locate.h"

/* How far back a function may start that has other symbols within it. */
#define MAX_NESTED_SYMBOLS 16

/* The entries of a symbol table, with its names loaded; or NULL. */
static Elf_Data *symbol_data(const struct image *image, const struct section *table)
{
	if (!table || table->link >= image->sections.len ||
	    !image_data(image, &image->sections.items[table->link]))
		return NULL;
	return image_data(image, table);
}

/* Assembly that does not say ".type" gives its functions none. "etext" lies behind all code. */
static bool is_code(const struct image *image, const GElf_Sym *symbol)
{
	int kind = GELF_ST_TYPE(symbol->st_info);
	const struct section *section;

	if ((kind != STT_FUNC && kind != STT_GNU_IFUNC &&
	     (kind != STT_NOTYPE ||
	      (GELF_ST_BIND(symbol->st_info) == STB_LOCAL && !symbol->st_size))) ||
	    symbol->st_shndx == SHN_UNDEF)
		return false;
	if (symbol->st_size && kind != STT_NOTYPE)
		return true;
	section = symbol->st_shndx < image->sections.len ?
			  &image->sections.items[symbol->st_shndx] :
			  NULL;
	return section && section->flags & SHF_EXECINSTR &&
	       symbol->st_value - section->addr < section->size;
}

static void add_symbols(struct program *program, const struct image *image, u32 type)
{
	const struct section *table = image ? image_section_of_type(image, type) : NULL;
	Elf_Data *data = symbol_data(image, table);
	GElf_Sym symbol;

	for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
		const char *name = elf_strptr(image->elf, table->link, symbol.st_name);

		if (name && is_code(image, &symbol))
			vec_push(&program->symbols,
				 { symbol.st_value, symbol.st_value + symbol.st_size, name,
				   GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC,
				   type == SHT_DYNSYM, GELF_ST_BIND(symbol.st_info) == STB_WEAK });
	}
}

static void add_go_symbols(struct program *program)
{
	bool stripped = !image_section_of_type(program->image, SHT_SYMTAB);
	struct symbol_list list = {};
	u64 addr;

	program->go_registers = gopclntab_is_since_1_18(program->go);
	gopclntab_list(program->go, &list);
	vec_for_each(symbol, &list.symbols) {
		/* The table of Go 1.17 is that of 1.16. This function is linked only with reflection. */
		program->go_registers |= !strcmp(symbol->name, "runtime.spillArgs");
		if (stripped && image_address(program->image, symbol->start, &addr))
			vec_push(&program->symbols, { .start = addr,
						      .end = addr + symbol->end - symbol->start,
						      .name = symbol->name });
	}
	list_free(&list);
}

/* Of aliases, the plainest name comes first: malloc, strchr and strtol, not __malloc, index or strtoimax. */
static int compare_symbols(const void *left, const void *right)
{
	const struct code_symbol *a = left, *b = right;
	int order = compare(a->start, b->start);

	order = order ?: compare(strspn(a->name, "_"), strspn(b->name, "_"));
	order = order ?: compare(a->weak, b->weak);
	order = order ?: compare(strcspn(a->name, "@"), strcspn(b->name, "@"));
	return order ?: strcmp(a->name, b->name);
}

struct program *program_open(int fd, const char *root, const char *path)
{
	struct program *program = xcalloc(1, sizeof(*program));
	char *link = xasprintf("/proc/self/fd/%d", fd);
	struct image *image = image_open(link);

	free(link);
	*program = (struct program){ .fd = fd,
				     .root = xstrdup(root),
				     .path = xstrdup(path),
				     .image = image,
				     .dwarf_fd = -1 };
	if (!image || !image->wide || image->type == ET_REL) {
		int code = image ? ENOEXEC : errno;

		program_close(program);
		errno = code;
		return NULL;
	}
	if (*path == '/' && !image_section(image, ".debug_info"))
		program->debug = locate_debug_under(root, path, image) ?:
					 *root ? locate_debug_under("", path, image) :
						 NULL;
	program->mini_debug = image_mini_debug(image);
	program->go = gopclntab_open(image);
	cfi_open_eh_frame(&program->cfi, image);
	add_symbols(program, image, SHT_DYNSYM);
	add_symbols(program, image_section_of_type(image, SHT_SYMTAB) ? image : program->debug,
		    SHT_SYMTAB);
	add_symbols(program, program->mini_debug, SHT_SYMTAB);
	if (program->go)
		add_go_symbols(program);
	vec_sort(&program->symbols, compare_symbols);
	return program;
}

void program_close(struct program *program)
{
	dwarf_end(program->dwarf);
	if (program->dwarf_fd >= 0)
		close(program->dwarf_fd);
	cfi_close(&program->cfi);
	free(program->go);
	image_close(program->image);
	image_close(program->debug);
	image_close(program->mini_debug);
	vec_free(&program->symbols);
	table_free(&program->callees);
	close(program->fd);
	free(program->named);
	free(program->root);
	free(program->path);
	free(program);
}

Dwarf *program_dwarf(struct program *program)
{
	if (program->dwarf_fd < 0) {
		program->dwarf_fd =
			open((program->debug ?: program->image)->path, O_RDONLY | O_CLOEXEC);
		libdw_check_room();
		program->dwarf = dwarf_begin(program->dwarf_fd, DWARF_C_READ);
		libdw_make_tables(program->dwarf);
	}
	return program->dwarf;
}

bool program_function(const struct program *program, u64 addr, struct code_symbol *function)
{
	size_t count =
		count_leading(i, program->symbols.len, program->symbols.items[i].start <= addr);
	const struct code_symbol *found = NULL;
	struct cfi_entry entry;

	for (size_t i = count; i && count - i < MAX_NESTED_SYMBOLS; i--) {
		const struct code_symbol *symbol = &program->symbols.items[i - 1];

		if (addr < symbol->end && (!found || symbol->start == found->start))
			found = symbol;
	}
	if (found)
		*function = *found;
	else if (cfi_find(&program->cfi, addr, &entry))
		*function =
			(struct code_symbol){ .start = entry.start, .end = entry.end, .name = "" };
	else
		return false;
	return true;
}

static bool find_address(const struct image *image, u32 type, const char *name, u64 *addr)
{
	const struct section *table = image ? image_section_of_type(image, type) : NULL;
	Elf_Data *data = symbol_data(image, table);
	size_t found = 0;
	GElf_Sym symbol;

	for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
		if (symbol.st_shndx != SHN_UNDEF &&
		    !strcmp(elf_strptr(image->elf, table->link, symbol.st_name) ?: "", name)) {
			*addr = symbol.st_value;
			found++;
		}
	}
	return found == 1;
}

bool program_address_of(const struct program *program, const char *name, u64 *addr)
{
	return find_address(program->image, SHT_DYNSYM, name, addr) ||
	       find_address(program->debug ?: program->image, SHT_SYMTAB, name, addr);
}

bool program_decode(const struct program *program, u64 start, u64 end, struct instructions *code)
{
	const u8 *bytes = end - start <= MAX_FUNCTION_SIZE ?
				  image_bytes(program->image, start, end - start) :
				  NULL;

	code->len = 0;
	if (!bytes)
		return false;
	if (program->image->machine == EM_AARCH64)
		return decode_arm64(code, bytes, end - start, start);
	return decode_x86_64(code, bytes, end - start, start);
}

static bool is_sought(const struct call_search *search, u64 addr)
{
	return bsearch(&addr, search->starts->items, search->starts->len, sizeof(u64), compare_u64);
}

/* Bytes that only look like a call are told apart by decoding the function that they lie in. */
static bool find_caller_in(struct call_search *search, const struct section *section)
{
	const struct program *program = search->program;
	const u8 *bytes = image_bytes(program->image, section->addr, section->size);
	bool arm64 = program->image->machine == EM_AARCH64;

	for (u64 at = max(search->addr, section->addr) - section->addr; bytes && at < section->size;
	     at += arm64 ? sizeof(u32) : 1) {
		u64 addr = section->addr + at, target = (arm64 ? arm64_target : x86_64_target)(
						       bytes + at, section->size - at, addr);

		if (!target || !is_sought(search, target) ||
		    !program_function(program, addr, &search->caller))
			continue;
		program_decode(program, search->caller.start, search->caller.end, &search->code);
		search->next = 0;
		search->addr = search->caller.end;
		return true;
	}
	return false;
}

const struct instruction *call_search_next(struct call_search *search)
{
	const struct image *image = search->program->image;

	while (search->starts->len && search->section < image->sections.len) {
		const struct section *section = &image->sections.items[search->section];

		while (search->next < search->code.len) {
			const struct instruction *insn = &search->code.items[search->next++];

			if ((insn->kind == INSN_CALL || goes_to_target(insn)) &&
			    is_sought(search, insn->target))
				return insn;
		}
		if (!(section->flags & SHF_EXECINSTR) || !find_caller_in(search, section)) {
			search->section++;
			search->addr = 0;
		}
	}
	vec_free(&search->code);
	return NULL;
}

bool program_is_go(const struct program *program, u64 addr)
{
	struct source_frame frame;

	return program->go && gopclntab_line(program->go, addr, &frame) &&
	       strcmp(strrchr(frame.file, '.') ?: "", ".s") != 0;
}

/* The relocation that fills @slot, and the name of its symbol. */
static bool find_relocation(const struct image *image, u64 slot, GElf_Rela *found,
			    const char **name)
{
	vec_for_each(section, &image->sections) {
		Elf_Data *data = section->type == SHT_RELA ? image_data(image, section) : NULL;
		const struct section *table = image_section_of_type(image, SHT_DYNSYM);
		GElf_Sym symbol;

		for (int i = 0; data && gelf_getrela(data, i, found); i++) {
			if (found->r_offset != slot)
				continue;
			*name = NULL;
			if (GELF_R_SYM(found->r_info) &&
			    gelf_getsym(symbol_data(image, table), GELF_R_SYM(found->r_info),
					&symbol))
				*name = elf_strptr(image->elf, table->link, symbol.st_name);
			return true;
		}
	}
	return false;
}

static const struct section *section_at(const struct image *image, u64 addr)
{
	vec_for_each(section, &image->sections) {
		if (section->flags & SHF_ALLOC && section->type != SHT_NOBITS &&
		    addr - section->addr < section->size)
			return section;
	}
	return NULL;
}

static bool is_in_offset_table(const struct image *image, u64 addr)
{
	const struct section *section = section_at(image, addr);

	return section && !strncmp(section->name, ".got", 4);
}

static void add_choice(const struct program *program, u64 addr, struct addresses *choices)
{
	struct code_symbol function;

	if (!program_function(program, addr, &function) || function.start != addr)
		return;
	vec_for_each(known, choices) {
		if (*known == addr)
			return;
	}
	vec_push(choices, addr);
}

/* A resolver names the address of each function that it can return. */
void program_choices(const struct program *program, u64 resolver, struct addresses *choices)
{
	struct instructions code = {};
	struct code_symbol function;
	GElf_Rela relocation;
	const char *name;

	if (program_function(program, resolver, &function))
		program_decode(program, resolver, function.end, &code);
	vec_for_each(insn, &code) {
		u64 addr = insn->target;

		if (insn->kind != INSN_PLAIN || !addr)
			continue;
		if (is_in_offset_table(program->image, addr) &&
		    find_relocation(program->image, addr, &relocation, &name) &&
		    !(name && program_address_of(program, name, &addr)))
			addr = relocation.r_addend;
		add_choice(program, addr, choices);
	}
	vec_free(&code);
}

/* Such a resolver looks the function up by its name there. */
bool program_chooses_vdso(const struct program *program, u64 resolver)
{
	const char *prefix = program->image->machine == EM_AARCH64 ? "__kernel_" : "__vdso_";
	struct instructions code = {};
	struct code_symbol function;
	bool found = false;

	if (program_function(program, resolver, &function))
		program_decode(program, resolver, function.end, &code);
	vec_for_each(insn, &code) {
		const u8 *text = image_bytes(program->image, insn->target, strlen(prefix));

		found |= text && !memcmp(text, prefix, strlen(prefix));
	}
	vec_free(&code);
	return found;
}

const char *program_import(const struct program *program, u64 slot, struct addresses *own)
{
	const char *name = NULL;
	GElf_Rela relocation;
	const u8 *value;

	if (!is_in_offset_table(program->image, slot))
		return NULL;
	if (!find_relocation(program->image, slot, &relocation, &name)) {
		value = image_bytes(program->image, slot, sizeof(u64));
		if (value)
			add_choice(program, *(const unaligned_u64 *)value, own);
	} else if (GELF_R_TYPE(relocation.r_info) == R_X86_64_IRELATIVE ||
		   GELF_R_TYPE(relocation.r_info) == R_AARCH64_IRELATIVE) {
		program_choices(program, relocation.r_addend, own);
	} else if (!name) {
		add_choice(program, relocation.r_addend, own);
	}
	return name;
}

void image_dynamic_texts(const struct image *image, s64 tag, struct words *texts)
{
	const struct section *section = image_section_of_type(image, SHT_DYNAMIC);
	Elf_Data *data = symbol_data(image, section);
	GElf_Dyn entry;

	for (int i = 0; data && gelf_getdyn(data, i, &entry) && entry.d_tag != DT_NULL; i++) {
		const char *text = entry.d_tag == tag ?
					   elf_strptr(image->elf, section->link, entry.d_un.d_val) :
					   NULL;

		if (text)
			vec_push(texts, xstrdup(text));
	}
}

const struct frame_step *program_cfa(const struct program *program, u64 addr,
				     struct frame_rule *rule)
{
	bool known = (program->go && gopclntab_rule(program->go, addr, rule)) ||
		     cfi_rule(&program->cfi, addr, rule);

	return known && !rule->cfa.load && rule->cfa.base < FRAME_REGISTERS ? &rule->cfa : NULL;
}
