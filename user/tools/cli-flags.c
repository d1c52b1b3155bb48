// SPDX-License-Identifier: GPL-2.0
/* The parser of the tools' flag tables, which also prints --help and the list for completion. */
#include "tools/cli-flags.h"

#include <getopt.h>
#include <strings.h>

#include "base/buffer.h"
#include "base/parse.h"
#include "base/strings.h"
#include "decode/trace/filter.h"

#define NEGATABLE "[no-]"
#define HELP_COLUMN 26
#define HELP_WIDTH 80
/* What getopt_long() returns for the first long name. */
#define FIRST_LONG 256

/* One way to type a flag. A "[no-]" row has two, and a heading has one with no name. */
struct spelling {
	const struct flag *flag;
	size_t offset;
	char letter;
	char name[48];
	bool negated;
	/* Whether the flag has been given, and its value then. */
	bool given;
	const char *text;
};

struct parser {
	VEC(struct spelling) spellings;
	VEC(struct option) longs;
	struct buffer shorts;
	/* The flag last found. */
	struct spelling *last;
};

/* The values that repeated flags add up to, which live as long as argv. */
static struct strings joined;

int flag_set_switch(const struct flag_use *use)
{
	*(bool *)use->target = !use->negated;
	return 0;
}

int flag_set_inverse(const struct flag_use *use)
{
	*(bool *)use->target = use->negated;
	return 0;
}

int flag_set_choice(const struct flag_use *use)
{
	*(int *)use->target = 1 + use->negated;
	return 0;
}

int flag_set_text(const struct flag_use *use)
{
	*(const char **)use->target = use->text;
	return 0;
}

static int join(const struct flag_use *use, const char *open, const char *between,
		const char *close)
{
	const char **text = use->target;

	*text = *text ? strings_addf(&joined, "%s%s%s%s%s", open, *text, between, use->text,
				     close) :
			use->text;
	return 0;
}

int flag_add_list(const struct flag_use *use)
{
	return join(use, "", ",", "");
}

int flag_add_line(const struct flag_use *use)
{
	return join(use, "", "\n", "");
}

/* Each test is checked alone, so that an error quotes what was typed. */
int flag_add_test(const struct flag_use *use)
{
	const char *earlier = *(const char **)use->target;

	if (earlier &&
	    (field_filter_check(earlier, use->err) || field_filter_check(use->text, use->err)))
		return -EUSAGE;
	return join(use, "(", ") && (", ")");
}

int flag_add_word(const struct flag_use *use)
{
	vec_push((struct words *)use->target, xstrdup(use->text));
	return 0;
}

int flag_conflict(const struct flag_use *use)
{
	return error_set(use->err, EUSAGE, "%s%s%s contradicts an earlier %s; give only one",
			 use->what, use->text ? " " : "", use->text ?: "", use->what);
}

int flag_set_number(const struct flag_use *use)
{
	const struct flag *flag = use->flag;
	u64 most = flag->most < 0x1p63 ? (u64)flag->most : INT64_MAX, value = (u64)flag->least;

	/* An optional number that is left out is the least. */
	if (use->text && parse_u64(use->what, use->text, value, most, &value, use->err))
		return -EUSAGE;
	if (flag->size == sizeof(u32))
		*(u32 *)use->target = value;
	else
		*(u64 *)use->target = value;
	return 0;
}

int flag_set_real(const struct flag_use *use)
{
	return parse_double(use->what, use->text, use->flag->least, use->flag->most, use->target,
			    use->err);
}

int flag_set_word(const struct flag_use *use)
{
	const char *word = use->flag->words;
	struct buffer choices = {};
	int place = 0;

	for (size_t len; (len = strcspn(word, " ")); word += len + !!word[len], place++) {
		if (strlen(use->text) == len && !strncasecmp(word, use->text, len))
			break;
		if (place)
			buffer_puts(&choices, word[len] ? ", " : " or ");
		buffer_add(&choices, word, len);
	}
	if (*word)
		*(int *)use->target = place;
	else
		error_format(use->err, EUSAGE, "%s: '%s' is not %s", use->what, use->text,
			     buffer_text(&choices));
	vec_free(&choices);
	return *word ? 0 : -EUSAGE;
}

int flag_ignore(const struct flag_use *use __maybe_unused)
{
	return 0;
}

int flag_refuse(const struct flag_use *use)
{
	return error_set(use->err, EUSAGE, "%s is a flag of perf's that profring lacks: %s",
			 use->what, use->flag->instead);
}

/* cli_parse() prints the help, since only it has the table. */
int flag_help(const struct flag_use *use __maybe_unused)
{
	return 1;
}

int flag_version(const struct flag_use *use __maybe_unused)
{
	printf("%s %s\n", program_invocation_short_name, PROFRING_VERSION);
	return 1;
}

bool flag_takes_any(const char *word)
{
	return *word != '-';
}

static int arity(const struct flag *flag)
{
	if (!flag->value)
		return no_argument;
	return *flag->value == '[' ? optional_argument : required_argument;
}

static void add_spellings(struct parser *parser, const struct flag *flag, size_t offset)
{
	for (; flag->set || flag->heading || flag->table; flag++) {
		struct spelling spelling = { flag, offset + flag->offset, .letter = flag->letter };
		const char *name = flag->name ?: "";
		bool negatable = !strncmp(name, NEGATABLE, strlen(NEGATABLE));

		if (flag->table) {
			add_spellings(parser, flag->table, spelling.offset);
			continue;
		}
		name += negatable ? strlen(NEGATABLE) : 0;
		snprintf(spelling.name, sizeof(spelling.name), "%s", name);
		vec_push(&parser->spellings, spelling);
		if (negatable) {
			spelling.letter = 0;
			spelling.negated = true;
			snprintf(spelling.name, sizeof(spelling.name), "no-%s", name);
			vec_push(&parser->spellings, spelling);
		}
	}
}

static bool has_long(const struct parser *parser, const char *name)
{
	vec_for_each(option, &parser->longs) {
		if (!strcmp(option->name, name))
			return true;
	}
	return false;
}

static void parser_init(struct parser *parser, const struct cli *cli)
{
	static const struct flag builtin[] = { { .name = "list-flags", .set = flag_help }, {} };

	*parser = (struct parser){};
	add_spellings(parser, cli->flags, 0);
	add_spellings(parser, builtin, 0);
	buffer_puts(&parser->shorts, cli->takes_command ? "+:" : ":");
	vec_for_each(spelling, &parser->spellings) {
		int code = FIRST_LONG + (int)(spelling - parser->spellings.items);

		if (*spelling->name && !has_long(parser, spelling->name))
			vec_push(&parser->longs,
				 { spelling->name, arity(spelling->flag), NULL, code });
		if (strchr(buffer_text(&parser->shorts), spelling->letter))
			spelling->letter = 0;
		else
			buffer_printf(&parser->shorts, "%c%.*s", spelling->letter,
				      arity(spelling->flag), "::");
	}
	vec_push(&parser->longs, {});
	/* Zero makes getopt_long() start afresh. */
	optind = 0;
}

static void parser_free(struct parser *parser)
{
	vec_free(&parser->spellings);
	vec_free(&parser->longs);
	vec_free(&parser->shorts);
}

static bool take_next(const struct flag *flag, int argc, char **argv)
{
	if (!flag->takes || optind >= argc || !flag->takes(argv[optind]))
		return false;
	optarg = argv[optind++];
	return true;
}

/* Returns what getopt_long() does, and in @found the flag, or NULL for a mistake. */
static int parser_next(struct parser *parser, int argc, char **argv, struct spelling **found)
{
	struct spelling *last = parser->last;
	int code;

	if (last && arity(last->flag) == required_argument && take_next(last->flag, argc, argv)) {
		*found = last;
		return FIRST_LONG;
	}
	code = getopt_long(argc, argv, buffer_text(&parser->shorts), parser->longs.items, NULL);
	*found = code >= FIRST_LONG ? &parser->spellings.items[code - FIRST_LONG] : NULL;
	vec_for_each(spelling, &parser->spellings) {
		if (spelling->letter == code)
			*found = spelling;
	}
	if (*found && !optarg)
		take_next((*found)->flag, argc, argv);
	parser->last = *found;
	return code;
}

static void print_wrapped(int column, const char *text)
{
	if (column >= HELP_COLUMN) {
		putchar('\n');
		column = 0;
	}
	while (*text) {
		int len = (int)strcspn(text, "\n");

		if (len > HELP_WIDTH - HELP_COLUMN) {
			const char *space = memrchr(text, ' ', HELP_WIDTH - HELP_COLUMN + 1);

			len = space ? (int)(space - text) : len;
		}
		printf("%*s%.*s\n", HELP_COLUMN - column, "", len, text);
		text += len + !!text[len];
		column = 0;
	}
}

static void print_flag(const struct flag *flag)
{
	int column = flag->letter ? printf("  -%c%s", flag->letter, flag->name ? ", " : "") :
				    printf("      ");

	if (flag->name)
		column += printf("--%s", flag->name);
	if (flag->value)
		column += printf("%s%s", strncmp(flag->value, "[=", 2) ? " " : "", flag->value);
	print_wrapped(column, flag->help);
}

static void print_help(const struct cli *cli, const struct parser *parser)
{
	fputs(cli->usage, stdout);
	vec_for_each(spelling, &parser->spellings) {
		if (spelling->flag->heading)
			printf("\n%s:\n", spelling->flag->heading);
		else if (spelling->flag->help && !spelling->negated)
			print_flag(spelling->flag);
	}
	printf("\nExamples:\n%s", cli->examples);
}

/* A line for each flag: NAME|LETTER|VALUE|WORDS|shown, hidden or lacking. */
static void print_list(const struct parser *parser)
{
	vec_for_each(spelling, &parser->spellings) {
		const struct flag *flag = spelling->flag;
		const char *state = flag->help ? "shown" : "hidden";
		char *value = xstrdup(flag->value ?: "");

		for (char *bar; (bar = strchr(value, '|'));)
			*bar = '/';
		if (flag->set)
			printf("%s|%.1s|%s|%s|%s\n", spelling->name,
			       spelling->negated ? "" : &flag->letter, value, flag->words ?: "",
			       flag->instead ? "lacking" : state);
		free(value);
	}
}

static int bad_flag(const struct parser *parser, int code, char *const *argv, struct error *err)
{
	const char *typed = argv[optind - 1];
	size_t len = strcspn(typed, "="), matches = 0;

	if (code == ':')
		return error_set(err, EUSAGE, "%s needs a value; see --help", typed);
	if (optopt >= FIRST_LONG)
		return error_set(err, EUSAGE, "%.*s takes no value; see --help", (int)len, typed);
	if (optopt)
		return error_set(err, EUSAGE, "unknown flag -%c; see --help", optopt);
	vec_for_each(option, &parser->longs)
		matches += option->name && !strncmp(option->name, typed + 2, len - 2);
	return error_set(err, EUSAGE, "%s flag %s; see --help", matches ? "ambiguous" : "unknown",
			 typed);
}

/* Whether a value other than @text was given for @spelling's member, by any of its names. */
static bool had_other_value(const struct parser *parser, const struct spelling *spelling,
			    const char *text)
{
	const struct flag *flag = spelling->flag;

	if (!flag->value || flag->repeats)
		return false;
	vec_for_each(other, &parser->spellings)
		if (other->given && other->offset == spelling->offset &&
		    other->flag->set == flag->set && strcmp(other->text ?: "", text ?: "") != 0)
			return true;
	return false;
}

/* A value that is spelled differently may still be the same, as "json" and "JSON" are. */
static int set_again(const struct flag_use *use)
{
	size_t size = use->flag->size;
	void *before = xmemdup(use->target, size);
	int ret = use->flag->set(use);

	if (!ret && (!size || memcmp(before, use->target, size) != 0))
		ret = flag_conflict(use);
	free(before);
	return ret;
}

static int apply(const struct parser *parser, struct spelling *spelling, void *args,
		 struct error *err)
{
	char what[sizeof(spelling->name) + 2] = { '-', spelling->letter };
	bool again = had_other_value(parser, spelling, optarg);
	const struct flag_use use = {
		.flag = spelling->flag,
		.target = (char *)args + spelling->offset,
		.what = what,
		.text = optarg,
		.negated = spelling->negated,
		.err = err,
	};

	if (!spelling->letter)
		snprintf(what, sizeof(what), "--%s", spelling->name);
	spelling->given = true;
	spelling->text = optarg;
	return again ? set_again(&use) : spelling->flag->set(&use);
}

int cli_parse(const struct cli *cli, void *args, int argc, char **argv, struct error *err)
{
	struct spelling *found = NULL;
	struct parser parser;
	int code, ret = 0;

	parser_init(&parser, cli);
	while (!ret && (code = parser_next(&parser, argc, argv, &found)) >= 0)
		ret = found ? apply(&parser, found, args, err) : bad_flag(&parser, code, argv, err);
	if (found == vec_last(&parser.spellings))
		print_list(&parser);
	else if (found && found->flag->set == flag_help)
		print_help(cli, &parser);
	parser_free(&parser);
	if (ret > 0 && (fflush(stdout) || ferror(stdout)))
		return error_set(err, errno, "cannot write the output: %m");
	return ret;
}

void cli_spell_out(const struct cli *cli, int argc, char **argv, struct words *flags)
{
	struct spelling *found;
	struct parser parser;

	parser_init(&parser, cli);
	while (parser_next(&parser, argc, argv, &found) >= 0) {
		/* No answer depends on the number of threads, and so no page may. */
		if (found && *found->name && strcmp(found->name, "jobs") != 0)
			vec_push(flags, xasprintf("--%s%s%s", found->name, optarg ? "=" : "",
						  optarg ?: ""));
	}
	parser_free(&parser);
}

bool cli_has_flag(const struct cli *cli, const char *name, int argc, char **argv)
{
	struct spelling *found;
	struct parser parser;
	bool has = false;

	parser_init(&parser, cli);
	while (!has && parser_next(&parser, argc, argv, &found) >= 0)
		has = found && !strcmp(found->name, name);
	parser_free(&parser);
	return has;
}
