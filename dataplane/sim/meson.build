dataplane_sources += files(
  'events.c',
  'network.c',
  'nics.c',
  'sim.c',
)
