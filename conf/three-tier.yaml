# Two pods joined by super-spines. Paths name links (uA) rather than switches (uN).
fabric: three-tier
block: fcbb:bb00::/32
style: ua
placement: ordered
clos:
  planes: 2
  pods: 2
  super_spines: 2 # above each spine
  spines: 2 # in each pod of each plane
  leaves: 2 # likewise
  hosts_per_leaf: 2
hosts:
  h0: {addresses: ["2001:db8:0:1::1", 192.0.2.1]}
  h7: {addresses: ["2001:db8:0:2::1", 198.51.100.1]}
