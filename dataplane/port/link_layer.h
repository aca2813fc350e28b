/* Whatever link layer a capture has, as the Ethernet frame that a port would have received. */
#pragma once

#include <waybill/drops.h>

#include "dataplane/net/frame.h"
#include "record.h"

bool wb_link_layer_is_known(uint32_t link_type);
const char *wb_link_layer_name(uint32_t link_type);

/*
 * Fills an empty mbuf. Any VLAN tags belong to the place of capture, so they give way to `vlan`,
 * the port's own, if it has one. A record that was cut short keeps its length in pkt_len.
 */
enum wb_drop wb_link_layer_to_frame(const struct wb_capture_record *record, uint32_t vlan,
				    struct rte_mbuf *m);
