dataplane_sources += files(
  'bench.c',
  'companion.c',
  'workload.c',
)
