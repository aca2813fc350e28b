# Every key of a fabric file.
fabric: two tier
block: fcbb:bb00::/32
style: un
mtu: 4400
roce_mtu: 4096
speed: 400G
placement: qp
flowlet_gap: 200us
probe_interval: 5ms
probe_rate: 20000
mark_skip: off
queues: true
clos: {planes: 2, spines: 3, leaves: 4, hosts_per_leaf: 2, rails: 2}
hosts:
  h0: {addresses: ["2001:db8:0:1::1", 192.0.2.1]}
  h7: {addresses: ["2001:db8:0:2::1", 198.51.100.1]}
tenants:
  blue: [h0, h2, h5-h7]
pins:
  h0: {h7: [3, 5]}
drained: ["p0-leaf0:p0-spine1", p1-spine0]
devices:
  - &switches {node: "p*", device: "swp{index}"}
  - {<<: *switches, node: "h*", device: "{node}-{port}"}
  - {node: h0, port: nic, addresses: 192.0.2.254/24, mac: "02:00:00:00:aa:01", proxy: false}
  - {node: "p?-leaf[03]", port: "h*", xdp: true}
  - {node: h7, port: nic, peer: 198.51.100.1, peer_mac: "02:00:00:00:bb:01"}
