{"fabric": "three-tier", "block": "fc00::/16", "style": "ua", "placement": "spray",
 "clos": {"planes": 3, "pods": 2, "super_spines": 2, "spines": 2, "leaves": 2, "hosts_per_leaf": 2},
 "hosts": {"h0": {"addresses": ["2001:db8:0:1::1", "192.0.2.1"]},
           "h7": {"addresses": ["2001:db8:0:2::1", "198.51.100.1"]}},
 "drained": ["p2", "h7:p0-leaf3", "p1-spine0:p1-super1"]}
