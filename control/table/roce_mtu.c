#include "roce_mtu.h"

#define ROCE_HEADERS (40 + 8 + 12 + 16 + 4) /* IPv6, UDP, BTH, RETH and ICRC */

uint32_t wb_mtu_for_roce(uint32_t roce_mtu, enum wb_placement placement)
{
	return roce_mtu + ROCE_HEADERS + WB_OUTER_BYTES +
	       (wb_placement_is(placement, WB_SEQUENCED) ? WB_SEQUENCE_BYTES : 0);
}

uint32_t wb_largest_roce_mtu(uint32_t mtu, enum wb_placement placement)
{
	uint32_t roce_mtu = 4096;

	while (roce_mtu > 256 && wb_mtu_for_roce(roce_mtu, placement) > mtu)
		roce_mtu /= 2;
	return roce_mtu;
}

bool wb_placement_fits_mtu(enum wb_placement placement, uint32_t mtu, struct wb_error *err)
{
	uint32_t roce_mtu = wb_largest_roce_mtu(mtu, WB_PLACE_QP),
		 needed = wb_mtu_for_roce(roce_mtu, placement);

	return mtu >= needed ||
	       wb_fail(err,
		       "%s placement adds %d bytes to a packet, so an MTU of %u cannot carry a "
		       "RoCE "
		       "MTU of %u; raise 'mtu' to %u or more",
		       wb_placement_names[placement], WB_SEQUENCE_BYTES, mtu, roce_mtu, needed);
}

bool wb_placement_fits_paths(const struct wb_description *node, const struct wb_path_set *set,
			     struct wb_error *err)
{
	for (uint32_t ev = 0;
	     wb_placement_is(set->placement, WB_SEQUENCED) && ev < set->paths.count; ev++) {
		const struct wb_path *path = &node->paths.at[set->paths.first + ev];
		const struct wb_port *port = &node->ports.at[path->port];

		if (path->segments.count)
			return wb_fail(
				err,
				"%s placement needs paths of one container, and EV %u has %u; "
				"shorten it, or use qp",
				wb_placement_names[set->placement], ev, path->segments.count + 1);
		if (!wb_placement_fits_mtu(set->placement, port->mtu, err)) {
			struct wb_error cause = *err;

			return wb_fail(err, "on port %s, %s", port->name, cause.text);
		}
	}
	return true;
}
