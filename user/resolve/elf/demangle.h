/* SPDX-License-Identifier: GPL-2.0 */
/* Symbols as their languages spell them. */
#ifndef PROFRING_RESOLVE_ELF_DEMANGLE_H
#define PROFRING_RESOLVE_ELF_DEMANGLE_H

#define PLT_SUFFIX "@plt"

/* A C++, Rust or OCaml name without parameters, or else a copy of @name. The caller frees it. */
char *demangle(const char *name);
/* The same for C++, with the types of the parameters. */
char *demangle_with_parameters(const char *name);

#endif
