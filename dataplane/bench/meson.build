dataplane_sources += files(
  'bench.c',
  'second_core.c',
  'workload.c',
)
