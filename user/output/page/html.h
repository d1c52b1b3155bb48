/* SPDX-License-Identifier: GPL-2.0 */
/* The renderer of --format html. */
#ifndef PROFRING_OUTPUT_PAGE_HTML_H
#define PROFRING_OUTPUT_PAGE_HTML_H

#include "output/text/view.h"

int render_html(struct view *view, struct error *err);

#endif
