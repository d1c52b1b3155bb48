/* SPDX-License-Identifier: GPL-2.0 */
/* Which symbols a function's name or glob stands for, given what compilers add to a name. */
#ifndef PROFRING_CAPTURE_PROBES_NAMES_H
#define PROFRING_CAPTURE_PROBES_NAMES_H

#include "base/error.h"
#include "base/parse.h"

/* How a symbol relates to the function of the source. */
enum copy_kind {
	/* The function, with its arguments where its callers put them. */
	COPY_WHOLE,
	/* A copy whose arguments may have been dropped or moved, such as NAME.constprop.0 or a thunk. */
	COPY_CLONE,
	/* NAME.part.0: the rest of a function, whose first tests its callers may have inlined. */
	COPY_PART,
	/* Code that no call enters, such as NAME.cold. */
	COPY_COLD,
};

/* The length of @symbol without its version and the compiler's suffixes. */
size_t symbol_stem(const char *symbol, enum copy_kind *kind);

bool is_compilers_copy(const char *symbol);

struct name_pattern {
	/* As typed, without "+OFFSET". */
	char *text;
	/* That, as capture/probes/spelling.h has it. */
	char *canonical;
	/* For fnmatch(), or NULL if @text is a plain name. */
	char *glob;
	/* Every symbol that matches has this word, so the others need not be demangled. */
	char *word;
	u64 offset;
	/* Unless it is NULL, only these names match. */
	const struct words *among;
	/* The inline namespaces that @text may leave out, as capture/probes/namespaces.h finds them. */
	struct words inlined;
};

/* @text is FUNC, FUNC+OFFSET or a glob. */
void name_pattern_init(struct name_pattern *pattern, const char *text);
void name_pattern_free(struct name_pattern *pattern);

/* If @symbol matches, returns the function's name as in the source, which the caller frees. */
char *name_pattern_match(const struct name_pattern *pattern, const char *symbol,
			 enum copy_kind *kind);

/* Likewise if only the last part of its name matches, which makes it worth suggesting. */
char *name_pattern_near(const struct name_pattern *pattern, const char *symbol);

/* If @symbol is of a C++ thunk, the rest of its method's symbol after "_Z"; else NULL. */
const char *thunk_target(const char *symbol);

/* Whether both symbols are one C++ constructor or destructor, and @outer does its work by @inner. */
bool is_outer_variant(const char *outer, const char *inner);

#endif
