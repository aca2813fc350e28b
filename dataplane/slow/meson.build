dataplane_sources += files(
  'encap.c',
  'endpoint.c',
  'group.c',
  'icmp.c',
  'local.c',
  'neighbour.c',
  'probe.c',
  'receive.c',
  'route.c',
)
