// SPDX-License-Identifier: GPL-2.0
/* Turns the names of C++ and Rust symbols into those of the source. */
#include "resolve/elf/demangle.h"

#include <ctype.h>
#include <pthread.h>
#include <setjmp.h>

#include "base/buffer.h"

#ifdef NO_LIBIBERTY
#define demangle_rust_or_cpp(name, options, text) false
#else

/* Keeps out libiberty.h, which declares other functions under the names of our allocators. */
#define LIBIBERTY_H
#include <libiberty/ansidecl.h>
#include <libiberty/demangle.h>

/* Back references let a short name stand for one of any length. */
#define MAX_DEMANGLED (64UL << 10)

/* libiberty refuses longer names by default, as it needs stack in proportion. */
#define MAX_SHORT_NAME 1024
#define STACK_PER_BYTE 1024

struct demangled {
	const char *name;
	struct buffer *text;
	int options;
	bool done;
	jmp_buf too_long;
};

static void add_text(const char *text, size_t len, void *context)
{
	struct demangled *output = context;

	if (output->text->len + len > MAX_DEMANGLED)
		longjmp(output->too_long, 1);
	/* The Rust demangler passes NULL for an empty name. */
	if (len)
		buffer_add(output->text, text, len);
}

/* Rust goes first, since its older names are valid C++ ones that end in a hash. */
static void *run_libiberty(void *context)
{
	struct demangled *output = context;

	if (setjmp(output->too_long))
		return NULL;
	output->done = rust_demangle_callback(output->name, DMGL_NO_OPTS, add_text, output);
	if (output->done)
		return NULL;
	output->text->len = 0;
	output->done = cplus_demangle_v3_callback(output->name, output->options, add_text, output);
	return NULL;
}

/* A long name gets a thread of its own, whose stack is sure to be large enough. */
static bool demangle_rust_or_cpp(const char *name, int options, struct buffer *text)
{
	struct demangled output = { .name = name, .text = text, .options = options };
	size_t len = strlen(name);
	pthread_attr_t attributes;
	pthread_t thread;
	bool started;

	if (len <= MAX_SHORT_NAME) {
		run_libiberty(&output);
	} else if (len <= MAX_DEMANGLED) {
		output.options |= DMGL_NO_RECURSE_LIMIT;
		pthread_attr_init(&attributes);
		pthread_attr_setstacksize(&attributes, (len + MAX_SHORT_NAME) * STACK_PER_BYTE);
		/* The thread then allocates nothing, so memory cannot run out where nobody catches that. */
		vec_reserve(text, MAX_DEMANGLED);
		started =
			or_no_memory(!pthread_create(&thread, &attributes, run_libiberty, &output));
		pthread_attr_destroy(&attributes);
		if (started)
			pthread_join(thread, NULL);
	}
	return output.done;
}

#endif

static bool demangle_ocaml(const char *name, struct buffer *text)
{
	if (strncmp(name, "caml", 4) != 0 || !isupper((u8)name[4]))
		return false;
	for (name += 4; *name; name++) {
		if (name[0] == '_' && name[1] == '_') {
			buffer_putc(text, '.');
			name++;
		} else if (name[0] == '$' && isxdigit((u8)name[1]) && isxdigit((u8)name[2])) {
			buffer_putc(text, (int)strtol((char[]){ name[1], name[2], 0 }, NULL, 16));
			name += 2;
		} else {
			buffer_putc(text, *name);
		}
	}
	return true;
}

char *demangle(const char *name)
{
	const char *suffix = strrchr(name, '@');
	bool stub = suffix && !strcmp(suffix, PLT_SUFFIX);
	char *bare = xstrndup(name, stub ? (size_t)(suffix - name) : SIZE_MAX);
	struct buffer text = {};

	if (name[0] == '_' ? !demangle_rust_or_cpp(bare, DMGL_NO_OPTS, &text) :
			     !demangle_ocaml(bare, &text)) {
		text.len = 0;
		buffer_puts(&text, bare);
	}
	if (stub)
		buffer_puts(&text, PLT_SUFFIX);
	free(bare);
	return buffer_text(&text);
}

char *demangle_with_parameters(const char *name)
{
	struct buffer text = {};

	if (!demangle_rust_or_cpp(name, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP, &text)) {
		text.len = 0;
		buffer_puts(&text, name);
	}
	return buffer_text(&text);
}
