/* What a fleet keeps in etcd, below its prefix. These are a stored format: add, but never rename.
 */
#pragma once

/* Operators write these, and nodes watch them. */
#define WB_KEY_DESIRED "orders/"
#define WB_KEY_FABRIC "orders/fabric"     /* the file */
#define WB_KEY_DRAINS "orders/drains"     /* a line for each */
#define WB_KEY_TRIAL "orders/trial"       /* a file on trial, under its operator's lease */
#define WB_KEY_CANARIES "orders/canaries" /* a line for each node that is to try it; likewise */
#define WB_KEY_QUERIES "orders/surveys/"  /* + ID: {"nodes"?, "peers"?, "rebalance"?}; likewise */

/* Operators alone use these. */
#define WB_KEY_PREVIOUS "previous" /* the file before the last change */
#define WB_KEY_LOCK "turn"         /* who is changing the file now, under their lease */

/* Nodes write these. */
#define WB_KEY_NODES "reports/nodes/" /* + NODE@MACHINE: report.h, under the node's lease */
#define WB_KEY_SEEN "reports/seen/"   /* + NODE: its last machine; this outlasts the lease */
#define WB_KEY_STOPPED                                                                        \
	"reports/stopped/" /* + NODE: it left with no dataplane running; void once it is seen \
			      again */
#define WB_KEY_REPLIES "reports/surveys/" /* + ID/NODE@MACHINE: health/survey.h, or {"error"} */

#define WB_LEASE_SECONDS 10
#define WB_RENEWAL_SECONDS 2
