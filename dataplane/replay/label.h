/* What a packet on a link of an offline fabric is. */
#pragma once

#include <waybill/address.h>

#include "dataplane/offline/job.h"

/* Whether a frame that a node has sent carries a NIC's packet under a sequence header. */
bool wb_sent_is_sequenced_data(const struct rte_mbuf *m);
/* Its comment in links.pcapng. */
struct wb_text wb_packet_label(struct rte_mbuf *m);
