control_sources += files(
  'counters.c',
  'placer.c',
  'show.c',
)
