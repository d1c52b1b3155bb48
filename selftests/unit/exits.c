// SPDX-License-Identifier: GPL-2.0
/*
 * The instructions and the exits that probes find in large programs, against objdump's listing.
 * $X86_64 and $ARM64 name other files to check in place of libc.
 */
#include <fcntl.h>
#include <kselftest_harness.h>

#undef ARRAY_SIZE
#undef __printf
#include "capture/probes/exits.h"

#define LIBRARIES "/lib/x86_64-linux-gnu/"

struct listed {
	u64 addr;
	bool returns, jumps;
};

struct listing {
	struct listed *items;
	size_t len, room;
};

struct tally {
	size_t functions, doubted, returns, missed, false_exits, misread;
};

static void read_listing(struct listing *listing, const char *tool, const char *path)
{
	char *command = xasprintf("%s -dz --no-show-raw-insn '%s'", tool, path), *line = NULL;
	// NOLINTNEXTLINE(cert-env33-c): the test chooses the command
	FILE *in = popen(command, "r");
	size_t room;

	while (getline(&line, &room, in) > 0) {
		char *text;
		u64 addr = strtoull(line, &text, 16);

		if (strncmp(text, ":\t", 2) != 0)
			continue;
		text[strcspn(text, "<#")] = 0;
		vec_push(listing, { addr, strstr(text, "\tret") || strstr(text, " ret"),
				    strstr(text, "jmp") || strstr(text, "\tb") });
	}
	pclose(in);
	free(line);
	free(command);
}

static int compare_listed(const void *addr, const void *listed)
{
	return compare(*(const u64 *)addr, ((const struct listed *)listed)->addr);
}

static const struct listed *listed_at(const struct listing *listing, u64 addr)
{
	return bsearch(&addr, listing->items, listing->len, sizeof(struct listed), compare_listed);
}

static bool is_exit(const struct exits *exits, u64 addr)
{
	vec_for_each(exit, &exits->all) {
		if (exit->addr == addr)
			return true;
	}
	return false;
}

static void check_function(struct program *program, const struct code_symbol *function,
			   const struct listing *listing, struct tally *tally)
{
	struct instructions code = {};
	struct exits exits;

	tally->misread += !program_decode(program, function->start, function->end, &code);
	exits_find(&exits, NULL, program, function->start);
	tally->functions++;
	tally->doubted += exits.doubt > DOUBT_TAIL_CALL;
	if (exits.doubt > DOUBT_TAIL_CALL)
		printf("# doubt %d at %llx\n", exits.doubt, exits.doubt_addr);
	vec_for_each(insn, &code) {
		const struct listed *listed = listed_at(listing, insn->addr);
		bool returns = listed && listed->returns;

		tally->returns += returns;
		if (!listed || (returns && !is_exit(&exits, insn->addr))) {
			printf("# %s at %llx\n", listed ? "no exit" : "no instruction", insn->addr);
			*(listed ? &tally->missed : &tally->misread) += 1;
		}
	}
	vec_for_each(exit, &exits.all) {
		const struct listed *listed = listed_at(listing, exit->addr);

		tally->false_exits += !listed || !(exit->jumps ? listed->jumps : listed->returns);
	}
	exits_free(&exits);
	vec_free(&code);
}

/* Takes the functions as probes do, so also those that only the unwind tables know. */
static struct tally check_file(const char *tool, const char *path)
{
	struct program *program = program_open(open(path, O_PATH), "", "");
	struct code_symbol function = {};
	struct listing listing = {};
	struct tally tally = {};

	read_listing(&listing, tool, path);
	vec_for_each(listed, &listing) {
		if (program && listed->addr >= function.end &&
		    program_function(program, listed->addr, &function) &&
		    function.start == listed->addr && !strstr(function.name, ".cold"))
			check_function(program, &function, &listing, &tally);
	}
	printf("# %s: %zu functions, %zu in doubt; %zu returns, %zu missed; %zu false exits\n",
	       path, tally.functions, tally.doubted, tally.returns, tally.missed,
	       tally.false_exits);
	vec_free(&listing);
	if (program)
		program_close(program);
	return tally;
}

/* libc's assembly has a return that nothing leads to. */
static bool is_right(struct tally tally)
{
	return tally.returns > 1000 && !tally.misread && !tally.false_exits && tally.missed <= 1 &&
	       tally.doubted <= 1;
}

TEST(the_exits_of_x86_64_libc_are_its_returns)
{
	EXPECT_TRUE(is_right(check_file("objdump", getenv("X86_64") ?: LIBRARIES "libc.so.6")));
}

TEST(the_exits_of_cpp_are_its_returns_with_those_of_handlers)
{
	EXPECT_TRUE(is_right(check_file("objdump", LIBRARIES "libstdc++.so.6")));
}

TEST(the_exits_of_arm64_libc_are_its_returns)
{
	const char *path = getenv("ARM64") ?: "/usr/aarch64-linux-gnu/lib/libc.so.6";

	EXPECT_TRUE(is_right(check_file("aarch64-linux-gnu-objdump", path)));
}

TEST_HARNESS_MAIN
