// SPDX-License-Identifier: GPL-2.0
/* Our reader of call frame information against libdw's, over real programs. */
#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <kselftest_harness.h>

#undef ARRAY_SIZE
#undef __printf
#include "resolve/elf/cfi.h"

/* A prime, so that addresses fall at every offset within instructions and prologues. */
#define STRIDE 37

static bool same_cfa(Dwarf_Frame *theirs, const struct cfi_value *ours)
{
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_frame_cfa(theirs, &ops, &count) || !count)
		return ours->kind == CFI_UNCHANGED;
	if (ours->kind == CFI_EXPRESSION)
		return ops[0].atom == ours->expression.next[0];
	return count == 1 && ops[0].atom == DW_OP_bregx && ops[0].number == ours->base &&
	       ops[0].number2 == ours->offset;
}

static bool same_register(Dwarf_Frame *theirs, int number, const struct cfi_value *ours)
{
	Dwarf_Op memory[3], *ops;
	size_t count;
	bool loads;

	if (dwarf_frame_register(theirs, number, memory, &ops, &count))
		return false;
	/* For a register that is not mentioned, libdw supplies what the ABI says. */
	if (ours->kind == CFI_UNCHANGED)
		return !count || (count == 2 && ops[1].atom == DW_OP_stack_value);
	if (ours->kind == CFI_UNDEFINED || !count)
		return ours->kind == CFI_UNDEFINED && !count;
	loads = ops[count - 1].atom != DW_OP_stack_value;
	if (ours->kind == CFI_EXPRESSION)
		return count > 1 && ops[1].atom == ours->expression.next[0] && loads == ours->load;
	if (ours->base != FRAME_CFA)
		return ops[0].atom == DW_OP_regx && ops[0].number == ours->base;
	return ops[0].atom == DW_OP_call_frame_cfa && loads == ours->load &&
	       ours->offset == (count > 1 && ops[1].atom == DW_OP_plus_uconst ? ops[1].number : 0);
}

/* NOLINTBEGIN(bugprone-suspicious-semicolon): the harness's assertions end in a for */
/* Returns whether there is a rule at @addr. */
static bool compare_at(struct __test_metadata *_metadata, const struct cfi_table *table,
		       Dwarf_CFI *libdw, u64 addr)
{
	struct cfi_entry entry;
	Dwarf_Frame *theirs;
	struct cfi_row row;
	bool signal, found = !dwarf_cfi_addrframe(libdw, addr, &theirs);

	ASSERT_EQ(found, cfi_find(table, addr, &entry) && cfi_run(&entry, addr, &row))
	TH_LOG("at %llx", addr);
	if (!found)
		return false;
	ASSERT_EQ(entry.return_column, (u64)dwarf_frame_info(theirs, NULL, NULL, &signal));
	ASSERT_EQ(signal, entry.signal);
	ASSERT_TRUE(same_cfa(theirs, &row.cfa))
	TH_LOG("the CFA at %llx", addr);
	for (int number = 0; number < FRAME_REGISTERS; number++) {
		ASSERT_TRUE(same_register(theirs, number, &row.registers[number]))
		TH_LOG("register %d at %llx", number, addr);
	}
	free(theirs);
	return true;
}

static void compare_file(struct __test_metadata *_metadata, const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct image *image = image_open(path);
	Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	Dwarf_CFI *libdw = dwarf_getcfi_elf(elf);
	struct cfi_table table = {};
	u64 rules = 0;

	ASSERT_TRUE(image && libdw);
	cfi_open_eh_frame(&table, image);
	vec_for_each(section, &image->sections)
		for (u64 at = 0; section->flags & SHF_EXECINSTR && at < section->size; at += STRIDE)
			rules += compare_at(_metadata, &table, libdw, section->addr + at);
	EXPECT_GT(rules, 100U);
	cfi_close(&table);
	dwarf_cfi_end(libdw);
	elf_end(elf);
	image_close(image);
	close(fd);
}

TEST(rules_of_this_program_are_those_of_libdw)
{
	compare_file(_metadata, "/proc/self/exe");
}

/* It has signal frames, a PLT and much assembly. */
TEST(rules_of_the_c_library_are_those_of_libdw)
{
	Dl_info library;

	ASSERT_TRUE(dladdr(dlsym(RTLD_NEXT, "getppid"), &library));
	compare_file(_metadata, library.dli_fname);
}

/* NOLINTEND(bugprone-suspicious-semicolon) */

TEST_HARNESS_MAIN
