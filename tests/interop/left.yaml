# Guest a's placer in linux.sh. Every path crosses the Linux router or ends there.
node: left
address: "2001:db8:ffff::200"
block: fcbb:bb00::/32
ports:
  - {name: nic, device: to-nic, role: nic, addresses: ["2001:db8:1:1::fe/64", 10.1.1.254/24],
     sources: ["2001:db8:1:1::1/128", 10.1.1.1/32]}
  - {name: up, device: up0, mac: "02:00:00:00:02:00", peer_mac: "02:00:00:00:01:02"}
sids:
  - {sid: "fcbb:bb00:200::/48", action: uN}
  - {sid: "fcbb:bb00:e046::/48", action: uDT46}
routes:
  - {prefix: "2001:db8:1:1::/64", port: nic}
  - {prefix: 10.1.1.0/24, port: nic}
path_sets:
  - name: to-linux
    paths:
      - {port: up, usids: "100:500:e046"}
      # Seven uSIDs: Linux decapsulates a packet that has a spent SRH.
      - {port: up, usids: "100:500:100:500:100:500:e046"}
  - name: through-linux
    paths:
      - {port: up, usids: "100:500:100:300:e046"}
      - {port: up, usids: "100:500:e005:300:e046"}
      # The first container ends at Linux, which takes the second from our SRH.
      - {port: up, usids: "100:500:100:500:100:500:100:300:e046"}
policies:
  - {prefix: "2001:db8:1:3::/64", path_set: to-linux}
  - {prefix: 10.1.3.0/24, path_set: to-linux}
  - {prefix: "2001:db8:1:2::/64", path_set: through-linux}
  - {prefix: 10.1.2.0/24, path_set: through-linux}
