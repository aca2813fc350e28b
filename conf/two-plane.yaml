# Eight hosts on two planes. Each plane is a two-tier Clos of four spines and four leaves, so
# hosts on different leaves have eight paths between them.
fabric: two-plane
block: fcbb:bb00::/32
style: un
mtu: 9000
speed: 100G
placement: ordered
clos:
  planes: 2
  spines: 4
  leaves: 4
  hosts_per_leaf: 2
hosts: # the two ends of the sample captures; the others get addresses by formula
  h0: {addresses: ["2001:db8:0:1::1", 192.0.2.1]}
  h7: {addresses: ["2001:db8:0:2::1", 198.51.100.1]}
