dataplane_sources += files(
  'eal.c',
  'loss.c',
  'node.c',
  'worker.c',
)
