dataplane_sources += files(
  'eal.c',
  'loss.c',
  'station.c',
  'worker.c',
)
