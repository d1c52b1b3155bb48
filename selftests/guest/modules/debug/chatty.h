/* SPDX-License-Identifier: GPL-2.0 */
/* What the two files of the driver share. */
#ifndef CHATTY_H
#define CHATTY_H

struct device;

void talk_of_network(struct device *parent);

#endif
