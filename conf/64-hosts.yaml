# A non-blocking two-tier Clos, for `waybill plan` and `waybill sim`: each leaf has eight hosts and
# eight uplinks.
fabric: 64-hosts
block: fcbb:bb00::/32
speed: 100G
placement: ordered
clos:
  spines: 8
  leaves: 8
  hosts_per_leaf: 8
