/* What the parts of the node file's reader share. */
#pragma once

#include <waybill/intern.h>

#include "claims.h"
#include "control/table/description.h"
#include "fields.h"

/* The bits that a named set's paths use, which a policy's tail must leave alone. */
struct wb_set_bits {
	union wb_ip taken;
	unsigned block_bits;
	bool mixed; /* has a path with an SRH, or blocks of several lengths */
};

/* The names of one kind that the file has defined so far. Each has the index of its definition. */
struct wb_symbols {
	const char *what; /* "port" or "path set" */
	struct wb_intern indexes;
	WB_LIST(const char *) names; /* borrowed from the document, for suggestions */
};

struct wb_node_reader {
	struct wb_description *node;
	wb_claims claims; /* every SID, route and policy */
	struct wb_symbols ports, sets;
	WB_LIST(struct wb_set_bits) set_bits;
	struct wb_error *err;
};

/* Reads one entry of a list into the description. */
typedef bool wb_entry_reader(struct wb_node_reader *reader, const struct wb_yaml *entry);

wb_entry_reader wb_read_path_set, wb_read_policy, wb_read_loop;

/* Fails if the name is defined already. */
bool wb_define_name(const struct wb_yaml *name, struct wb_symbols *symbols, size_t index,
		    struct wb_error *err);
bool wb_read_reference(const struct wb_yaml *name, const struct wb_symbols *symbols,
		       uint32_t *index, struct wb_error *err);
