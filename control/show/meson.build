control_sources += files(
  'counters.c',
  'nodes.c',
  'peers.c',
  'placer.c',
  'show.c',
)
