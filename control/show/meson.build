control_sources += files(
  'counters.c',
  'nodes.c',
  'placer.c',
  'show.c',
)
