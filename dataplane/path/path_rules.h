/*
 * Which paths are probed, and where a flow with no state goes. The core and the tc placer both
 * decide by these, so the file is freestanding.
 */
#pragma once

#include <waybill/mix.h>
#include <waybill/placement.h>

#define WB_PROBED_PATHS (1u << 18) /* of one process */
#define WB_ALL_PROBED 64           /* with more paths than this, only those in use may be probed */
#define WB_REHASHES 16

WB_SHARED_INLINE bool wb_probes_every_path(uint32_t placement, uint32_t paths)
{
	return !wb_placement_is(placement, WB_STICKY) || paths <= WB_ALL_PROBED;
}

/* `ports` are both, as they stand in the packet; 0 if it has none. */
WB_SHARED_INLINE uint64_t wb_hash_tuple(uint64_t src_hash, uint64_t dst_hash, uint8_t protocol,
					uint32_t ports)
{
	return wb_hash_pair(src_hash + ((uint64_t)protocol << 32 | ports), dst_hash);
}

/*
 * Rehashing: a flow whose path is unusable tries a sequence of EVs of its own, and in the end all
 * of them in order. So only the flows of a bad path move, they spread evenly, and no other path's
 * fate affects them. After one multiplication a candidate still leans on the last, so there are
 * two.
 */
WB_SHARED_INLINE uint32_t wb_next_candidate(uint32_t ev, uint64_t hash, uint32_t tries,
					    uint32_t paths)
{
	return tries < WB_REHASHES ? wb_spread(wb_hash_pair(wb_hash_pair(hash, tries), hash), paths)
				   : (ev + 1) % paths;
}
