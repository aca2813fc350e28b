#include "mbuf_fields.h"

#include <rte_errno.h>
#include <rte_mbuf_dyn.h>

bool wb_mbuf_fields_register(struct wb_error *err)
{
	static const struct rte_mbuf_dynfield fields = {"waybill_dynfield_held",
							sizeof(struct wb_mbuf_fields),
							_Alignof(struct wb_mbuf_fields)};
	static const struct rte_mbuf_dynflag charged = {"waybill_dynflag_pfc_charged"};

	if (rte_mbuf_dynfield_register_offset(&fields, offsetof(struct rte_mbuf, dynfield1)) < 0 ||
	    rte_mbuf_dynflag_register_bitnum(&charged, rte_bsf64(WB_MBUF_F_PFC_CHARGED)) < 0)
		return wb_fail(err,
			       "cannot register Waybill's mbuf fields: %s; name devices in the "
			       "configuration, not in the EAL flags",
			       rte_strerror(rte_errno));
	return true;
}
