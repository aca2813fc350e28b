fabric: released
block: fcbb:bb00::/32
mtu: 8000
clos: {planes: 2, spines: 2, leaves: 2, hosts_per_leaf: 1}
devices:
  - {node: "h*", device: "{port}"}
