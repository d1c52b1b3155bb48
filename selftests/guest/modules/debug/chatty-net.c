// SPDX-License-Identifier: GPL-2.0
/* The debug prints of network and RDMA drivers. */
#include <linux/etherdevice.h>
#include <linux/slab.h>
#include <rdma/ib_verbs.h>

#include "chatty.h"

static void talk_of_rdma(struct device *parent)
{
	struct ib_device *ib;

	if (!IS_ENABLED(CONFIG_INFINIBAND))
		return;
	ib = kzalloc(sizeof(*ib), GFP_KERNEL);
	if (!ib)
		return;
	ib->dev.init_name = "ib0";
	ib->dev.parent = parent;
	ibdev_dbg(ib, "port %d\n", 1);
	ibdev_dbg_ratelimited(ib, "port %d\n", 2);
	kfree(ib);
}

void talk_of_network(struct device *parent)
{
	struct net_device *net = IS_ENABLED(CONFIG_NET) ? alloc_etherdev(0) : NULL;
	struct {
		u32 msg_enable;
	} adapter = { NETIF_MSG_LINK };

	if (!net)
		return;
	netdev_dbg(net, "orphan\n");
	SET_NETDEV_DEV(net, parent);
	netif_dbg(&adapter, link, net, "link %s\n", "up");
	netif_dbg(&adapter, rx_err, net, "not wanted\n");
	net_dbg_ratelimited("from %pI4\n", "\x0a\x00\x00\x01");
	free_netdev(net);
	talk_of_rdma(parent);
}
