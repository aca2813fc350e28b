# A switch, a tunnel endpoint and a placer at once.
node: leaf1
address: "2001:db8:ffff::100"
block: [fcbb:bb00::/32, "fc01::/16"]
icmp_rate: 1000
icmp_burst: 10
ports:
  - {name: p0, mac: "02:00:00:00:01:00", peer_mac: "02:00:00:00:02:00", device: eth0}
  - {name: p1, mac: "02:00:00:00:01:01", peer_mac: "02:00:00:00:02:01", vlan: 12, mtu: 4300}
  - {name: p2, addresses: ["2001:db8:f:2::1/64"], peer: "2001:db8:f:2::2", mtu: 1500}
sids:
  - {sid: "fcbb:bb00:100::/48", action: uN, flavors: [psp, usd]}
  - {sid: "fcbb:bb00:e001::/48", action: uA, port: p1}
  - {sid: "fcbb:bb00:100:e002::/64", action: uA, port: p2}
  - {sid: "fcbb:bb00:e046::/48", action: uDT46}
  - {sid: "fcbb:bb00:e004::/48", action: uDX4, port: p0}
routes:
  - {prefix: "fcbb:bb00:200::/48", port: [p1, p2], balance: hash}
  - {prefix: "2001:db8:0:1::/64", port: p0}
path_sets:
  - name: far
    placement: entropy
    paths:
      - {port: p1, usids: "200"}
      - {port: p2, usids: "400"}
      - {port: p2, usids: "500", denied: true}
policies:
  - {prefix: 198.51.100.0/24, path_set: far, tail: "0:300:e046"}
  - {prefix: 192.0.2.0/24, path_set: far, tail: "0:600:e046"}
  - prefix: "2001:db8:0:2::/64"
    placement: hash
    paths:
      - {port: p1, usids: "200:300:400:500:600:700:800:e046"}
      - {port: p1, usids: "400:e046", block: "fc01::/16"}
