/* SPDX-License-Identifier: GPL-2.0 */
/* Pieces of JSON. Each puts the comma that it needs, going by what came before it in @out. */
#ifndef PROFRING_OUTPUT_REPORT_JSON_H
#define PROFRING_OUTPUT_REPORT_JSON_H

#include "output/report/view.h"

/* Starts a member of an object, or with @name NULL an item of an array. */
void json_key(struct buffer *out, const char *name);

/* @bracket is '{' or '['; the caller puts its partner. */
void json_open(struct buffer *out, const char *name, char bracket);
/* NULL is null. */
void json_string(struct buffer *out, const char *name, const char *text);
void json_number(struct buffer *out, const char *name, u64 value);
void json_real(struct buffer *out, const char *name, double value);
void json_bool(struct buffer *out, const char *name, bool value);
void json_strings(struct buffer *out, const char *name, const struct warnings *list);

/* A member for each of the report's columns. */
void json_cells(struct buffer *out, const struct report *report, const struct cell *cells);

/* Opens the outermost object, with the members that every report has. */
void json_begin_report(struct view *view);

/* Opens an item of "events", with its name, totals and loss. */
void json_begin_event(struct buffer *out, const struct histogram *histogram);

#endif
