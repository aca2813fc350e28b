control_sources += files(
  'address.c',
  'exposition.c',
  'metrics.c',
  'probes.c',
  'server.c',
)
