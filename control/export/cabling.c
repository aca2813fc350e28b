/* CSV with a heading, and a row for each cable. */
#include <inttypes.h>

#include "export.h"
#include "quote.h"
#include "topology.h"

static void put_end(const struct wb_fabric *fabric, const struct wb_cable_end *end, FILE *out)
{
	fprintf(out, "%s,%s,", wb_name_of_node(fabric, end->id).s, end->port.name);
	wb_put_csv(end->port.device, out);
	fputc(',', out);
}

void wb_export_cabling(const struct wb_fabric *fabric, struct wb_notes *notes, FILE *out)
{
	uint64_t links = wb_clos_links(&fabric->clos);

	fputs("a_node,a_port,a_device,b_node,b_port,b_device,plane,bits_per_second,state,tenant\n",
	      out);
	for (uint64_t i = 0; i < links && !ferror(out); i++) {
		struct wb_cable cable = wb_cable_at(fabric, i);

		put_end(fabric, &cable.ends[0], out);
		put_end(fabric, &cable.ends[1], out);
		fprintf(out, "%u,%" PRIu64 ",%s,", cable.ends[1].id.plane, fabric->speed,
			wb_cable_state_names[cable.state]);
		wb_put_csv(wb_tenant_name(fabric, cable.ends[0].id), out);
		fputc('\n', out);
		if (cable.ends[0].port.vlan || cable.ends[1].port.vlan)
			wb_note(notes, wb_name_of_link(fabric, cable.link).s,
				"not exported: the link's VLAN");
	}
}
