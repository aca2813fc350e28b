#include <waybill/peers.h>

const char *const wb_peer_mode_names[] = {"receiving", "opening", "ordered",
					  "refused",   "silent",  NULL};

#define PEER(...) WB_PROPERTY(struct wb_peer, __VA_ARGS__)

WB_SCHEMA(wb_peer_schema, struct wb_peer, PEER(node), PEER(address, .codec = &wb_address_codec),
	  PEER(mode, .names = wb_peer_mode_names), PEER(sent), PEER(unacked), PEER(most_unacked),
	  PEER(waiting), PEER(repaired), PEER(paths), PEER(paths_avoided), PEER(paths_in_use),
	  WB_OPTIONAL_PROPERTY(struct wb_peer, rtt_ns, .null_if_empty = true), PEER(received),
	  PEER(held), PEER(most_held), PEER(reordered), PEER(duplicates), PEER(given_up),
	  WB_OPTIONAL_PROPERTY(struct wb_peer, given_up_ago_ns, .null_if_empty = true));

WB_SCHEMA(wb_peers_schema, struct wb_peers,
	  WB_LIST_PROPERTY(struct wb_peers, peers, .schema = &wb_peer_schema),
	  WB_PROPERTY(struct wb_peers, unsequenced));
