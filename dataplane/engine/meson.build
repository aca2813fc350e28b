dataplane_sources += files(
  'eal.c',
  'station.c',
  'worker.c',
)
