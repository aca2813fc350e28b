# Two RoCE NICs, each with a placer inline, and two planes of two leaves and two spines. Every
# machine has this same file, and runs `waybill run inline.yaml --node NAME`.
fabric: inline
block: fcbb:bb00::/32
mtu: 9000
roce_mtu: 4096 # refuse an mtu that cannot carry this
probe_interval: 50ms # these switches are processes, and one that waits for a core looks dead
placement: ordered
clos:
  planes: 2
  spines: 2
  leaves: 2
  hosts_per_leaf: 1
hosts: # the NICs' own addresses
  h0: {addresses: ["2001:db8:0:1::1", 192.0.2.1]}
  h1: {addresses: ["2001:db8:0:2::1", 198.51.100.1]}
devices: # every rule that matches a port applies, and later ones win
  - {node: "p*", device: "swp{index}"} # a switch: downlinks from swp0, then uplinks
  - {node: "h*", device: "to-{port}"} # a placer: to-nic, to-p0 and to-p1
  # Each NIC's gateway. The second NIC tags its frames.
  - {node: h0, port: nic, addresses: ["2001:db8:0:1::fe/64", 192.0.2.254/24]}
  - {node: h1, port: nic, addresses: ["2001:db8:0:2::fe/64", 198.51.100.254/24], vlan: 100}
