/*
 * ARP (RFC 826) and neighbour discovery (RFC 4861). A port is a cable with one neighbour, so all
 * that there is to learn is one MAC address, which goes straight into the port's prepared header.
 */
#pragma once

#include "slow.h"

void wb_take_arp(struct wb_packet *p);
/* Takes what is for the node and never leaves the link. False if the packet is not that. */
bool wb_take_link_traffic(struct wb_packet *p);

/* Asks who has the address, on `burst->in_port`. */
void wb_solicit(struct wb_burst *burst, union wb_ip target, enum wb_family family);
