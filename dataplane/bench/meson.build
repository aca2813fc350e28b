dataplane_sources += files(
  'bench.c',
  'second_core.c',
  'tunnel.c',
  'workload.c',
)
