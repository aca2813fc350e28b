control_sources += files(
  'address.c',
  'exposition.c',
  'metrics.c',
  'server.c',
)
