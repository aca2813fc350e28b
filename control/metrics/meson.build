control_sources += files(
  'address.c',
  'exposition.c',
  'metrics.c',
  'peers.c',
  'probes.c',
  'server.c',
)
